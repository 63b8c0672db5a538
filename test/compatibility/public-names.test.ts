// A program written against a release must keep working. Lines may be added to this snapshot, never taken out.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { matchers } from '../../matchers/index.js'
import { COMMANDS } from '../../src/cli/commands.js'
import { resolveOptions } from '../../src/plugin/options.js'
import { configSchema, itemSchema, llmCallSchema, recordSchema, resultSchema, toolCallSchema } from '../../src/store.js'
import { repo } from '../support/project.js'

const ENTRIES = ['index', 'plugin', 'agent', 'judge', 'store', 'testing']

/** Values and types alike, from the declarations that users get. */
function exportsOf(entry) {
  const text = readFileSync(join(repo, `dist/types/src/${entry}.d.ts`), 'utf8')
  const named = [...text.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, names]) =>
    names.match(/\w+(?=\s*(?:,|$))/g),
  )
  return [...named, ...[...text.matchAll(/^export \* from '\.\/(\w+)\.js'/gm)].flatMap(([, other]) => exportsOf(other))]
}

function optionNames() {
  try {
    return resolveOptions({ '?????????': 1 }, {})
  } catch (error) {
    return /The options are (.*)\./.exec(error.message)[1].split(', ')
  }
}

test('the public names', async () => {
  const commands = await Promise.all(
    COMMANDS.map(async (name) => [name, (await import(`../../src/cli/commands/${name}.ts`)).default]),
  )
  const schemas = {
    record: recordSchema,
    llm_call: llmCallSchema,
    tool_call: toolCallSchema,
    item: itemSchema,
    config: configSchema,
    result: resultSchema,
  }
  const lines = [
    ...ENTRIES.flatMap((entry) => exportsOf(entry).map((name) => `export ${entry} ${name}`)),
    ...Object.keys(matchers).map((name) => `matcher ${name}`),
    ...optionNames().map((name) => `option ${name}`),
    ...commands.flatMap(([name, { args, flags }]) => [
      `runrecord ${name} ${args}`.trim(),
      ...Object.entries(flags).map(
        ([flag, { value, short }]) =>
          `runrecord ${name} --${flag}${short ? ` -${short}` : ''}${value ? ' <value>' : ''}`,
      ),
    ]),
    ...Object.entries(schemas).flatMap(([name, schema]) =>
      Object.keys(schema.shape).map((field) => `field ${name}.${field}`),
    ),
  ]
  await expect(`${lines.sort().join('\n')}\n`).toMatchFileSnapshot('public-names.txt')
})

test.for(['agent', 'judge', 'store', 'testing'])('vitest-runrecord/%s does not import Vitest', (entry) => {
  const files = new Set([`./${entry}.js`])
  for (const file of files) {
    if (!file.startsWith('./')) continue
    for (const [, path] of readFileSync(join(repo, 'dist', file), 'utf8').matchAll(
      /^(?:import|export|\}).*?"([^"]+)";$/gm,
    ))
      files.add(path)
  }
  expect([...files].filter((file) => file.includes('vitest'))).toEqual([])
  if (entry === 'agent') expect([...files]).toEqual(['./agent.js'])
})
