import type { JSX } from 'preact'
import type { Block, LlmCall } from '../../../../src/record/schema.js'
import { dollars, duration, oneLine, plural } from '../../../../src/text/format.js'
import { count, dotted, pretty } from '../format.js'
import { Fold, Mark, Notice } from '../parts.js'
import { Text } from '../text.js'

const ERROR_KINDS: Record<NonNullable<LlmCall['error_kind']>, string> = {
  provider: 'Provider error',
  connection: 'Connection failed',
  cut_off: 'Reply cut off',
  timeout: 'Timed out',
  cancelled: 'Cancelled',
  stopped: 'Stopped with the case',
  refusal: 'Not sent',
}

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
    !!call.unpriced && `unpriced: ${oneLine(call.unpriced.reason, 200)}`,
  )
  const title = (
    <>
      {facts}
      {call.replayed && (
        <span class="chip stand-in" title="Answered from a recording. Its time and cost are those first recorded.">
          Replayed
        </span>
      )}
      {call.error_kind && <span class="chip bad">{ERROR_KINDS[call.error_kind]}</span>}
    </>
  )
  return (
    <>
      <Fold title={title}>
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
