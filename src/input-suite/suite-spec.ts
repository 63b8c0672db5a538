import type { ToolPolicies } from '../plan/tool-policies.js'
import type { AgentRef } from './agent-ref.js'

/** A suite with no test file. It is written into the suite's Vitest config, so it is plain data. */
export interface SuiteSpec {
  agent: AgentRef
  /** Paths are from the folder that the command runs in. */
  source: { inputs: string } | { goal: string }
  graders: string | null
  /** The model that grades each goal. */
  model: string | null
  runsDir: string
  concurrency: number
  continueOnError: boolean
  timeout?: number
  tools?: ToolPolicies
}

/** The eval file that all such suites share, in the folder of their configs. Its real text is made as it loads. */
export const SUITE_FILE = 'inputs.eval.test.mjs'

/** The key under which workers are given the spec and the inputs. */
export const PROVIDED = 'runrecord-suite'

/** An agent as records and `summary.json` name it. */
export const labelOf = ({ file, node }: AgentRef): string => `${file}:${node}`
