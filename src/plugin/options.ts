// Loading zod would be a tenth of a one-case run, so the build bundles the little of `zod/mini` that is used here.
import * as z from 'zod/mini'
import english from 'zod/v4/locales/en.js'
import type { Gate } from '../analysis/gates.js'
import { didYouMean, UserError } from '../errors/user-error.js'
import type { Mode, RunPlan } from '../plan/run-plan.js'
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
  replay?: {
    /** A stored run to answer from, in place of the cache. `RUNRECORD_REPLAY_FROM` overrides it. */
    from?: string
    /** Request fields (`metadata.user_id`) and text (a pattern) that may vary without missing the cache. */
    ignore?: (string | RegExp)[]
  }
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

/** An object of these fields and no others. */
function only<Shape extends z.core.$ZodShape>(shape: Shape) {
  const names = Object.keys(shape)
  const refusal = (key: string): string =>
    `there is no option "${key}".${didYouMean(key, names) || ` The options are ${names.join(', ')}.`}`
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? issue.keys.map(refusal).join(' ') : undefined),
  })
}

function optionsSchema(): z.ZodMiniType<EvalsOptions> {
  const some = <Shape extends z.core.$ZodShape>(shape: Shape) => z.partial(only(shape))
  const rate = z.number('expected a number from 0 to 1, such as 0.8').check(z.gte(0), z.lte(1))
  const count = z.int('expected a whole number of at least 1').check(z.gte(1))
  const amount = z.number('expected a number of at least 0').check(z.gte(0))
  const text = z.string().check(z.minLength(1))
  const rates = { minPassRate: rate, maxErrorRate: rate }
  const asRates = z.transform((given) => (typeof given === 'number' ? { minPassRate: given } : given))
  const flag = z.boolean()
  return some({
    name: text,
    runsDir: text,
    runId: text,
    include: z.array(text).check(z.minLength(1)),
    timeout: amount,
    trials: count,
    minTrialPassRate: rate,
    concurrency: count,
    budgetUsd: amount,
    prices: z.record(
      z.string(),
      only({ input: amount, output: amount, cacheRead: z.optional(amount), cacheWrite: z.optional(amount) }),
    ),
    gate: some({
      ...rates,
      maxCostUsd: amount,
      tags: z.record(z.string(), z.pipe(asRates, some(rates))),
      judges: z.record(z.string(), some({ minMean: rate, minPassRate: rate })),
      baseline: text,
    }),
    mode: z.enum(MODES),
    replay: some({
      from: text,
      ignore: z.array(z.union([text, z.instanceof(RegExp)], 'expected a dotted path or a RegExp')),
    }),
    keepWatchRuns: count,
    outputs: z.array(text),
    traces: some({ stdout: flag, stderr: flag, events: flag, metrics: flag }),
    report: flag,
  })
}

function validate(given: unknown): void {
  const { error } = optionsSchema().safeParse(given, { reportInput: true, error: english().localeError })
  const problems = error?.issues.map(({ path, message, code, input }) => {
    const got = code === 'unrecognized_keys' || typeof input === 'object' ? '' : `, not ${JSON.stringify(input)}.`
    return `${path.length > 0 ? `${path.join('.')}: ` : ''}${message.replace(/^Invalid \w+: /, '').replace(/, received \w+$/, '')}${got}`
  })
  if (problems) throw new UserError(`evals() in the Vitest config: ${problems.join('\n')}`)
}

/** Checks the plugin's options, and applies the environment variables that override them. */
export function resolveOptions(given: EvalsOptions, env: NodeJS.ProcessEnv): EvalsOptions {
  validate(given)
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
