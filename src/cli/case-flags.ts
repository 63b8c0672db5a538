// How `compare` and `optimize` are told which cases to run.
import { UserError } from '../errors/user-error.js'
import { pick } from '../json/raw.js'
import type { CaseSource } from '../optimize/candidate-run.js'
import { checkOptions, shown } from '../options/check.js'
import { TOOL_POLICIES, type ToolPolicies } from '../plan/tool-policies.js'

/** The flags that choose cases. */
export const caseFlags = {
  filter: { value: 'text', multiple: true, help: 'Run only the eval files whose path holds this, as Vitest does' },
  config: { value: 'file', help: "Vitest's config file" },
  agent: { value: 'file[:export]', help: 'In place of eval files: an agent, as for `runrecord run`' },
  inputs: { value: 'file|dir', help: "With --agent: the agent's inputs" },
  goal: { value: 'text', help: 'With --agent: one input with this goal' },
  graders: { value: 'module', help: 'With --agent: a module whose default export is an array of judges' },
  'judge-model': { value: 'model', help: 'With --agent: grade each goal with this model' },
  tool: { value: 'name=policy', multiple: true, help: 'With --agent: give a tool or a glob a policy' },
} as const

type CaseFlagValues = Record<'filter' | 'tool', string[]> &
  Record<Exclude<keyof typeof caseFlags, 'filter' | 'tool'>, string | undefined>

/** The policies that `--tool` gives. */
export function policiesOf(settings: readonly string[]): ToolPolicies {
  const pairs = settings.map((setting) => {
    const [, name, policy] = /^(.+)=(.*)$/.exec(setting) ?? []
    if (name === undefined)
      throw new UserError(`--tool takes a name and a policy, such as issue_refund=deny, not ${shown(setting)}.`)
    return [name, policy]
  })
  const tool = Object.fromEntries(pairs)
  checkOptions('runrecord', { tool }, { tool: TOOL_POLICIES })
  return tool
}

/** The cases that those flags choose, with more `filters`. */
export function caseSourceOf(flags: CaseFlagValues, filters: string[]): CaseSource {
  return {
    filters: [...filters, ...flags.filter],
    ...pick(flags, ['config', 'agent', 'inputs', 'goal', 'graders']),
    goalModel: flags['judge-model'],
    ...(flags.tool.length > 0 && { tools: policiesOf(flags.tool) }),
  }
}
