import colors from 'picocolors'
import { reasonsText } from '../../../reporters/terminal/reasons.js'
import { countsLine, labelled, runSummary } from '../../../reporters/terminal/summary.js'
import { table } from '../../../reporters/terminal/table.js'
import { transcript } from '../../../reporters/terminal/transcript.js'
import { didYouMean, UserError } from '../../errors/user-error.js'
import type { RunRecord } from '../../record/schema.js'
import { countsOf, reasonsOf, testVerdicts } from '../../store/counts.js'
import { findRun } from '../../store/find-runs.js'
import type { RunReader } from '../../store/open-run.js'
import { trialsLabel } from '../../store/verdicts.js'
import { oneLine, printable } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { type CliOutput, defineCommand } from '../command.js'

const ORDER = ['FAIL', 'ERROR', 'PASS', 'SKIP']

function overview(run: RunReader, baseline: RunReader | undefined): CliOutput {
  const cases = [...testVerdicts(run)].sort(
    (a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict) || (a.id < b.id ? -1 : 1),
  )
  const rows = cases.map(({ verdict, id, reason, ...trials }) => [
    verdict === 'PASS' ? colors.green(verdict) : verdict === 'SKIP' ? verdict : colors.red(oneLine(verdict)),
    oneLine(id, 80) + (trialsLabel(trials) && ` (${trialsLabel(trials)})`),
    oneLine(reason?.split('\n')[0] ?? '', 100),
  ])
  const summary = run.result
    ? runSummary(run.result, placeOf(run.dir))
    : labelled([
        ['Evals', countsLine(countsOf(run))],
        ['Run', `${printable(placeOf(run.dir))} (${colors.red(run.status)})`],
      ])
  const reasons = reasonsOf(run, baseline)
  return {
    json: { run_id: run.id, dir: run.dir, status: run.status, config: run.config, result: run.result, cases, reasons },
    text: [table(['verdict', 'case', 'reason'], rows), reasonsText(run, reasons), summary].filter(Boolean).join('\n\n'),
  }
}

/** The attempts of the case with this id, or of the only case whose id ends with it or contains it. */
function findCase(run: RunReader, given: string): RunRecord[] {
  const exact = run.attemptsOf(given)
  if (exact.length > 0) return exact
  const ids = Array.from(testVerdicts(run), (one) => one.id)
  const found = [ids.filter((id) => `/${id}`.endsWith(`/${given}`)), ids.filter((id) => id.includes(given))].find(
    (some) => some.length > 0,
  )
  if (!found)
    throw new UserError(
      `Run ${run.id} has no case "${given}".${didYouMean(given, ids)} \`runrecord show ${run.id}\` lists them.`,
    )
  if (found.length > 1 && !found.includes(given))
    throw new UserError(`"${given}" names several cases:\n${found.slice(0, 20).join('\n')}`)
  const id = found.includes(given) ? given : (found[0] as string)
  const attempts = run.attemptsOf(id)
  if (attempts.length === 0)
    throw new UserError(`The record of ${id} was pruned or is damaged. Its verdicts are still in items.jsonl.`)
  return attempts
}

export default defineCommand({
  summary: "Show a run's cases, or one case's transcript",
  args: '<run> [case]',
  flags: {
    full: { help: 'Do not shorten long values' },
    baseline: { value: 'run', help: 'Mark the reasons that are new since this run' },
  },
  async run({ args: [ref = '', caseId], flags, runsDir }) {
    const run = findRun(ref, runsDir)
    if (caseId === undefined)
      return overview(run, flags.baseline === undefined ? undefined : findRun(flags.baseline, runsDir))
    const attempts = findCase(run, caseId)
    return {
      json: attempts,
      text: attempts.map((record) => transcript(record, flags.full ? Number.POSITIVE_INFINITY : 2000)).join('\n\n'),
    }
  },
})
