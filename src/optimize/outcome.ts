// Whether the winner is really better, and what speaks against it.
import type { Gain, OptimizeResult } from '../../reporters/terminal/optimize.js'
import { vocabularyOf, vocabularyShare } from '../analysis/vocabulary.js'
import { inputOf } from '../judge/sections.js'
import type { RunRecord } from '../record/schema.js'
import { mean } from '../stats/describe.js'
import { pairedMeans } from '../stats/paired-means.js'
import { asText, percent, plural } from '../text/format.js'
import { EPSILON } from './pareto.js'
import { type CaseScore, meanScore, newlyFailed, scoreOfVerdict, verdictsOf } from './score.js'

/** A measure must grow by this factor to count. */
const GROWTH = 1.2
/** A shorter input or answer, such as "yes", may stand in a prompt by chance. */
const SHORTEST_COPY = 6

/** Pairs two scorings of the same cases. */
export function gainOf(before: readonly CaseScore[], after: readonly CaseScore[]): Gain {
  const scores = new Map(after.map((one) => [one.case_id, one.score]))
  const { mean: gain, low, high, p } = pairedMeans(before.map((one) => (scores.get(one.case_id) ?? 0) - one.score))
  return { cases: before.length, baseline: meanScore(before), best: meanScore(after), gain, interval: { low, high }, p }
}

/** What the held-out cases say of a winner, with the reason in a sentence. */
export function judgeHeldOut(before: CaseScore[], after: CaseScore[]): Pick<OptimizeResult, 'outcome' | 'reason'> {
  const { gain, interval } = gainOf(before, after)
  const broken = newlyFailed(before, after)
  if (broken) return { outcome: 'worse', reason: `On the held-out cases the winner ${broken}.` }
  if (gain < -EPSILON) return { outcome: 'worse', reason: 'No gain: the winner does worse on the held-out cases.' }
  if (gain <= EPSILON)
    return {
      outcome: 'no_gain',
      reason: 'No gain: what the winner gained in training is absent on the held-out cases.',
    }
  const caveat = interval.low > 0 ? '' : ' The interval includes 0, so this may be chance: hold out more cases.'
  return { outcome: 'gain', reason: `The winner does better on the held-out cases.${caveat}` }
}

/** Each held-out judge's mean score. */
function heldOutMeans(records: readonly RunRecord[]): Map<string, number> {
  const verdicts = records.flatMap(verdictsOf).filter((one) => one.held_out)
  const meanOf = (name: string): number => mean(verdicts.filter((one) => one.grader === name).map(scoreOfVerdict)) ?? 0
  return new Map([...new Set(verdicts.map((one) => one.grader))].map((name) => [name, meanOf(name)]))
}

/** A warning if a gain came with longer outputs or a rubric's words, and no held-out judge bears it out. */
export function hackingWarning(before: readonly RunRecord[], after: readonly RunRecord[]): string | undefined {
  const rubrics = new Set(after.flatMap(verdictsOf).flatMap((one) => (one.held_out ? [] : (one.judge_prompt ?? []))))
  const vocabulary = vocabularyOf([...rubrics].join('\n'))
  const grown = (measure: (output: string) => number): [number, number] | undefined => {
    const [old, fresh] = [before, after].map((records) =>
      mean(records.flatMap((one) => one.final_message ?? []).map(measure)),
    )
    return old != null && fresh != null && fresh > GROWTH * old ? [old, fresh] : undefined
  }
  const length = grown((output) => output.length)
  const borrowed = vocabulary && grown((output) => vocabularyShare(output, vocabulary))
  const signs = [
    length ? `longer output (${length.map(Math.round).join(' → ')} characters)` : [],
    borrowed ? `more rubric vocabulary (${borrowed.map(percent).join(' → ')} of words)` : [],
  ].flat()
  const [old, fresh] = [heldOutMeans(before), heldOutMeans(after)]
  const unmoved = [...fresh].flatMap(([name, score]) => (score > (old.get(name) ?? 1) + EPSILON ? [] : `"${name}"`))
  if (signs.length === 0 || (fresh.size > 0 && unmoved.length === 0)) return undefined
  const check =
    fresh.size > 0
      ? `the held-out judge ${unmoved.join(', ')} does not confirm it`
      : 'there is no held-out judge to confirm it'
  return `The gain comes with ${signs.join(' and ')}, and ${check}.`
}

/** A warning if the winner's texts quote training cases that the baseline's did not. */
export function copyWarning(training: readonly RunRecord[], before: string[], after: string[]): string | undefined {
  const isNew = (text: string | null): boolean =>
    text !== null &&
    text.length >= SHORTEST_COPY &&
    after.some((one) => one.includes(text)) &&
    !before.some((one) => one.includes(text))
  const copied = training.filter((one) => isNew(inputOf(one)) || (one.expected !== null && isNew(asText(one.expected))))
  const count = new Set(copied.map((one) => one.case_id)).size
  return count === 0
    ? undefined
    : `The winner quotes the input or expected answer of ${plural(count, 'training case')}.`
}

/** A warning if held-out cases repeat the input of training cases. */
export function overlapWarning(training: readonly RunRecord[], heldOut: readonly RunRecord[]): string | undefined {
  const known = new Set(training.flatMap((one) => inputOf(one) ?? []))
  const count = new Set(heldOut.filter((one) => known.has(inputOf(one) ?? '')).map((one) => one.case_id)).size
  return count === 0 ? undefined : `The input of ${plural(count, 'held-out case')} is also that of a training case.`
}

/** A warning if the baseline lost points to a provider or a judge that failed, and the winner did not. */
export function outageWarning(before: readonly RunRecord[], after: readonly RunRecord[]): string | undefined {
  const isHit = (one: RunRecord): boolean =>
    (one.status !== 'passed' && Boolean(one.llm_calls.at(-1)?.error)) ||
    (one.error?.name === 'JudgeError' && one.final_message !== null)
  const hits = (records: readonly RunRecord[]): string[] => records.filter(isHit).map((one) => one.case_id)
  const [old, fresh] = [hits(before), hits(after)]
  const trials = (ids: string[], id: string): number => ids.filter((one) => one === id).length
  const count = [...new Set(old)].filter((id) => trials(old, id) > trials(fresh, id)).length
  if (count === 0) return undefined
  return `A model or a judge gave the baseline no answer on ${plural(count, 'case')}, so the gain is overstated.`
}
