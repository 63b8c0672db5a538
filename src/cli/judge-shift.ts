// `runrecord rescore --frozen-set`.
import colors from 'picocolors'
import { countsLine, labelled } from '../../reporters/terminal/summary.js'
import { hashValue } from '../json/hash.js'
import { type RateShift, type Shift, shiftOf } from '../regrade/shift.js'
import { gradeAll, type VerdictRow } from '../regrade/verdict-table.js'
import { openFrozenSet } from '../store/frozen.js'
import { readNoiseFloors } from '../store/noise.js'
import { addRationale, type Rationale, rationalesPath, readRationales } from '../store/rationales.js'
import { firstFew, oneLine, percent, plural } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { loadJudge, type NamedJudge } from '../user-modules/judges.js'
import type { CliOutput } from './command.js'
import { closingRows, points, signedPoints } from './judge-commands.js'

/** The command's flags, checked. `limit` is from 0 to 1. */
interface ShiftFlags {
  set: string
  from: string
  to: string
  limit: number
  rationale: string | undefined
  concurrency: number
  runsDir: string
}

const SHOWN_FLIPS = 5

function rateLine({ from, to, shift, noise_floor }: RateShift): string {
  const floor = noise_floor === null ? '' : `, noise floor ${points(noise_floor)}`
  return `${percent(from)} → ${percent(to)}${shift === null ? '' : ` (${signedPoints(shift)} points${floor})`}`
}

function flipLines(flips: readonly VerdictRow[]): string[] {
  const lines = flips.map(({ item_id, trial, verdicts, evidence }) => {
    const line = `${item_id}${trial > 1 ? ` (trial ${trial})` : ''}  ${verdicts.join(' → ')}  ${evidence?.[1]}`
    return oneLine(line, 160)
  })
  return firstFew(lines, SHOWN_FLIPS, 'more (see --json)').map((line) => colors.dim(line))
}

function gateLines(shift: Shift, moved: string[], rationale: Rationale | undefined, request: ShiftFlags): string[] {
  const limit = `${points(request.limit)} points${shift.pass_rate.noise_floor === null ? '' : ' and the noise floor'}`
  const failed = colors.red('FAILED')
  if (shift.inconclusive)
    return [`${failed}  Too many verdicts are errors to compare the judges. Fix the cause and run again.`]
  if (moved.length === 0) return [`${colors.green('met')}  No rate shifted by more than ${limit}.`]
  const what = oneLine(`Shifted by more than ${limit}: ${moved.join(', ')}.`, 400)
  return rationale
    ? [`${colors.green('met')}  ${what}`, `A rationale is recorded in ${placeOf(rationalesPath(request.runsDir))}.`]
    : [`${failed}  ${what}`, 'If that is intended, say why with --rationale "…" and commit the file that it writes.']
}

/** Grades a frozen set with two judges, and gates on how far they differ. */
export async function compareJudges(request: ShiftFlags): Promise<CliOutput> {
  const { runsDir } = request
  const set = openFrozenSet(request.set, runsDir)
  const [known, rationales] = [readNoiseFloors(runsDir, `frozen:${set.name}`), readRationales(runsDir)]
  const [from, to] = [await loadJudge(request.from), await loadJudge(request.to)]
  const table = await gradeAll(set.outputs(), [from, to], request.concurrency)
  const floors = known.filter((floor) => [from.sha256, to.sha256].includes(floor.grader_sha256 ?? ''))
  const shift = shiftOf(table.rows, request.limit, floors)

  const modules = from.moduleSha256 || to.moduleSha256 ? hashValue([from.moduleSha256, to.moduleSha256]) : null
  const pair = { from_sha256: from.sha256, to_sha256: to.sha256, modules_sha256: modules }
  let rationale = rationales.findLast((one) =>
    Object.entries(pair).every(([key, hash]) => one[key as keyof typeof pair] === hash),
  )
  if (request.rationale !== undefined && request.rationale !== rationale?.text && !shift.inconclusive) {
    rationale = { from: from.ref, to: to.ref, ...pair, text: request.rationale, recorded_at: new Date().toISOString() }
    addRationale(runsDir, rationale)
  }

  const { probes } = shift
  const moved = [
    ...(shift.pass_rate.exceeded ? ['the pass rate'] : []),
    ...probes.families.flatMap((one) => (one.exceeded ? `the flip rate of ${one.family}` : [])),
  ]
  const failed = shift.inconclusive || (moved.length > 0 && !rationale)
  const changed = table.rows.filter((row) => row.verdicts[0] !== row.verdicts[1] && !row.verdicts.includes('SKIP'))
  const [judgeFrom, judgeTo] = [from, to].map(({ ref, name, sha256, rubric }: NamedJudge, at) => ({
    ...{ ref, name, grader_sha256: sha256, prompt_sha256: rubric?.sha256 ?? null },
    rubric_version: rubric?.version ?? null,
    models: table.models[at] ?? [],
  }))
  const judgeLine = (judge: typeof judgeFrom, counts: Shift['from']): string =>
    `${oneLine([judge?.ref, ...(judge?.models ?? [])].join(', '), 200)}: ${countsLine(counts)}`
  const injection = `${percent(probes.from)} → ${percent(probes.to)} flipped (${plural(probes.items, 'probe')})`
  const text = labelled([
    ['Frozen set', `${oneLine(set.name)}, ${plural(shift.items, 'item')}`],
    ['From', judgeLine(judgeFrom, shift.from)],
    ['To', judgeLine(judgeTo, shift.to)],
    ['Pass rate', rateLine(shift.pass_rate)],
    [
      'Flips',
      [
        `${shift.fail_to_pass} fail → pass, ${shift.pass_to_fail} pass → fail (exact McNemar p = ${shift.p_value.toPrecision(2)})`,
        ...flipLines(changed.filter((row) => row.probe === null)),
      ],
    ],
    [
      'Injection',
      probes.items === 0
        ? 'n/a → n/a: the set has no probes (see `runrecord freeze --probes`)'
        : [injection, ...probes.families.map((one) => `${oneLine(one.family)}: ${rateLine(one)}`)],
    ],
    ...closingRows(table),
    ['Rationale', rationale ? oneLine(rationale.text, 400) : []],
    ['Gate', gateLines(shift, moved, rationale, request)],
  ])
  const json = {
    frozen_set: set.name,
    ...shift,
    from: { ...judgeFrom, ...shift.from },
    to: { ...judgeTo, ...shift.to },
    max_shift: request.limit,
    rationale: rationale ?? null,
    gate_met: !failed,
    changed,
    cost_usd: table.cost_usd,
    warnings: table.warnings,
  }
  return { json, text, failed }
}
