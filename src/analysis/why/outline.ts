// What a result of `why` says, in plain text that the terminal, Markdown and a page each lay out and escape.
import type { WhyResult } from '../../store/why.js'
import { dollars, grouped, oneLine, plural } from '../../text/format.js'
import { listed, pValue } from '../diff/wording.js'

/** A sentence, or a difference's old and new text as lines that start with `-` and `+`. */
export type WhyLine = string | { patch: string[] }

/** One labelled part of a result. Any string in it can hold users' text. */
export interface WhySection {
  label: string
  lines: WhyLine[]
  /** The cases that it is about. */
  cases?: string[]
}

type ShownDifference = WhyResult['differences'][number]

const MOST_NAMES = 8
const MOST_PATCH_LINES = 6
const LINE_LENGTH = 160

const cases = (ids: readonly string[]): string => plural(ids.length, 'case')
/** The verb for a number of things. */
const verb = (count: number, many: string, one = `${many}s`): string => (count === 1 ? one : many)
const fileOf = ({ location }: ShownDifference): string | undefined => location?.replace(/:\d+$/, '')

function few(names: readonly string[]): string {
  const rest = names.length - MOST_NAMES
  return listed([...names.slice(0, MOST_NAMES).map((name) => oneLine(name, 80)), ...(rest > 0 ? [`${rest} more`] : [])])
}

/** What a difference is, and where. */
export function differenceName({ factor, title, location }: ShownDifference): string {
  return location === null ? title : factor === 'prompt' ? location : `${title} (${location})`
}

function namesOf(differences: readonly ShownDifference[]): string[] {
  const edits = new Map<string, number>()
  const others: string[] = []
  for (const one of differences) {
    const place = fileOf(one) ?? one.title
    if (one.factor === 'prompt') edits.set(place, (edits.get(place) ?? 0) + 1)
    else others.push(one.title)
  }
  return [...Array.from(edits, ([place, count]) => `${plural(count, 'edit')} to ${place}`), ...others]
}

/** The sentences that a result opens with. */
export function whyHeadline({ regressed, differences, baseline_id, run_id }: WhyResult): string {
  if (regressed.length === 0) return `No case regressed from ${baseline_id} to ${run_id}.`
  const { length } = differences
  const what = `${plural(length, 'thing')} ${verb(length, 'differ')}: ${few(namesOf(differences))}`
  return `${cases(regressed)} regressed. ${length === 0 ? 'Nothing differs in their requests' : what}.`
}

/** A difference's two texts, from shortly before the place where they part. */
export function differencePatch({ removed, added }: ShownDifference): string[] {
  let same = 0
  while (removed?.[same] !== undefined && removed[same] === added?.[same]) same++
  const lineStart = same === 0 ? 0 : (removed ?? '').lastIndexOf('\n', same - 1) + 1
  const from = same - lineStart > LINE_LENGTH / 2 ? same - LINE_LENGTH / 4 : lineStart
  const side = (sign: string, text: string | null): string[] => {
    const lines = text === null ? [] : `${from > lineStart ? '…' : ''}${text.slice(from)}`.split(/\r?\n/)
    const kept = lines.length > MOST_PATCH_LINES ? [...lines.slice(0, MOST_PATCH_LINES - 1), '…'] : lines
    return kept.map((line) => `${sign} ${oneLine(line.replace(/\r$/, ''), LINE_LENGTH)}`)
  }
  return [...side('-', removed), ...side('+', added)]
}

function breakLines({ breaks }: WhyResult['proofs'][number], { fixed }: WhyResult): string[] {
  if (fixed.checked === 0) return []
  const which = fixed.checked < fixed.cases ? `${fixed.checked} checked of the ` : ''
  const them = `the ${which}${plural(fixed.cases, 'case')} that the change fixed`
  if (breaks === null) return [`It was not checked whether undoing it breaks ${them}.`]
  if (breaks.length === 0) return [`Undoing it ${fixed.cases === 1 ? 'does not break' : 'breaks none of'} ${them}.`]
  return [`Undoing it breaks ${fixed.cases === 1 ? '' : `${breaks.length} of `}${them}: ${few(breaks)}.`]
}

function causeSection(proof: WhyResult['proofs'][number], result: WhyResult): WhySection {
  const { relation, undone, as_is, first_wrong_step: step } = proof
  const parts = result.causes.filter(({ id }) => proof.differences.includes(id))
  const { length } = result.regressed
  const whole = ['the case', 'both cases'][length - 1] ?? `all ${cases(result.regressed)}`
  const share = proof.cases.length < length ? `${proof.cases.length} of the ${cases(result.regressed)}` : whole
  const lead = { alone: [], together: ['These hurt only together.'], each: ['Each of these hurts by itself.'] }[
    relation
  ]
  return {
    label: 'Cause',
    cases: proof.cases,
    lines: [
      ...parts.flatMap((one) => [differenceName(one), { patch: differencePatch(one) }]),
      ...lead,
      `With only ${parts.length === 1 ? 'this' : 'these'} undone, ${undone.passes} of ${undone.tries} tries pass. ` +
        `As it is, ${as_is.passes} of ${as_is.tries}. (${pValue(proof.p)})`,
      `It explains ${share}.${step === null ? '' : ` First wrong step: ${step}.`}`,
      ...breakLines(proof, result),
    ],
  }
}

function notRestoredSection({ not_restored: left, changed_files: files, differences }: WhyResult): WhySection[] {
  if (!left) return []
  const count = left.cases.length
  const how = differences.length === 0 ? "on the baseline's own requests" : 'with every difference undone'
  const failing = `${cases(left.cases)} ${verb(count, 'fail')} ${how}: ${left.passes} of ${left.tries} tries pass.`
  const lines = {
    elsewhere: [
      'The cause is elsewhere, in something that no request shows.',
      failing,
      `Changed files: ${few(files)}.`,
    ],
    provider: [
      "The provider or the world changed: the baseline's own requests now get worse answers.",
      failing,
      `With the baseline's answers replayed, today's code passes ${verb(count, 'them', 'it')}.`,
      // Headers and hosts are not compared, and code can change those.
      ...(files.length > 0 ? [`If a header or a host changed, the cause is elsewhere, in ${few(files)}.`] : []),
    ],
    world: [
      'The provider or the world changed: no source file explains it.',
      failing,
      'The cause is elsewhere: look at data, services, environment variables and installed packages.',
    ],
  }[left.cause]
  return [{ label: left.cause === 'elsewhere' ? 'Elsewhere' : 'Outside', lines, cases: left.cases }]
}

function notSettledSection({ not_settled: open, differences }: WhyResult): WhySection[] {
  if (!open) return []
  const reason = {
    budget: 'the next tries could go over the budget. Run it again with a larger --budget-usd to go on.',
    no_answers: 'the tries gave no evidence. Run it again to go on.',
    weak_evidence: 'the evidence is too weak to name a cause. They may fail by chance, or be hurt only a little.',
  }[open.reason]
  const named = (isOut: boolean): string =>
    few(differences.filter(({ id }) => open.ruled_out.includes(id) === isOut).map(differenceName))
  const narrowed =
    open.ruled_out.length > 0
      ? [`Ruled out: ${named(true)}.`, `Still suspected: ${named(false)}.`]
      : ['Nothing is ruled out.']
  return [
    {
      label: 'Open',
      cases: open.cases,
      lines: [`${cases(open.cases)} ${verb(open.cases.length, 'are', 'is')} not settled: ${reason}`, ...narrowed],
    },
  ]
}

function spentLine({ model_calls, cost_usd, replayed_calls, rerun_model_calls: rerun }: WhyResult): string {
  const cost = cost_usd === null ? 'at an unknown price' : dollars(cost_usd)
  const replayed = replayed_calls === 0 ? '' : ` Another ${grouped(replayed_calls)} were replayed.`
  return `${plural(model_calls, 'model call')}, ${cost}.${replayed}${rerun ? ` A rerun of the suite is ${grouped(rerun)}.` : ''}`
}

/** The parts of a result that follow its headline. */
export function whySections(result: WhyResult): WhySection[] {
  const { regressed, proofs, noise, not_examined: skipped, warnings } = result
  if (regressed.length === 0) return []
  const noisy = `${cases(noise)} ${verb(noise.length, 'pass', 'passes')} again with nothing changed.`
  const left = `${cases(skipped)} not examined. --cases takes in more, but never the rows of a test.batch.`
  return [
    ...proofs.map((proof) => causeSection(proof, result)),
    ...notRestoredSection(result),
    ...notSettledSection(result),
    { label: 'Noise', lines: noise.length > 0 ? [noisy] : [], cases: noise },
    { label: 'Left out', lines: skipped.length > 0 ? [left] : [], cases: skipped },
    { label: 'Note', lines: warnings },
    { label: 'Spent', lines: [spentLine(result)] },
  ].filter(({ lines }) => lines.length > 0)
}
