import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { holdsKey, keyOf, textIn } from '../support/leaks.js'
import { makeProject } from '../support/project.js'

const read = (path) => readFileSync(new URL(path, import.meta.url))

test('a key planted anywhere is in no file of a run, its report, its exports or a frozen set', async () => {
  const keys = Array.from({ length: 30 }, (_, seed) => keyOf(seed))
  const variables = (way) => keys.flatMap((key, seed) => (seed % 5 === way ? [[`K${seed}_TOKEN`, key]] : []))
  const atLoad = keyOf(99)
  const project = makeProject({
    '../keys.json': JSON.stringify(keys),
    '.env': variables(1)
      .map((pair) => pair.join('='))
      .join('\n'),
    '.env.local': `MAPS_API_KEY=${atLoad}`,
    'random.ts': read('../support/random.ts'),
    'planted.eval.test.ts': read('./fixtures/planted.eval.test.ts'),
    'broken.eval.test.ts': `process.loadEnvFile('.env.local'); throw new Error('Bad key ' + process.env.MAPS_API_KEY)`,
  })
  const summary = { GITHUB_STEP_SUMMARY: project.path('eval/job.md') }
  const { all } = await project.evals([], { ...Object.fromEntries(variables(0)), ...summary })
  const [run] = project.runs()
  expect(run.result.cases, all).toMatchObject({ passed: 22, failed: 8 })
  expect(run.result.problems).toEqual(['broken.eval.test.ts failed to load: Bad key [redacted]'])
  expect(run.damage.size).toBe(0)

  const commands = [
    ['report', run.id, '-o', 'eval/again.html'],
    ['export', run.id, '-o', 'eval/out.csv'],
    ['export', run.id, '--format', 'otlp', '-o', 'eval/out.otlp.jsonl'],
    ['freeze', run.id, '--name', 'set'],
  ]
  for (const done of await Promise.all(commands.map((args) => project.cli(args))))
    expect(done.exitCode, done.all).toBe(0)

  const texts = readdirSync(project.path('eval'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => ({ name, text: textIn(readFileSync(join(parentPath, name))) }))
  const holding = (key) => [...new Set(texts.filter(({ text }) => holdsKey(text, key)).map(({ name }) => name))]
  // The search does see into each kind of file.
  expect(holding('Ordinary words, then')).toEqual(
    expect.arrayContaining([
      'record.json',
      'replies.raw',
      'report.html',
      'again.html',
      'items.jsonl',
      'out.otlp.jsonl',
    ]),
  )
  expect([...keys, atLoad].flatMap((key, seed) => holding(key).map((name) => `${seed} in ${name}`))).toEqual([])
})
