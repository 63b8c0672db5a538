import type { Gate } from '../analysis/gates.js'
import { didYouMean, UserError } from '../errors/user-error.js'
import { checkOptions } from '../options/check.js'
import {
  AMOUNT,
  COUNT,
  either,
  FLAG,
  listOf,
  mapOf,
  type OptionRule,
  objectOf,
  oneOf,
  RATE,
  TEXT,
} from '../options/rules.js'
import type { Mode } from '../plan/answer-plan.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { HostKind, ProgramKind } from '../plan/sight.js'
import { TOOL_POLICIES, type ToolPolicies } from '../plan/tool-policies.js'
import type { PriceOverrides } from '../prices/price.js'
import { checkFolderName } from '../store/create-run.js'

/** The options of `evals()`. Paths are from Vitest's root. */
export interface EvalsOptions {
  /** Keeps this suite's runs in a folder of this name. */
  name?: string
  /** The folder of runs; `eval/runs` by default. `AGENT_EVAL_RUNS_DIR` overrides it. */
  runsDir?: string
  /** The run's id; by default the time. `RUNRECORD_RUN_ID` overrides it. */
  runId?: string
  /** Globs of eval files; by default `*.eval.test.ts` and the other JavaScript extensions, in any folder. */
  include?: string[]
  /** Milliseconds for each trial and each hook; two minutes by default. */
  timeout?: number
  /** How many times each case runs, unless it says otherwise. `RUNRECORD_TRIALS` overrides it. */
  trials?: number
  /** The share of a case's trials that must pass; by default all. */
  minTrialPassRate?: number
  /** Ends each case's trials once its verdict is settled. pass@k and pass^k are then withheld. */
  stopEarly?: boolean
  /** The most cases in flight, over all workers. */
  concurrency?: number
  /** Once this many US dollars are spent, no further case starts and the run fails. */
  budgetUsd?: number
  /** US dollars for a million tokens, by model. They win over the built-in list. */
  prices?: PriceOverrides
  /** What the run must meet to exit 0. */
  gate?: Gate
  /** `live` by default, and `auto` in watch mode. `RUNRECORD_MODE` overrides it. */
  mode?: Mode
  /** Which tools run, are replayed or are denied, by name or glob. All are `live` by default. */
  tools?: ToolPolicies
  replay?: {
    /** A folder of recordings to commit, one file a case. `vitest -u` updates it. */
    dir?: string
    /** A stored run to answer from, in place of the cache. `RUNRECORD_REPLAY_FROM` overrides it. */
    from?: string
    /** Request fields (`metadata.user_id`), tools' arguments and text (a pattern) that may vary without missing the cache. */
    ignore?: (string | RegExp)[]
  }
  /** What a host is, by `host:port`, `host` or `*.domain`: a provider, your own `agent` as a service, or neither. */
  hosts?: Record<string, HostKind>
  /** Whether a program that the agent starts calls a model, by the name of its file. */
  programs?: Record<string, ProgramKind>
  /** How many watch runs are kept; 20 by default. */
  keepWatchRuns?: number
  /** Paths in a workspace whose files are collected as artifacts. */
  outputs?: string[]
  /** Which logs of a command are kept on disk and shown to judges; all by default. */
  traces?: Partial<RunPlan['traces']>
  /** Whether each run gets a `report.html`; true by default. */
  report?: boolean
}

const MODES = ['live', 'auto', 'replay'] as const

const RATES = { minPassRate: RATE, maxErrorRate: RATE }
const PRICE = objectOf({ input: AMOUNT, output: AMOUNT, cacheRead: AMOUNT, cacheWrite: AMOUNT, perCall: AMOUNT }, [
  'input',
  'output',
])

const RULES: Record<keyof EvalsOptions, OptionRule> = {
  name: TEXT,
  runsDir: TEXT,
  runId: TEXT,
  include: ['an array of at least one glob', (value) => Array.isArray(value) && value.length > 0, { each: TEXT }],
  timeout: AMOUNT,
  trials: COUNT,
  minTrialPassRate: RATE,
  stopEarly: FLAG,
  concurrency: COUNT,
  budgetUsd: AMOUNT,
  prices: mapOf(PRICE),
  gate: objectOf({
    ...RATES,
    maxSkipRate: RATE,
    maxCostUsd: AMOUNT,
    tags: mapOf(either(RATE, objectOf(RATES))),
    judges: mapOf(objectOf({ minMean: RATE, minPassRate: RATE })),
    baseline: TEXT,
  }),
  mode: oneOf(MODES),
  tools: TOOL_POLICIES,
  replay: objectOf({
    dir: TEXT,
    from: TEXT,
    ignore: listOf(['a dotted path or a RegExp', (value) => TEXT[1](value) || value instanceof RegExp]),
  }),
  hosts: mapOf(oneOf(['model', 'agent', 'no-model'])),
  programs: mapOf(oneOf(['model', 'no-model'])),
  keepWatchRuns: COUNT,
  outputs: listOf(TEXT),
  traces: objectOf({ stdout: FLAG, stderr: FLAG, events: FLAG, metrics: FLAG }),
  report: FLAG,
}

/** Checks the plugin's options, and applies the environment variables that override them. */
export function resolveOptions(given: EvalsOptions, env: NodeJS.ProcessEnv): EvalsOptions {
  checkOptions('evals() in the Vitest config', given, RULES)
  const { RUNRECORD_MODE: mode, RUNRECORD_TRIALS: trials, RUNRECORD_REPLAY_FROM: from } = env
  if (mode && !MODES.includes(mode as Mode)) {
    throw new UserError(
      `RUNRECORD_MODE must be live, auto or replay, not ${JSON.stringify(mode)}.${didYouMean(mode, MODES)}`,
    )
  }
  if (trials && !/^[1-9]\d*$/.test(trials)) {
    throw new UserError(`RUNRECORD_TRIALS must be a whole number of at least 1, not ${JSON.stringify(trials)}.`)
  }
  const options: EvalsOptions = {
    ...given,
    ...(env.AGENT_EVAL_RUNS_DIR && { runsDir: env.AGENT_EVAL_RUNS_DIR }),
    ...(env.RUNRECORD_RUN_ID && { runId: env.RUNRECORD_RUN_ID }),
    ...(mode && { mode: mode as Mode }),
    ...(trials && { trials: Number(trials) }),
    ...(from && { replay: { ...given.replay, from } }),
  }
  if (options.name !== undefined) checkFolderName(options.name, 'evals() in the Vitest config: the name')
  if (options.runId !== undefined) checkFolderName(options.runId, 'The run id')
  return options
}
