// Runs the user's cases with other prompts, in runs that stay out of `latest` and the trend.

import { UserError } from '../errors/user-error.js'
import { isModel } from '../judge/model.js'
import { type Launch, launchVitest } from '../launch/vitest.js'
import type { RunPlan } from '../plan/run-plan.js'
import { spendOf } from '../record/metrics.js'
import type { RunReader } from '../store/open-run.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import type { StoredSettings } from './state.js'

/** Where the cases come from: eval files, or the inputs of `--agent`. */
export type CaseSource = StoredSettings['source']

/** Cases that can be run any number of times. `only` narrows them. */
export type SearchSuite = Pick<Launch, 'order' | 'args'> & { caseIds?: string[]; only?: string[] }

/** Checks a source of cases once. */
export async function openSuite(
  { filters, config, goalModel, tools, ...given }: CaseSource,
  runsDir: string,
): Promise<SearchSuite> {
  const { agent, inputs, goal, graders } = given
  if ((agent ?? inputs ?? goal ?? graders) === undefined) {
    if (tools) throw new UserError('--tool goes with --agent. For eval files, set evals({ tools }) in the config.')
    const files = filters.map((filter) => (filter.startsWith('-') ? `./${filter}` : filter))
    return { order: {}, args: [...files, ...(config === undefined ? [] : [`--config=${config}`])] }
  }
  if (filters.length > 0 || config !== undefined)
    throw new UserError('File filters and --config choose eval files, so they do not go with --agent.')
  if (agent !== undefined && (graders ?? goalModel) === undefined)
    throw new UserError('Nothing would grade the agent. Give --graders <module>, or --judge-model <model> for goals.')
  if (goalModel !== undefined && !isModel(goalModel as unknown))
    throw new UserError(
      `"${oneLine(goalModel)}" cannot grade goals. Give --judge-model anthropic:<id> or openai:<id>, or --graders <module>.`,
    )
  const { prepareSuite } = await import('../input-suite/prepare-suite.js')
  const { launch, caseIds } = await prepareSuite({ agent, inputs, goal, graders, model: goalModel, tools, runsDir })
  return { ...launch, caseIds }
}

/** How one run of a suite differs from the user's own. */
export interface RunVariation {
  overrides?: RunPlan['promptOverrides']
  budgetUsd?: number
  edits?: RunPlan['requestEdits']
  /** With variables, no recording is used: one can change who answers a request and leave the request as it is. */
  env?: Record<string, string>
  /** Whether verdicts are all that is wanted. A score is a mean over trials, and needs all of them. */
  mayStopEarly?: boolean
}

/** Runs a suite once, into the folder `into`. It throws if Vitest did not get to the end. */
export async function runCandidate(
  { order, args, only }: SearchSuite,
  into: string,
  { overrides, budgetUsd, edits = [], env, mayStopEarly }: RunVariation,
): Promise<RunReader> {
  const run = await launchVitest({
    order: {
      into,
      bare: true,
      config: { kind: 'candidate' },
      options: {
        ...order.options,
        mode: env ? 'live' : 'auto',
        runId: null,
        ...(budgetUsd !== undefined && { budgetUsd }),
      },
      plan: {
        ...order.plan,
        onlyCases: only ?? null,
        requestEdits: edits,
        ...(!mayStopEarly && { stopEarly: null }),
        ...(overrides && { promptOverrides: overrides }),
      },
    },
    args,
    env,
    output: 'none',
  })
  if (!run.result || run.result.stopped?.by === 'interrupt')
    throw new UserError(`Vitest was stopped before it finished ${placeOf(run.dir)}.`)
  return run
}

/** What a run spent, replayed calls aside. */
export function spendOfRun(run: RunReader): number {
  let usd = 0
  for (const attempts of run.cases()) for (const record of attempts) usd += spendOf(record)
  return usd
}

/** Refuses a run of the user's own prompts in which something other than a case went wrong, or nothing ran. */
export function checkSound(run: RunReader): void {
  const problems = run.result?.problems.filter((problem) => problem !== run.result?.stopped?.problem) ?? []
  if (problems.length > 0)
    throw new UserError(`The suite does not run as it is:\n${problems.map((one) => oneLine(one, 600)).join('\n')}`)
  const ran = [...run.cases()].flat().filter((record) => record.status !== 'skipped')
  const reachedNoModel = ran.every(
    ({ status, llm_calls }) => status === 'errored' && llm_calls.every((call) => call.error !== null),
  )
  if (ran[0] && reachedNoModel) {
    throw new UserError(
      `Every case errored, and none had an answer from a model. The first: ${oneLine(`${ran[0].case_id}: ${ran[0].error?.message}`, 600)}`,
    )
  }
}

/** A suite's case ids. A budget of nothing makes Vitest record each case and start none. */
export async function listCases(suite: SearchSuite, into: string): Promise<string[]> {
  if (suite.caseIds) return suite.caseIds
  const run = await runCandidate(suite, into, { budgetUsd: 0 })
  checkSound(run)
  return [...run.cases()].flatMap(([first]) => (first?.skip_reason ? first.case_id : []))
}
