// How `compare` and `optimize` are told which cases to run.
import type { CaseSource } from '../optimize/candidate-run.js'

/** The flags that choose cases. */
export const caseFlags = {
  filter: { value: 'text', multiple: true, help: 'Run only the eval files whose path holds this, as Vitest does' },
  config: { value: 'file', help: "Vitest's config file" },
  agent: { value: 'file[:export]', help: 'In place of eval files: an agent, as for `runrecord run`' },
  inputs: { value: 'file|dir', help: "With --agent: the agent's inputs" },
  goal: { value: 'text', help: 'With --agent: one input with this goal' },
  graders: { value: 'module', help: 'With --agent: a module whose default export is an array of judges' },
  'judge-model': { value: 'model', help: 'With --agent: grade each goal with this model' },
} as const

type Given = { filter: string[] } & Record<Exclude<keyof typeof caseFlags, 'filter'>, string | undefined>

/** The cases that those flags choose, with more `filters`. */
export function caseSourceOf(flags: Given, filters: string[]): CaseSource {
  const { config, agent, inputs, goal, graders } = flags
  return {
    filters: [...filters, ...flags.filter],
    config,
    agent,
    inputs,
    goal,
    graders,
    goalModel: flags['judge-model'],
  }
}
