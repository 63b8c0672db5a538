import type { Grading } from '../record/schema.js'
import { lowerMedian, mean } from '../stats/describe.js'
import type { Sample } from './definition.js'

const scoreOf = ({ score, verdict }: Sample): number => score ?? Number(verdict === 'PASS')

function stabilityOf(samples: readonly Sample[], scored: readonly Sample[]): Grading['stability'] {
  const scores = scored.map(scoreOf)
  const numeric = scored.some((one) => one.score !== null)
  const valueIn = (one: Sample): number | boolean => (numeric ? scoreOf(one) : one.verdict === 'PASS')
  return {
    samples: samples.length,
    values: samples.map((one) => (one.verdict === 'ERROR' ? null : valueIn(one))),
    error_count: samples.length - scored.length,
    stable: scored.length === samples.length && new Set(scored.map((one) => one.verdict + scoreOf(one))).size === 1,
    pass_count: scored.filter((one) => one.verdict === 'PASS').length,
    ...(numeric && { min: Math.min(...scores), max: Math.max(...scores), mean: mean(scores) ?? undefined }),
  }
}

/**
 * One verdict from a judge's samples. It takes a strict majority of all of them to pass, and it is an `ERROR` if the
 * samples that failed to give a verdict could have decided it.
 */
export function combine(
  samples: readonly Sample[],
): Pick<Grading, 'verdict' | 'score' | 'evidence' | 'raw_reply' | 'stability' | 'sample_rationales'> {
  const scored = samples.filter((one) => one.verdict !== 'ERROR')
  const passes = scored.filter((one) => one.verdict === 'PASS').length
  const half = samples.length / 2
  const verdict = passes > half ? 'PASS' : scored.length - passes >= half ? 'FAIL' : 'ERROR'
  const score = verdict === 'ERROR' ? null : lowerMedian(scored.map(scoreOf))
  const agreeing = samples.filter((one) => one.verdict === verdict)
  const repeated = samples.length > 1
  return {
    verdict,
    score,
    evidence: (agreeing.find((one) => scoreOf(one) === score) ?? agreeing[0])?.evidence ?? null,
    raw_reply: samples.find((one) => one.reply !== undefined)?.reply ?? null,
    stability: repeated ? stabilityOf(samples, scored) : null,
    sample_rationales: repeated ? samples.map((one) => one.evidence) : null,
  }
}
