// What the proposer is told of a few cases: the evidence in their records, not just their scores.
import { stripVTControlCharacters } from 'node:util'
import { inputOf } from '../judge/sections.js'
import type { RunRecord, ToolCall } from '../record/schema.js'
import { asText, shorten } from '../text/format.js'
import { withoutHeldOut } from './held-out-judges.js'
import { ownFailures, scoreCase, scoreOfVerdict, trialsOf, visibleVerdicts } from './score.js'

const [MOST_CHARACTERS, MOST_TOOL_CALLS, MOST_TURNS] = [4000, 30, 30]

const row = (label: string, value: unknown): string[] =>
  value === null || value === undefined ? [] : [`${label}: ${shorten(asText(value), MOST_CHARACTERS)}`]

function toolRows(call: ToolCall): string[] {
  const { name, arguments_raw, arguments_parsed, arguments_received, error } = call
  const changed = call.handler_observed && asText(arguments_received) !== asText(arguments_parsed)
  return [
    ...row(`Tool call ${name}, raw arguments`, arguments_raw ?? '(not captured)'),
    ...row('  Its handler received', changed ? arguments_received : null),
    ...row('  Its error', error),
    ...row('  Its result', error === null && call.completed ? shorten(asText(call.result_raw), 1000) : null),
  ]
}

/** A conversation can go wrong in any turn, which its first message and last reply would not show. */
function inputRows(record: RunRecord): string[] {
  const { turns } = record
  if (turns.length < 2) return row('Input', inputOf(record))
  const shown = turns
    .slice(0, MOST_TURNS)
    .flatMap(({ input, output }, at) => [...row(`Turn ${at + 1}, user`, input), ...row('  The reply', output)])
  return turns.length > MOST_TURNS ? [...shown, `${turns.length - MOST_TURNS} more turns are not shown.`] : shown
}

/** One case's evidence, from its worst trial. Nothing of a held-out judge is in it. */
export function feedbackOn(attempts: readonly RunRecord[]): string {
  const scoreOf = (records: readonly RunRecord[]): number => scoreCase(records)?.score ?? 0
  const [record] = trialsOf(attempts).sort((a, b) => scoreOf([a]) - scoreOf([b]))
  if (!record) return ''
  // A message ends in the record's path, which says nothing and differs in every run.
  const told = (message: string): string =>
    withoutHeldOut(record, stripVTControlCharacters(message).replace(/\n+Record: .*/g, '')).trim()
  const unshown = record.tool_calls.length - MOST_TOOL_CALLS
  return [
    `Case ${record.case_id}: score ${scoreOf(attempts).toFixed(2)}`,
    inputRows(record),
    row('Goal', record.goal),
    row('Expected', record.expected),
    record.tool_calls.slice(0, MOST_TOOL_CALLS).flatMap(toolRows),
    unshown > 0 ? `${unshown} more tool calls are not shown.` : [],
    row('Output', record.final_message ?? '(none)'),
    ownFailures(record).flatMap((message) =>
      row(record.status === 'failed' ? 'Failed assertion' : 'Error', told(message)),
    ),
    visibleVerdicts(record).flatMap((one) => {
      const terms = `${one.verdict}, score ${scoreOfVerdict(one).toFixed(2)}${one.must_pass ? ', must pass' : ''}`
      return row(`Judge ${one.grader} (${terms})`, told(one.evidence ?? 'It gave no reason.'))
    }),
  ]
    .flat()
    .join('\n')
}
