import { diffRuns } from '../../src/analysis/diff.js'
import { messageOf } from '../../src/record/storable.js'
import { countsOf, reasonsOf } from '../../src/store/counts.js'
import type { RunReader } from '../../src/store/open-run.js'
import type { Counts } from '../../src/store/schema.js'
import { duration, oneLine, percent } from '../../src/text/format.js'
import { costLine, worstFirst } from '../terminal/summary.js'
import { diffMarkdown, markdownTable, markdownText } from './diff.js'

// GitHub drops a step's summary of more than 1 MiB. Six tables of these sizes and a diff stay under half of that.
const MOST_ROWS = 50
const MOST_CELL = 200
const MOST_FLIPS = 25

const cell = (text: string): string => markdownText(oneLine(text, MOST_CELL))

/** A titled table of the first rows; nothing if there are none. */
function section(title: string, header: string[], rows: string[][]): string[] {
  const total = rows.length
  if (total === 0) return []
  const lines = rows.slice(0, MOST_ROWS).map((row) => row.map(cell))
  return [`### ${title}`, markdownTable(header, lines), ...(total > MOST_ROWS ? [`and ${total - MOST_ROWS} more`] : [])]
}

const COUNT_HEADER = ['pass rate', 'passed', 'failed', 'errored', 'skipped']

function countCells({ pass_rate, interval, passed, failed, errored, skipped }: Counts): string[] {
  const range = interval ? ` (95% interval ${percent(interval.low)} to ${percent(interval.high)})` : ''
  return [percent(pass_rate) + range, ...[passed, failed, errored, skipped].map(String)]
}

function failedCases(run: RunReader, baseline: RunReader | undefined): string[] {
  const rows = reasonsOf(run, baseline).map(({ reason, cases, is_new, example }) => [
    String(cases.length),
    is_new ? `${reason} (new)` : reason,
    cases.slice(0, MOST_ROWS).join(', '),
    // After its first paragraph, a matcher's message has a table of calls, which one cell cannot show.
    example.message?.trim().split('\n\n', 1)[0] ?? '',
  ])
  return section('Cases that did not pass', ['cases', 'reason', 'which', 'the first of them'], rows)
}

/** A baseline that cannot be read must not cost the run its summary. */
function flips(run: RunReader, baseline: RunReader): string {
  try {
    // The reasons have a table of their own.
    return diffMarkdown({ ...diffRuns(baseline, run), reasons: [] }, MOST_FLIPS)
  } catch (error) {
    return `> **Warning:** No comparison with the baseline: ${cell(messageOf(error))}`
  }
}

/** A run's totals, gates, problems, failed cases and flips, as Markdown for a GitHub Actions job summary. */
export function jobSummary(run: RunReader, baseline: RunReader | undefined): string {
  const { result, config } = run
  const outcome = run.status !== 'complete' ? 'incomplete' : result?.exit_code === 0 ? 'passed' : 'failed'
  const facts = [
    `Run ${config.name === null ? '' : `${config.name}/`}${run.id}`,
    ...((result?.partial ?? config.partial) ? ['partial'] : []),
    ...(result ? [`took ${duration(result.wall_clock_s * 1000)}`, `cost ${costLine(result, String)}`] : []),
  ]
  const gates = (result?.gates ?? [])
    .toSorted((a, b) => Number(a.met) - Number(b.met))
    .map(({ gate, met, detail }) => [gate, met ? 'met' : 'FAILED', detail])
  const notes = [
    ...(result?.problems ?? []).map((text) => ['problem', text]),
    ...(result?.warnings ?? []).map((text) => ['warning', text]),
  ]
  const judges = worstFirst(result?.judges).map(([name, rate]) => [
    name,
    ...countCells(rate),
    rate.mean?.toFixed(2) ?? 'n/a',
  ])
  const tags = worstFirst(result?.tags).map(([name, rate]) => [name, ...countCells(rate)])
  const blocks = [
    `## ${outcome === 'passed' ? '✅' : '❌'} Evals ${outcome}`,
    markdownText(facts.join(', ')),
    ...section('Totals', COUNT_HEADER, [countCells(countsOf(run))]),
    ...section('Gates', ['gate', 'outcome', 'detail'], gates),
    ...section('Problems and warnings', ['kind', 'detail'], notes),
    ...failedCases(run, baseline),
    ...section('Judges', ['judge', ...COUNT_HEADER, 'mean score'], judges),
    ...section('Tags', ['tag', ...COUNT_HEADER], tags),
    ...(baseline ? [flips(run, baseline)] : []),
  ]
  return `${blocks.join('\n\n')}\n`
}
