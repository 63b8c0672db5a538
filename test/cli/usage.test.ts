import { mkdtempSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { expect, inject, test } from 'vitest'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { overview } from '../../src/cli/usage.js'
import { createRun } from '../../src/store/create-run.js'
import { runCommand } from '../support/command.js'

const runsDir = mkdtempSync(join(inject('scratch'), 'usage-'))

test.each([
  ['check r --rules a.yaml --rules b.yaml', '--rules is given twice.'],
  ['extract a -o b --out c', '--out is given twice.'],
  ['rescore r --concurrency 2', '--concurrency works only with --judge or --frozen-set.'],
])('%s is refused', async (line, message) => {
  await expect(runCommand(line.split(' '), runsDir)).rejects.toThrow(message)
})

test('a flag that is meant to repeat may', async () => {
  const args = ['freeze', 'r', '--name', 'n', '--pattern', 'a', '--pattern', 'b']
  await expect(runCommand(args, runsDir)).rejects.toThrow('--pattern needs --scrub.')
})

test('list tells a shard from a whole run', async () => {
  new RunWriter(createRun(runsDir, { run_id: 'half', shard: { index: 1, count: 2 } })).finish()
  const { text, json } = await runCommand(['list'], runsDir)
  expect(stripVTControlCharacters(text)).toContain('complete, shard 1/2')
  expect(json).toMatchObject([{ shard: { index: 1, count: 2 } }])
})

test('the help lists every file of commands once, under a task', async () => {
  const files = readdirSync(new URL('../../src/cli/commands', import.meta.url))
  const groups = (await overview()).match(/^\w.*(\n {2}\w.*)+/gm)
  const listed = groups.flatMap((group) => group.match(/(?<=^ {2})\S+/gm))
  expect(listed.map((name) => `${name}.ts`).sort()).toEqual(files.sort())
  expect(groups[0]).toMatch(/^Write and run evals\n {2}init {2,}Add the plugin/)
})
