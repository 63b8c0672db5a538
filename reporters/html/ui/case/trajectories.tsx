import type { ComponentChildren, JSX } from 'preact'
import { isObject } from '../../../../src/json/raw.js'
import type { RunRecord, ToolCall } from '../../../../src/record/schema.js'
import { asText, oneLine } from '../../../../src/text/format.js'
import { sentence, verdictOf } from '../format.js'
import { Mark, useFirst } from '../parts.js'
import { Text, type TextSpan } from '../text.js'
import { spansAt } from './spans.js'

/** One attempt among those shown side by side. */
export interface Trajectory {
  title: ComponentChildren
  record: RunRecord
  current?: boolean
}

const outcomeOf = (call: ToolCall): string | null => call.error ?? (call.completed ? asText(call.result_raw) : null)
const sameness = (call: ToolCall | undefined): string =>
  call ? JSON.stringify([call.name, call.arguments_parsed ?? call.arguments_raw, outcomeOf(call)]) : ''

/** Where a call's arguments are not those of another attempt's call to the same tool. */
function differingSpans(
  { name, arguments_raw: raw, arguments_parsed: own }: ToolCall,
  beside: (ToolCall | undefined)[],
): TextSpan[] {
  if (raw === null || !isObject(own)) return []
  const others = beside.flatMap((call) =>
    call?.name === name && isObject(call.arguments_parsed) ? [call.arguments_parsed] : [],
  )
  const keys = Object.keys(own).filter((key) =>
    others.some((other) => JSON.stringify(other[key]) !== JSON.stringify(own[key])),
  )
  return spansAt(
    raw,
    keys.map((key) => [key]),
  )
}

function Step({ call, beside }: { call: ToolCall | undefined; beside: (ToolCall | undefined)[] }): JSX.Element {
  if (!call) return <span class="note">No call</span>
  const outcome = outcomeOf(call)
  return (
    <>
      <b class="mono">{oneLine(call.name)}</b>
      <Text
        code
        limit={300}
        marks={differingSpans(call, beside)}
        text={call.arguments_raw ?? asText(call.arguments_received)}
      />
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
                    {title} <span class="note">{sentence(record.status).toLowerCase()}</span>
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
          </tbody>
        </table>
      </div>
      {more}
    </>
  )
}
