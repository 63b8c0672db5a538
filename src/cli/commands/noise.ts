import { labelled } from '../../../reporters/terminal/summary.js'
import { explained, UserError } from '../../errors/user-error.js'
import { noiseOf } from '../../regrade/noise.js'
import { outputsOf } from '../../regrade/stored-outputs.js'
import { gradeAll } from '../../regrade/verdict-table.js'
import { findRun } from '../../store/find-runs.js'
import { findFrozenSet, openFrozenSet, type StoredOutput } from '../../store/frozen.js'
import { addNoiseFloor, readNoiseFloors } from '../../store/noise.js'
import { oneLine, percent, plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { loadJudge } from '../../user-modules/judges.js'
import { defineCommand, numberFlag } from '../command.js'
import { closingRows, concurrencyFlag, concurrencyOf, exitWhenPrinted, firstError, points } from '../judge-commands.js'

function open(ref: string, runsDir: string): { source: string; outputs: Iterable<StoredOutput> } {
  if (findFrozenSet(ref, runsDir)) {
    const set = openFrozenSet(ref, runsDir)
    return { source: `frozen:${set.name}`, outputs: set.outputs() }
  }
  const run = explained(`No frozen set is named "${oneLine(ref)}". `, () => findRun(ref, runsDir))
  return { source: `run:${run.id}`, outputs: outputsOf(run) }
}

export default defineCommand({
  summary: "Grade the same outputs repeatedly, and store the judge's noise floor",
  args: '<run-or-frozen-set>',
  flags: {
    judge: { value: 'ref', help: 'A module or a rubric file, optionally @<git ref>' },
    repeats: { value: 'n', help: 'How often to grade each output (default: 3)' },
    concurrency: concurrencyFlag,
  },
  async run({ args: [ref = ''], flags, runsDir }) {
    if (flags.judge === undefined)
      throw new UserError('Name the judge: runrecord noise <run or frozen set> --judge <ref>')
    const repeats = numberFlag('repeats', flags.repeats, { min: 2, max: 100, whole: true }) ?? 3
    const concurrency = concurrencyOf(flags.concurrency)
    const { source, outputs } = open(ref, runsDir)
    // A damaged file is refused before the judge is paid.
    readNoiseFloors(runsDir)
    const judge = await loadJudge(flags.judge)
    const table = await gradeAll(outputs, Array(repeats).fill(judge), concurrency)
    exitWhenPrinted()
    const { pass_rates, errored, ...noise } = noiseOf(table.rows, repeats)
    if (noise.items === 0)
      throw new UserError(`No output was graded, so no floor is stored. ${firstError(table) ?? `${source} has none.`}`)
    const hashes = { grader_sha256: judge.sha256, prompt_sha256: judge.rubric?.sha256 ?? null }
    const floor = { judge: judge.name, ...hashes, ...noise, source, measured_at: new Date().toISOString() }
    const path = addNoiseFloor(runsDir, floor)
    const left = errored > 0 ? `, without ${plural(errored, 'output')} on which the judge errored` : ''
    const text = labelled([
      ['Judge', oneLine(`${judge.name} (${judge.ref})`)],
      ['Items', `${noise.items}, each graded ${repeats} times${left}`],
      ['Pass rates', pass_rates.map(percent).join(', ')],
      ['Churn', `${percent(noise.churn)} of verdicts differ between two repeats`],
      ['Shift', `up to ${points(noise.shift)} points between two repeats`],
      ['Probes', noise.probe_shifts.map(({ family, shift }) => `${oneLine(family)}: up to ${points(shift)} points`)],
      ...closingRows(table),
      ['Stored', placeOf(path)],
    ])
    return { json: { ...floor, pass_rates, errored, cost_usd: table.cost_usd, warnings: table.warnings, path }, text }
  },
})
