// A case's score, as the search sees it. Held-out judges have no part in it.
import { isObject } from '../json/raw.js'
import { isJudged, isJudgesError } from '../record/failures.js'
import type { Grading, RunRecord } from '../record/schema.js'
import { mean } from '../stats/describe.js'
import { finalAttempts } from '../store/items.js'
import type { RunReader } from '../store/open-run.js'
import { isHeldOutVerdict } from './held-out-judges.js'
import type { Evaluation } from './search.js'

/** How one case came out. */
export type CaseScore = Evaluation['cases'][number]

/** Each judge's last verdict on a record, without probes. */
export function verdictsOf({ gradings }: RunRecord): Grading[] {
  const own = gradings.filter((one) => !one.injection_probe && one.verdict !== 'SKIP')
  return [...new Map(own.map((one) => [one.grader, one])).values()]
}

/** The verdicts that the search may use. A judge under `.not` counts as an assertion. */
export function visibleVerdicts(record: RunRecord): Grading[] {
  const negated = record.assertions.filter(({ matcher, negated }) => matcher === 'toPassJudge' && negated)
  const isNegated = ({ grader, judge }: Grading): boolean =>
    negated.some(({ args: [given] }) =>
      isObject(given) ? given.name === grader : judge?.prompt_ref?.endsWith(String(given).replace(/^[./]+/, '')),
    )
  return verdictsOf(record).filter((one) => !one.held_out && !isNegated(one))
}

/** The messages of the test's own failures. A judge's verdict is not among them, so that it counts only once. */
export function ownFailures(record: RunRecord): string[] {
  const asserted = record.assertions.flatMap((one) => (one.pass || isJudged(one) ? [] : (one.message ?? one.matcher)))
  const thrown = record.error?.message
  const isNew = thrown !== undefined && !isJudgesError(record) && !asserted.some((one) => thrown.includes(one))
  const all = record.status === 'passed' ? [] : [...asserted, ...(isNew ? [thrown] : [])]
  return all.filter((message) => !isHeldOutVerdict(record, message))
}

/** A verdict as a number. A judge that errors gives 0, or breaking it would pay. */
export const scoreOfVerdict = ({ verdict, score }: Grading): number =>
  verdict === 'ERROR' ? 0 : (score ?? Number(verdict === 'PASS'))

function scoreTrial(record: RunRecord): Omit<CaseScore, 'case_id'> {
  const verdicts = visibleVerdicts(record)
  const must_pass_failed = verdicts.filter((one) => one.must_pass && one.verdict !== 'PASS').map((one) => one.grader)
  const failed = ownFailures(record).length > 0
  const crashed = record.status !== 'passed' && record.status !== 'failed' && (failed || !record.error)
  if (crashed || must_pass_failed.length > 0) return { score: 0, must_pass_failed }

  const parts = verdicts.map((one) => ({ weight: one.weight, score: scoreOfVerdict(one) }))
  const asserts = failed || !record.assertions.every(isJudged) || parts.every(({ weight }) => weight === 0)
  if (asserts) parts.push({ weight: 1, score: Number(!failed) })
  const total = parts.reduce((sum, { weight }) => sum + weight, 0)
  return { score: parts.reduce((sum, { weight, score }) => sum + weight * score, 0) / total, must_pass_failed }
}

/** The attempts that decided a case's trials, without skipped ones. */
export const trialsOf = (attempts: readonly RunRecord[]): RunRecord[] =>
  finalAttempts(attempts).filter(({ status }) => status !== 'skipped')

/** A case's score: the mean over its trials of the weighted mean of its graders. Undefined if it was skipped. */
export function scoreCase(attempts: readonly RunRecord[]): CaseScore | undefined {
  const trials = trialsOf(attempts).map(scoreTrial)
  const score = mean(trials.map((trial) => trial.score))
  if (score === null) return undefined
  const must_pass_failed = [...new Set(trials.flatMap((trial) => trial.must_pass_failed))]
  return { case_id: attempts[0]?.case_id ?? '', score, must_pass_failed }
}

/** The scores of a run's cases. Given `caseIds`, it has exactly those, and one that did not run scores 0. */
export function scoreRun(run: RunReader, caseIds?: readonly string[]): CaseScore[] {
  if (!caseIds) return Array.from(run.cases(), (attempts) => scoreCase(attempts) ?? []).flat()
  return caseIds.map((case_id) => scoreCase(run.attemptsOf(case_id)) ?? { case_id, score: 0, must_pass_failed: [] })
}

/** The mean over cases. */
export const meanScore = (cases: readonly CaseScore[]): number => mean(cases.map((one) => one.score)) ?? 0

/** The first `mustPass` judge that a case fails `after` and did not `before`, in words; undefined if there is none. */
export function newlyFailed(before: readonly CaseScore[], after: readonly CaseScore[]): string | undefined {
  const known = new Map(before.map((one) => [one.case_id, one.must_pass_failed]))
  for (const { case_id, must_pass_failed } of after) {
    const judge = must_pass_failed.find((name) => !known.get(case_id)?.includes(name))
    if (judge !== undefined) return `newly fails the mustPass judge "${judge}" on ${case_id}`
  }
  return undefined
}
