import type { Counts } from '../../store/schema.js'
import { plural, shorten } from '../../text/format.js'
import { ALPHA, type Pair } from './pairs.js'
import { TEST } from './side.js'
import { exceeds, type Findings } from './suspects.js'
import type { Conclusion, GraderDiff, Suspect } from './types.js'
import { listed, points, pValue, SUSPECT_NAMES } from './wording.js'

const EXPERIMENT = '`runrecord why` finds the cause by experiment.'
const RESCORE = 'Only a re-score can blame the judge: run `runrecord diff --rescore`.'

/** What is often written in the code, so that one edit changes both. */
const IN_CODE: Suspect[] = ['prompt', 'tool_schema', 'judge', 'temperature', 'sampling', 'dataset']

/** Whether the cases that only one run scored pass at another rate than that run's paired cases. */
function mixChanged({ before, after, added, removed }: Findings, pairs: readonly Pair[]): boolean {
  const differs = (all: Counts, side: 'before' | 'after'): boolean => {
    const paired = [pairs.filter((pair) => pair[side].verdict === 'PASS').length, pairs.length] as const
    const rest = [all.passed - paired[0], all.passed + all.failed + all.errored - paired[1]] as const
    return exceeds(...rest, ...paired) || exceeds(...paired, ...rest)
  }
  return (removed.length > 0 && differs(before, 'before')) || (added.length > 0 && differs(after, 'after'))
}

function movement({ grader, change, significant, p }: Findings): string {
  const rate = grader === TEST ? 'The pass rate' : `The pass rate under "${shorten(grader, 80)}"`
  return `${rate} moved by ${points(change)} points, which is ${significant ? '' : 'not '}significant (${pValue(p)}).`
}

function nameOf(suspect: Suspect, { concentrations, flips }: Findings): string {
  if (suspect === 'file') {
    const edits = flips.flatMap(({ differences }) => differences.filter(({ factor }) => factor === 'file'))
    const [path, ...others] = new Set(edits.map(({ field }) => field))
    if (path && others.length === 0) return `the file "${shorten(path, 120)}"`
  }
  const document = concentrations.find(({ by }) => by === 'document')
  return suspect === 'document' && document ? `the document "${shorten(document.name, 120)}"` : SUSPECT_NAMES[suspect]
}

function explanation(found: Findings, suspects: Suspect[]): [Conclusion['cause'], string] {
  const causes = suspects.filter((suspect) => suspect !== 'padding' && suspect !== 'errors')
  const names = listed(causes.map((suspect) => nameOf(suspect, found)))
  if (suspects.includes('padding')) {
    const { length, vocabulary, unmoved_held_out = [] } = found.hacking ?? {}
    const grown = [
      length?.moves_with_score ? 'output length' : [],
      vocabulary?.moves_with_score ? "use of the rubric's vocabulary" : [],
    ].flat()
    const heldOut = unmoved_held_out.length > 0 ? ', and a held-out judge did not' : ''
    const signs = `Suspect padded answers: ${listed(grown)} rose with the score${heldOut}.`
    return [causes.includes('judge') ? 'confounded' : 'padding', names ? `${signs} Also changed: ${names}.` : signs]
  }
  const errors = suspects.includes('errors') ? 'Most of the change is in cases that errored in one run.' : ''
  if (causes.length > 1) {
    const inCode = causes.length === 2 && causes.includes('code') && causes.find((one) => IN_CODE.includes(one))
    const oneEdit = inCode ? `That may be one edit, if the code holds ${SUSPECT_NAMES[inCode]}. ` : ''
    return ['confounded', `Confounded: ${names} changed together. ${oneEdit}${errors}`]
  }
  if (causes[0]) return [causes[0], `The suspect is ${names}. ${errors}`]
  if (errors) return ['errors', errors]
  if (found.significant) {
    const global = found.spread === 'even' ? ' The flips spread evenly, which points at something global.' : ''
    return ['unexplained', `No recorded difference accounts for it.${global}`]
  }
  const seen = found.factors.flatMap((one) => (one.improved + one.regressed > 0 ? SUSPECT_NAMES[one.factor] : []))
  const differs = seen.length > 0 ? `, though flipped cases differ in ${listed(seen)}` : ''
  return ['noise', `Sampling noise can explain it${differs}.`]
}

/** What one grader's figures come to. */
export function conclude(found: Findings, pairs: readonly Pair[], suspects: Suspect[]): Conclusion {
  const { grader, added, removed } = found
  const mix = `${plural(added.length, 'case')} added and ${removed.length} removed`
  if (pairs.length === 0)
    return { grader, cause: 'none', suspects, summary: `No case was scored in both runs: ${mix}.` }
  const unchanged = suspects.length === 0 && pairs.every((pair) => pair.change === 0 && !pair.flip)
  const none = grader === TEST ? 'No case flipped.' : 'No verdict of this judge flipped.'
  const [cause, why] = unchanged ? (['none', none] as const) : explanation(found, suspects)
  const judgeInDoubt = suspects.includes('judge') || (cause === 'unexplained' && grader !== TEST)
  const isConfounded = ({ direction, attribution }: Findings['flips'][number]): boolean =>
    direction === 'regressed' && (cause === 'confounded' || attribution === 'confounded')
  const next = [judgeInDoubt ? RESCORE : '', found.flips.some(isConfounded) ? EXPERIMENT : '']
  const summary = [unchanged ? '' : movement(found), why.trim(), ...next].filter(Boolean).join(' ')
  if (!mixChanged(found, pairs)) return { grader, cause, suspects, summary }

  const whole = points((found.after.pass_rate ?? 0) - (found.before.pass_rate ?? 0))
  return {
    grader,
    cause: cause === 'none' || cause === 'noise' ? 'dataset' : cause,
    suspects: [...new Set([...suspects, 'dataset' as const])],
    summary: `The dataset changed: with ${mix}, the rate over all cases moved by ${whole} points. Among the cases in both runs: ${summary}`,
  }
}

/** The conclusion that speaks for the whole comparison: the tests' own, unless a judge's says more. */
export function overall(graders: readonly GraderDiff[]): Conclusion {
  const test = graders.find(({ grader }) => grader === TEST) ?? graders[0]
  if (!test) return { grader: TEST, cause: 'none', suspects: [], summary: 'Neither run has an item.' }
  // Each further judge is a further chance of a false alarm.
  const judges = graders.filter((one) => one !== test).sort((a, b) => a.p - b.p)
  const moved = judges.find(({ p }) => p * graders.length * 2 < ALPHA)
  const padded = judges.find(({ hacking }) => hacking?.suspected)
  const isQuiet = !test.significant && test.conclusion.suspects.length === 0
  return (padded ?? (isQuiet ? moved : undefined) ?? test).conclusion
}
