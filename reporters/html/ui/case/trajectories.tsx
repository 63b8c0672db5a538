import type { ComponentChildren, JSX } from 'preact'
import { isObject, rawMembers, tryParse } from '../../../../src/json/raw.js'
import { gapsOf } from '../../../../src/record/gaps.js'
import type { RunRecord, ToolCall } from '../../../../src/record/schema.js'
import { asText, oneLine } from '../../../../src/text/format.js'
import { jsonText, sentence, verdictOf } from '../format.js'
import { GapChip } from '../gaps.js'
import { Mark, useFirst } from '../parts.js'
import { Text, type TextSpan } from '../text.js'
import { failureText } from './outcome.js'
import { spansAt } from './spans.js'
import { AnsweredBy } from './tool-call.js'

/** One attempt among those shown side by side. */
export interface Trajectory {
  title: ComponentChildren
  record: RunRecord
  current?: boolean
}

const outcomeOf = (call: ToolCall): string | null => call.error ?? (call.completed ? asText(call.result_raw) : null)

/** JSON without its spacing and its choice of escapes. Numbers stay as written, so `4200` is not `4200.0`. */
function compact(json: string): string {
  if (tryParse(json) === undefined) return json
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|\s+/g, (token) =>
    token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : '',
  )
}

const argumentsOf = (call: ToolCall): string => call.arguments_raw ?? asText(call.arguments_received)
const sameness = (call: ToolCall | undefined): string =>
  call ? JSON.stringify([call.name, compact(argumentsOf(call)), outcomeOf(call)]) : ''

/** Each argument's text, as a list, since a key may be sent twice. */
function membersOf(call: ToolCall): Map<string, string> {
  const members = new Map<string, string>()
  const json = argumentsOf(call)
  if (!isObject(tryParse(json))) return members
  for (const { key, text } of rawMembers(json)) members.set(key, `${members.get(key) ?? ''},${compact(text)}`)
  return members
}

/** Where a call's arguments are not those of another attempt's call to the same tool. */
function differingSpans(call: ToolCall, beside: (ToolCall | undefined)[]): TextSpan[] {
  const others = beside.flatMap((other) => (other?.name === call.name ? [membersOf(other)] : []))
  const differing = [...membersOf(call)].filter(([key, text]) => others.some((other) => other.get(key) !== text))
  return spansAt(
    argumentsOf(call),
    differing.map(([key]) => [key]),
  )
}

function Step({ call, beside }: { call: ToolCall | undefined; beside: (ToolCall | undefined)[] }): JSX.Element {
  if (!call) return <span class="note">No call</span>
  const outcome = outcomeOf(call)
  return (
    <>
      <b class="mono">{oneLine(call.name)}</b> <AnsweredBy call={call} />
      <Text code limit={300} marks={differingSpans(call, beside)} text={argumentsOf(call)} />
      {outcome !== null && (
        <div class="note">
          <Text code limit={160} text={`→\u00a0${call.error === null ? '' : 'error: '}${outcome}`} />
        </div>
      )}
    </>
  )
}

/** Attempts side by side, step by step. Steps that differ are marked. */
export function Trajectories({ columns }: { columns: Trajectory[] }): JSX.Element {
  const length = Math.max(...columns.map(({ record }) => record.tool_calls.length))
  const differs = (read: (record: RunRecord) => unknown): boolean =>
    new Set(columns.map(({ record }) => read(record))).size > 1
  const all = Array.from({ length }, (_, at) => differs((record) => sameness(record.tool_calls[at])))
  const [steps, more] = useFirst(all, 20, all.indexOf(true) + 1)
  const line = (name: string, parts: boolean, cell: (record: RunRecord) => ComponentChildren) => (
    <tr key={name} class={parts ? 'differs' : undefined}>
      <th scope="row">
        {name}
        {parts && <span class="chip warn">differs</span>}
      </th>
      {columns.map(({ record }, at) => (
        <td key={at}>{cell(record)}</td>
      ))}
    </tr>
  )
  const answer = ({ final_message }: RunRecord) =>
    final_message === null ? <span class="note">None</span> : <Text limit={400} text={final_message} />
  const state = (record: RunRecord): string =>
    Object.entries(record.state)
      .map(([name, value]) => `${name}: ${jsonText(value)}`)
      .sort()
      .join('\n')
  return (
    <>
      <div class="box scrolls">
        <table class="trajectories" style={{ minWidth: `${80 + columns.length * (columns.length > 2 ? 200 : 120)}px` }}>
          <thead>
            <tr>
              <td />
              {columns.map(({ title, record, current }, at) => (
                <th key={at} scope="col" aria-current={current || undefined}>
                  <Mark verdict={verdictOf(record.status)}>
                    {title} <span class="note">{sentence(record.status).toLowerCase()}</span>{' '}
                    {gapsOf(record).length > 0 && <GapChip />}
                  </Mark>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {steps.map((parts, at) =>
              line(`Step ${at + 1}`, parts, (record) => (
                <Step call={record.tool_calls[at]} beside={columns.map((one) => one.record.tool_calls[at])} />
              )),
            )}
            {line(
              'Answer',
              differs((record) => record.final_message),
              answer,
            )}
            {columns.some(({ record }) => state(record)) &&
              line('State', differs(state), (record) =>
                state(record) ? <Text code limit={300} text={state(record)} /> : <span class="note">Not read</span>,
              )}
            {columns.some(({ record }) => record.error) &&
              line('Failure', false, ({ error }) =>
                error ? (
                  <Text limit={240} text={failureText(error).split('\n\n', 1)[0] ?? ''} />
                ) : (
                  <span class="note">None</span>
                ),
              )}
          </tbody>
        </table>
      </div>
      {more}
    </>
  )
}
