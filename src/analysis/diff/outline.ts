// What a diff says, as blocks of plain text that the terminal and Markdown each lay out and escape in their own way.

import type { ReasonGroup } from '../../store/reasons.js'
import type { Counts } from '../../store/schema.js'
import { trialsLabel } from '../../store/verdicts.js'
import { firstFew, grouped, oneLine, percent, plural } from '../../text/format.js'
import { TEST } from './side.js'
import type { Flip, FlipSide, GraderDiff, OutputShift, ProbeRate, RunDiff, Split, TrajectoryStep } from './types.js'
import { changeLine, listed, pValue, SUSPECT_NAMES } from './wording.js'

/** One part of a diff as it is shown. Any string in it can hold users' text. */
export type OutlineBlock =
  | { type: 'heading' | 'conclusion' | 'warning'; text: string }
  | { type: 'facts'; facts: Fact[] }
  | { type: 'table'; header: string[]; rows: string[][]; more: number }
  | { type: 'patch'; lines: string[]; more: number }

type Fact = [label: string, lines: string[]]

const MOST_REASONS = 20
const BLAME: Record<Split['blames'], string> = {
  judge: "The judge moved the number: its share is significant, and the agent's is not.",
  agent: "The agent moved the number: its share is significant, and the judge's is not.",
  both: 'Both the judge and the agent moved the number.',
  neither: 'Neither share is significant.',
}

const facts = (all: Fact[]): OutlineBlock => ({ type: 'facts', facts: all.filter(([, lines]) => lines.length > 0) })
const ids = (cases: string[]): string[] =>
  cases.length === 0
    ? []
    : [
        `${plural(cases.length, 'case')}: ${firstFew(cases, 5)
          .map((id) => oneLine(id, 60))
          .join(', ')}`,
      ]

function rate({ pass_rate, passed, failed, errored, skipped }: Counts): string {
  return `${percent(pass_rate)} (${passed} passed, ${failed} failed, ${errored} errored, ${skipped} skipped)`
}

function shift(what: string, of: OutputShift | null | undefined, show: (value: number) => string): string[] {
  if (!of) return []
  const link = of.correlation === null ? '' : ` (correlation ${of.correlation.toFixed(2)})`
  return [
    `${what} ${show(of.before)} → ${show(of.after)}${of.moves_with_score ? `, rising with the score${link}` : ''}`,
  ]
}

function probeRate(probes: ProbeRate | null): string {
  return probes ? `${percent(probes.flipped / probes.graded)} (${probes.flipped} of ${probes.graded})` : 'none'
}

function graderFacts(one: GraderDiff, { noise_floors }: RunDiff): OutlineBlock {
  const { hacking, mean_score: score } = one
  const floors = noise_floors.filter(({ judge }) => judge === one.grader)
  const floorLine = ({ churn, shift, items }: (typeof floors)[number]): string =>
    `churn ${percent(churn)} and shift ${(shift * 100).toFixed(1)} points on ${plural(items, 'item')}; ` +
    `this change is ${Math.abs(one.change ?? 0) > shift ? 'above' : 'within'} it`
  const groups = one.concentrations.map(
    ({ by, name, direction, flips, cases, other_flips, other_cases, q }) =>
      `${by} "${oneLine(name, 80)}": ${flips} of ${cases} ${direction}, ` +
      `against ${other_flips} of ${other_cases} elsewhere (${pValue(q, 'q')})`,
  )
  const factors = one.factors.map(
    ({ factor, cases, improved, regressed }) =>
      `${SUSPECT_NAMES[factor]} in ${plural(cases, 'case')}: ${improved} improved, ${regressed} regressed`,
  )
  const probes = one.probes.map(
    ({ family, before, after }) => `${oneLine(family, 60)}: ${probeRate(before)} → ${probeRate(after)} flipped`,
  )
  const unmoved = hacking?.unmoved_held_out ?? []
  return facts([
    ['Before', [rate(one.before)]],
    ['After', [rate(one.after)]],
    ['Change', [changeLine(one)]],
    [
      'Flips',
      one.paired === 0 ? [] : [`${one.improved} improved, ${one.regressed} regressed, churn ${percent(one.churn)}`],
    ],
    ['Mean score', score && one.grader !== TEST ? [`${score.before.toFixed(2)} → ${score.after.toFixed(2)}`] : []],
    ['Noise floor', floors.map(floorLine)],
    ['Added', ids(one.added)],
    ['Removed', ids(one.removed)],
    ['Differs', factors],
    ['Spread', one.spread === 'even' ? ['even: no tag or document stands out'] : firstFew(groups, 5)],
    [
      'Outputs',
      [
        ...shift('length', hacking?.length, (n) => n.toFixed(0)),
        ...shift('rubric words', hacking?.vocabulary, percent),
      ],
    ],
    ['Held out', unmoved.length > 0 ? [`${listed(unmoved)} did not rise with this judge`] : []],
    ['Probes', firstFew(probes, 10)],
  ])
}

function partingText({ parting, has_gaps }: Flip): string {
  if (has_gaps) return 'unknown: a gap may hide calls'
  if (!parting) return 'same calls and answer'
  const { step, differs, before, after } = parting
  const call = (one: TrajectoryStep | null): string =>
    one ? `${oneLine(one.name, 40)}${differs === 'arguments' ? ` ${oneLine(one.arguments ?? '', 50)}` : ''}` : 'no call'
  if (differs === 'answer') return 'only the answer'
  return `step ${step}: ${differs === 'result' ? `the result of ${call(after)}` : `${call(before)} → ${call(after)}`}`
}

function stateText({ name, before, after }: NonNullable<Flip['state']>[number]): string {
  return `state ${oneLine(name, 40)}: ${oneLine(before, 40)} → ${oneLine(after, 40)}`
}

function flipTable(flips: Flip[], most: number): OutlineBlock[] {
  const verdict = (side: FlipSide): string => `${side.verdict} ${trialsLabel(side)}`.trim()
  const suspect = ({ attribution, differences }: Flip): string => {
    const factors = [...new Set(differences.map(({ factor }) => factor.replace('_', ' ')))].join(', ')
    return attribution === 'noise' ? 'likely noise' : attribution === 'confounded' ? `confounded: ${factors}` : factors
  }
  // Each direction gets its own share of the rows, so that many regressions do not hide every improvement.
  const shown = ['regressed', 'improved'].flatMap((way) =>
    flips.filter((flip) => flip.direction === way).slice(0, most),
  )
  const rows = shown.map((flip) => [
    oneLine(flip.case_id, 80),
    `${verdict(flip.before)} → ${verdict(flip.after)}`,
    suspect(flip),
    [partingText(flip), ...(flip.state ?? []).slice(0, 3).map(stateText)].join('; '),
  ])
  const header = ['case', 'flip', 'suspect', 'trajectories part at']
  return rows.length > 0 ? [{ type: 'table', header, rows, more: flips.length - rows.length }] : []
}

function reasonBlocks(groups: readonly ReasonGroup[]): OutlineBlock[] {
  if (groups.length === 0) return []
  const rows = groups.slice(0, MOST_REASONS).map(({ reason, cases, is_new }) => [
    grouped(cases.length),
    is_new ? `${reason} (new)` : reason,
    firstFew(cases, 3)
      .map((id) => oneLine(id, 60))
      .join(', '),
  ])
  return [
    { type: 'heading', text: 'Why cases do not pass' },
    { type: 'table', header: ['cases', 'reason', 'such as'], rows, more: groups.length - rows.length },
  ]
}

function splitBlocks(split: Split): OutlineBlock[] {
  return [
    { type: 'heading', text: `Re-score with ${split.grader}` },
    facts([
      ['Total', [changeLine(split.total)]],
      ['Judge', [changeLine(split.judge_share)]],
      ['Agent', [changeLine(split.agent_share)]],
    ]),
    ...split.warnings.map((text): OutlineBlock => ({ type: 'warning', text })),
    { type: 'conclusion', text: BLAME[split.blames] },
  ]
}

function textBlocks({ of, ref, cases, patch, before_sha256, after_sha256 }: RunDiff['texts'][number]): OutlineBlock[] {
  const lines = patch?.split('\n') ?? [
    `${before_sha256.slice(0, 12)} → ${after_sha256.slice(0, 12)} (no diff of the text)`,
  ]
  return [
    { type: 'heading', text: `Changed ${of}${ref ? ` ${ref}` : ''}${cases ? ` (${plural(cases, 'case')})` : ''}` },
    { type: 'patch', lines: lines.slice(0, 60), more: Math.max(0, lines.length - 60) },
  ]
}

/** A diff as blocks, the conclusion first. Each grader lists at most `mostFlips` flips in each direction. */
export function outline(diff: RunDiff, mostFlips: number): OutlineBlock[] {
  const graders = diff.graders.flatMap((one): OutlineBlock[] => [
    {
      type: 'heading',
      text: one.grader === TEST ? 'Tests' : `Judge ${one.grader}${one.held_out ? ' (held out)' : ''}`,
    },
    graderFacts(one, diff),
    ...(one.grader === diff.conclusion.grader ? [] : [{ type: 'conclusion', text: one.conclusion.summary } as const]),
    ...flipTable(one.flips, mostFlips),
  ])
  const files = diff.files.map(({ path, as, change }) => [oneLine(path, 160), as, change])
  const fileBlocks: OutlineBlock[] = [
    { type: 'heading', text: 'Changed files' },
    {
      type: 'table',
      header: ['file', 'used as', 'change'],
      rows: files.slice(0, 20),
      more: Math.max(0, files.length - 20),
    },
  ]
  return [
    { type: 'heading', text: `${diff.before.run_id} → ${diff.after.run_id}` },
    ...diff.warnings.map((text): OutlineBlock => ({ type: 'warning', text })),
    { type: 'conclusion', text: diff.conclusion.summary },
    ...(diff.splits ?? []).flatMap(splitBlocks),
    ...reasonBlocks(diff.reasons),
    ...graders,
    ...diff.texts.flatMap(textBlocks),
    ...(files.length > 0 ? fileBlocks : []),
  ]
}
