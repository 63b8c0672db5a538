// The eval file that is printed for a dataset that has none.
import { existsSync } from 'node:fs'
import { dirname, join, parse, resolve } from 'node:path'
import type { AgentRef } from '../input-suite/agent-ref.js'
import { fromRoot, isInside } from '../paths/paths.js'

/** A free name for a dataset's eval file, from the project's root. */
export function newEvalFileName(root: string, dataset: string): string {
  const { dir, name } = parse(dataset)
  const at = (stem: string): string => join(isInside(root, dataset) ? dir : root, `${stem}.eval.test.ts`)
  let path = at(name)
  for (let nth = 2; existsSync(path); nth++) path = at(`${name}-${nth}`)
  return fromRoot(root, path)
}

const literal = (text: string): string => `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`

function importOf(agent: AgentRef | undefined, near: (path: string) => string): string {
  if (!agent)
    return "// Put your own agent here. It is called for each turn, as agent(message, { history, signal }).\nimport { agent } from './agent'"
  const name = /^[A-Za-z_$][\w$]*$/.test(agent.node) ? agent.node : literal(agent.node)
  const from = literal(near(resolve(agent.file)).replace(/\.([cm]?)ts(x?)$/, '.$1js$2'))
  return `import { ${name === 'agent' ? name : `${name} as agent`} } from ${from}`
}

/** The source of an eval file at `path` that plays a dataset's rows with every tool replayed. */
export function newEvalFile(path: string, dataset: { path: string; isTable: boolean }, agent?: AgentRef): string {
  const near = (file: string): string => fromRoot(dirname(path), file).replace(/^(?!\.\.\/)/, './')
  const [user, expected] = dataset.isTable
    ? [
        `/^\\[["{]/.test(String(row.input)) ? JSON.parse(String(row.input)) : [row.input]`,
        "JSON.parse(String(row.expected || '{}'))",
      ]
    : ['[row.input].flat()', 'row.expected ?? {}']
  return `import { dataset, test } from 'vitest-runrecord'
${importOf(agent, near)}

type Expected = { calls?: { name: string; arguments?: object }[]; never_calls?: string[]; says?: string[] }

const cases = dataset(${literal(near(dataset.path))}, { tools: { '*': 'replay' } })

test.cases(cases, { timeout: 300_000 }, async ({ run, row, expect }) => {
  const user = ${user}
  await run.converse(agent, { user: user as string[] })

  // Until a row has \`expected\`, it shows only that the agent gets through the conversation.
  const { calls = [], never_calls = [], says = [], ...unknown } = (${expected}) as Expected
  expect(unknown, 'expected takes calls, never_calls and says').toEqual({})
  for (const call of calls) expect(run).toHaveCalledTool(call.name, call.arguments)
  for (const name of [never_calls].flat()) expect(run).not.toHaveCalledTool(name)
  for (const text of [says].flat()) expect(run).toHaveSaid(text)
})
`
}
