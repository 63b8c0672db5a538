import type { JSX } from 'preact'
import { tryParse } from '../../../../src/json/raw.js'
import { type Coercion, coercionsOf } from '../../../../src/record/coercions.js'
import type { ToolCall } from '../../../../src/record/schema.js'
import { asText, duration, oneLine } from '../../../../src/text/format.js'
import { dotted, resultText } from '../format.js'
import { Fold, Mark, useFirst } from '../parts.js'
import { Text } from '../text.js'
import { spansAt } from './spans.js'
import { APPROVALS } from './turns.js'

const KINDS: Record<Coercion['kind'], string> = {
  type: 'type changed',
  value: 'value changed',
  precision: 'precision lost',
  dropped: 'dropped before the handler',
  doubled: 'key sent twice',
  added: 'added, not sent by the model',
}

/** For each answer that is not the handler's: its name, what it means, and who got the arguments. */
const STAND_INS = new Map<ToolCall['answered_by'], [name: string, meaning: string, receiver: string]>([
  ['mock', ['Mocked', 'A mock answered. The handler did not run.', 'by the mock']],
  ['recording', ['Replayed', 'A recording answered. The handler did not run.', 'but not run']],
  ['denial', ['Denied', 'Its policy is deny, so the handler did not run.', 'but not run']],
  ['provider', ['Run by the provider', 'The provider ran this tool itself.', 'by the provider']],
])

/** Says where a tool's answer came from, unless that is its handler or unknown. */
export function AnsweredBy({ call }: { call: ToolCall }): JSX.Element | null {
  const [name, meaning] = STAND_INS.get(call.answered_by) ?? []
  return name ? (
    <span class="chip stand-in" title={meaning}>
      {name}
    </span>
  ) : null
}

const pathText = (path: Coercion['path']): string =>
  path.map((key, at) => (typeof key === 'number' ? `[${key}]` : at > 0 ? `.${key}` : key)).join('') || 'arguments'

function Column({
  title,
  note,
  json,
  absent,
  changes,
}: {
  title: string
  note: string
  json: string | null
  absent: string
  changes: Coercion[]
}): JSX.Element {
  return (
    <div data-column={title.toLowerCase()}>
      <h4>
        {title} <span class="note">{note}</span>
      </h4>
      {json === null ? (
        <p class="note">{absent}</p>
      ) : (
        <Text
          code
          text={json}
          limit={1200}
          marks={spansAt(
            json,
            changes.map((one) => one.path),
          )}
        />
      )}
    </div>
  )
}

/** A tool call: its arguments as the model wrote them, as parsed and as the handler saw them, and its result. */
export function ToolCallCard({ call, answeredInTurn }: { call: ToolCall; answeredInTurn?: number }): JSX.Element {
  const changes = coercionsOf(call)
  const [listed, more] = useFirst(changes, 8)
  const raw = call.arguments_raw
  const isJson = raw !== null && (raw.trim() === '' || tryParse(raw) !== undefined)
  const indented = (value: unknown): string => JSON.stringify(value, null, 2) ?? ''
  const sent = call.result_sent === null ? null : asText(call.result_sent)
  const [, meaning, receiver = 'by the handler'] = STAND_INS.get(call.answered_by) ?? []
  return (
    <div class="box tool">
      <header>
        <h3 class="mono">{oneLine(call.name)}</h3>
        <AnsweredBy call={call} />
        {call.approval && (
          <span class={call.approval === 'granted' ? 'chip' : 'chip warn'}>{APPROVALS[call.approval]}</span>
        )}
        {changes.length > 0 && <span class="chip warn">Coerced</span>}
        {call.error !== null && call.answered_by !== 'denial' && <Mark verdict="FAIL">Error</Mark>}
        <span class="note">
          {dotted(call.call_id && oneLine(call.call_id, 40), call.duration_ms !== null && duration(call.duration_ms))}
        </span>
      </header>
      <div class="arguments">
        <Column
          title="Raw"
          note={call.arguments_verbatim || raw === null ? 'as the model wrote it' : 're-serialised by the source'}
          json={raw}
          absent="No request for this call was captured."
          changes={changes}
        />
        <Column
          title="Parsed"
          note="by JSON.parse"
          json={isJson ? indented(call.arguments_parsed) : null}
          absent={raw === null ? 'Unknown.' : 'The raw text is not JSON.'}
          changes={changes}
        />
        <Column
          title="Received"
          note={receiver}
          json={call.handler_observed ? indented(call.arguments_received) : null}
          absent={meaning ? 'Not seen.' : 'No handler was observed.'}
          changes={changes}
        />
      </div>
      {changes.length > 0 && (
        <ul class="coercions" aria-label="Coercions">
          {listed.map(({ path, kind, raw, received }, at) => (
            <li key={at}>
              <span class="mono">
                <b>{oneLine(pathText(path))}</b> {raw === null ? 'nothing' : oneLine(raw, 80)} →{' '}
                {received === undefined ? 'nothing' : oneLine(JSON.stringify(received), 80)}
              </span>{' '}
              <span class="note">{KINDS[kind]}</span>
            </li>
          ))}
          {more && <li>{more}</li>}
        </ul>
      )}
      <div class="result">
        <h4>{call.error === null ? 'Result' : 'Error'}</h4>
        <div>
          {call.completed || call.error !== null ? (
            <Text code limit={800} text={call.error ?? resultText(call.result_raw)} />
          ) : (
            <p class="note">None was recorded.</p>
          )}
          {answeredInTurn && <p class="note">This came later, in turn {answeredInTurn}.</p>}
          {meaning && <p class="note">{meaning}</p>}
          {sent !== null && ![asText(call.result_raw), JSON.stringify(call.result_raw), call.error].includes(sent) && (
            <Fold title="As sent to the model">{() => <Text code text={sent} />}</Fold>
          )}
        </div>
      </div>
    </div>
  )
}
