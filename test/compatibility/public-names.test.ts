// A program written against a release must keep working. New names need no change here.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { matchers } from '../../matchers/index.js'
import { COMMANDS, loadCommand } from '../../src/cli/commands.js'
import { resolveOptions } from '../../src/plugin/options.js'
import { configSchema, itemSchema, llmCallSchema, recordSchema, resultSchema, toolCallSchema } from '../../src/store.js'
import { repo } from '../support/project.js'

const ENTRIES = ['index', 'plugin', 'agent', 'judge', 'store', 'testing']

/** A later release lists only what it added. */
const released = ['release', 'release-0.2'].flatMap((folder) =>
  readFileSync(join(import.meta.dirname, 'fixtures', folder, 'public-names.txt'), 'utf8')
    .trim()
    .split('\n'),
)
const isFlag = (line) => /^runrecord \S+ --/.test(line)
const isUsage = (line) => line.startsWith('runrecord ') && !isFlag(line)
/** types.test.ts checks these. */
const isType = (line) => /^export \w+ [A-Z]/.test(line)

/** How many arguments a usage such as `<run> [case]` takes. */
function rangeOf(usage) {
  const parts = usage.match(/<.*?>|\[.*?\]/g) ?? []
  const least = parts.filter((part) => part.startsWith('<')).length
  return { least, most: usage.includes('...') ? Number.POSITIVE_INFINITY : parts.length }
}

function optionNames() {
  try {
    return resolveOptions({ '?????????': 1 }, {})
  } catch (error) {
    return /The options are (.*)\./.exec(error.message)[1].split(', ')
  }
}

test("the release's exports, matchers, options, flags and fields are all there", async () => {
  const commands = await Promise.all(COMMANDS.map(async (name) => [name, await loadCommand(name)]))
  const entries = await Promise.all(ENTRIES.map(async (name) => [name, await import(`../../src/${name}.ts`)]))
  const schemas = {
    record: recordSchema,
    llm_call: llmCallSchema,
    tool_call: toolCallSchema,
    item: itemSchema,
    config: configSchema,
    result: resultSchema,
  }
  const lines = [
    ...entries.flatMap(([entry, exports]) => Object.keys(exports).map((name) => `export ${entry} ${name}`)),
    ...Object.keys(matchers).map((name) => `matcher ${name}`),
    ...optionNames().map((name) => `option ${name}`),
    ...commands.flatMap(([name, { flags }]) =>
      Object.entries(flags).flatMap(([flag, { value, short }]) =>
        ['', ` -${short}`].map((alias) => `runrecord ${name} --${flag}${alias}${value ? ' <value>' : ''}`),
      ),
    ),
    ...Object.entries(schemas).flatMap(([name, schema]) =>
      Object.keys(schema.shape).map((field) => `field ${name}.${field}`),
    ),
  ]
  expect(released.filter((line) => !isType(line) && !isUsage(line) && !lines.includes(line))).toEqual([])
})

test.for(released.filter(isUsage))('%s takes as many arguments as it did', async (line) => {
  const [before, now] = [rangeOf(line), rangeOf((await loadCommand(line.split(' ')[1])).args)]
  expect(now.least).toBeLessThanOrEqual(before.least)
  expect(now.most).toBeGreaterThanOrEqual(before.most)
})

test.for(['agent', 'judge', 'store', 'testing'])('vitest-runrecord/%s does not import Vitest', (entry) => {
  const files = new Set([`./${entry}.js`])
  for (const file of files) {
    if (!file.startsWith('./')) continue
    for (const [, path] of readFileSync(join(repo, 'dist', file), 'utf8').matchAll(
      /^(?:import|export)\b.*?"([^"]+)";$/gm,
    ))
      files.add(path)
  }
  expect([...files].filter((file) => file.includes('vitest'))).toEqual([])
  expect(files.size === 1).toBe(entry === 'agent')
})
