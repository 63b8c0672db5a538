import type { JSX } from 'preact'
import type { Block, LlmCall, RunRecord, Step } from '../../../../src/record/schema.js'
import { dollars, duration, oneLine, plural } from '../../../../src/text/format.js'
import { count, dotted, pretty, sentence } from '../format.js'
import { Empty, Fold, Mark, Notice } from '../parts.js'
import { Text } from '../text.js'
import { entriesOf, type TranscriptEntry } from './entries.js'
import { ToolCallCard } from './tool-call.js'

function BlockText({ block }: { block: Block }): JSX.Element | null {
  if (block.type === 'tool_call') return null
  if (block.type === 'text') return <Text text={block.text} />
  if (block.type === 'refusal') return <Text text={`Refused: ${block.text}`} />
  if (block.type === 'reasoning')
    return <Fold title="Reasoning">{() => <Text text={block.text ?? 'The provider withheld it.'} />}</Fold>
  const title =
    block.type === 'server_tool' ? dotted('Provider tool', block.name && oneLine(block.name)) : 'Other content'
  return <Fold title={title}>{() => <Text code text={pretty(block.raw)} />}</Fold>
}

/** A model's reply, under a line of figures that opens to the whole request. */
export function ModelCall({ call }: { call: LlmCall }): JSX.Element {
  const { url, requested_model, settings, system, tools, request_messages: messages } = call
  const facts = dotted(
    oneLine(call.model ?? requested_model ?? 'unknown model'),
    call.stop_reason && oneLine(call.stop_reason),
    call.output_tokens !== null && `${count(call.input_tokens)} in, ${count(call.output_tokens)} out`,
    !!call.cache_read_input_tokens && `${count(call.cache_read_input_tokens)} cached`,
    call.duration_ms !== null && duration(call.duration_ms),
    call.cost_usd !== null && dollars(call.cost_usd),
    !!call.unpriced && `no cost: ${call.unpriced.reason}`,
    call.replayed && 'replayed',
  )
  return (
    <>
      <Fold title={facts}>
        {() => <Text code text={pretty({ url, requested_model, settings, system, tools, messages })} />}
      </Fold>
      {call.retries > 0 && (
        <p class="retries">
          <Mark verdict="ERROR">
            Retried {call.retries === 1 ? 'once' : plural(call.retries, 'time')} and slept{' '}
            {duration(call.retry_sleep_ms)}
            {call.failed_tries.length > 0 &&
              `: ${[...new Set(call.failed_tries.map(({ error }) => oneLine(error, 100)))].join('; ')}`}
          </Mark>
        </p>
      )}
      {call.response_blocks.map((block, at) => (
        <BlockText key={at} block={block} />
      ))}
      {call.error !== null && <Notice bad text={oneLine(call.error, 2000)} />}
      {call.undecoded && (
        <Notice text="This reply could not be decoded, so it may hold tool calls that are not shown." />
      )}
    </>
  )
}

function Command({ step }: { step: Step }): JSX.Element {
  const ending = step.exit_code === null ? (step.signal ?? 'No exit code') : `Exit ${step.exit_code}`
  return (
    <div class="box tool">
      <header>
        <h3 class="mono">{oneLine([step.command, ...step.args].join(' '), 400)}</h3>
        <Mark verdict={step.exit_code === 0 ? 'PASS' : 'FAIL'}>{ending}</Mark>
        <span class="note">{step.duration_ms !== null && duration(step.duration_ms)}</span>
      </header>
      {(['stdout', 'stderr'] as const).map((name) => {
        const [log, bytes] = [step[name], step[`${name}_bytes`]]
        return log ? (
          <div key={name} class="result">
            <h4>{name}</h4>
            <div>
              <Text code text={log} />
              {(bytes ?? 0) > new Blob([log]).size && (
                <p class="note">
                  All {count(bytes)} bytes are in {name}.log in the run's directory.
                </p>
              )}
            </div>
          </div>
        ) : null
      })}
    </div>
  )
}

function Body({ entry }: { entry: TranscriptEntry }): JSX.Element {
  if (entry.kind === 'model') return <ModelCall call={entry.call} />
  if (entry.kind === 'tool') return <ToolCallCard call={entry.call} />
  if (entry.kind === 'command') return <Command step={entry.step} />
  if (entry.kind === 'system') return <Fold title={oneLine(entry.text, 90)}>{() => <Text text={entry.text} />}</Fold>
  return <Text text={entry.text} />
}

/** What was said and done, in order. A sub-agent's entries are set in. */
export function Conversation({ record }: { record: RunRecord }): JSX.Element {
  const entries = entriesOf(record)
  if (entries.length === 0)
    return <Empty title="Nothing was captured" text="This attempt made no model call and used no tool." />
  return (
    <ol class="conversation">
      {entries.map((entry, at) => (
        <li
          key={at}
          id={'index' in entry ? `${entry.kind}-${entry.index}` : undefined}
          class={entry.thread === null ? entry.kind : `${entry.kind} threaded`}
          tabIndex={-1}
        >
          <span class="role">{entry.kind === 'model' ? `Model ${entry.index + 1}` : sentence(entry.kind)}</span>
          <div class="said">
            {entry.thread !== null && entry.thread !== entries[at - 1]?.thread && (
              <span class="chip">
                Thread: {oneLine(record.threads.find(({ id }) => id === entry.thread)?.label ?? entry.thread)}
              </span>
            )}
            <Body entry={entry} />
          </div>
        </li>
      ))}
    </ol>
  )
}
