import { isUnpriced, latencyOf, sumKnown, usageOf } from '../src/record/metrics.js'
import type { LlmCall, RunRecord } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { readOptions, refuse } from './shared/arguments.js'
import { definedKeys } from './shared/equals.js'
import { lacks, toolCallGap } from './shared/evidence.js'
import { type Check, cannotTell, everyOf, foundIn, type Outcome } from './shared/finding.js'

/** A figure. With a `gap` it is only a lower bound, which can still break a limit. */
type Figure = { value: number | null; gap?: string | undefined }

function gapAt(
  record: RunRecord,
  unknown: (call: LlmCall) => boolean,
  why: (call: LlmCall) => string,
): string | undefined {
  const call = record.llm_calls.find(unknown)
  return call ? `model call ${record.llm_calls.indexOf(call) + 1} ${why(call)}` : lacks(record, 'model_calls')
}

const refused = (call: LlmCall): boolean =>
  call.error !== null && call.input_tokens === null && call.response_blocks.length === 0

const FIGURES: Record<string, (record: RunRecord) => Figure> = {
  costUsd(record) {
    const stated = record.reported?.cost_usd ?? record.cost_usd
    if (stated !== null) return { value: stated }
    const why = (call: LlmCall): string =>
      `(${oneLine(call.model ?? 'no model named')}) has no known cost. That needs its token counts and a price for its model`
    return { value: sumKnown(record.llm_calls.map((call) => call.cost_usd)), gap: gapAt(record, isUnpriced, why) }
  },
  tokens(record) {
    const stated = record.reported?.token_usage
    if (stated && stated.input !== null && stated.output !== null) return { value: sumKnown(Object.values(stated)) }
    const uncounted = (call: LlmCall): boolean =>
      !refused(call) && (call.input_tokens === null || call.output_tokens === null)
    const why = (): string => 'has no token counts. An OpenAI chat stream needs stream_options: { include_usage: true }'
    return { value: sumKnown(Object.values(usageOf(record.llm_calls))), gap: gapAt(record, uncounted, why) }
  },
  // A source's own turn count is not used: a turn may hold many model calls.
  llmCalls: (record) => ({ value: record.llm_calls.length, gap: lacks(record, 'model_calls') }),
  toolCalls: (record) => ({ value: record.tool_calls.length, gap: toolCallGap(record) }),
  latencyMs(record) {
    // A command's time covers every call that it made.
    const commands = record.steps.length > 0 && record.steps.every((step) => step.duration_ms !== null)
    const untimed = (call: LlmCall): boolean => call.duration_ms === null || call.started_at_ms === null
    return { value: latencyOf(record), gap: commands ? undefined : gapAt(record, untimed, () => 'was not timed') }
  },
  timeToFirstTokenMs(record) {
    const times = record.llm_calls.flatMap((call) => call.time_to_first_token_ms ?? [])
    const untimed = (call: LlmCall): boolean =>
      call.time_to_first_token_ms === null && !refused(call) && (call.streamed !== false || times.length === 0)
    const why = (): string => 'has no time to first token. Only a streamed reply has one'
    return { value: times.length > 0 ? Math.max(...times) : null, gap: gapAt(record, untimed, why) }
  },
}

/** No figure is over its limit. */
export const toStayWithinBudget: Check = (record, given) => {
  const budget = readOptions(given, Object.keys(FIGURES))
  const keys = definedKeys(budget)
  if (keys.length === 0) refuse('The budget', `an object with some of ${Object.keys(FIGURES).join(', ')}`, given)
  const outcomes = keys.map((key): Outcome => {
    const limit = budget[key]
    if (typeof limit !== 'number' || !(limit >= 0)) refuse(key, 'a number of at least 0', limit)
    const { value, gap } = FIGURES[key]?.(record) ?? { value: null }
    // A sum of doubles can overshoot in its last digit, as 0.1 + 0.2 does.
    const figure = value === null ? null : Number(value.toPrecision(12))
    if (figure === null || (gap && figure <= limit)) return cannotTell(gap ?? `it has no figure for ${key}`)
    return { pass: figure <= limit, found: () => `${key} was ${gap ? 'at least ' : ''}${figure}` }
  })
  return {
    ...everyOf(outcomes, undefined, () => foundIn(outcomes)),
    claim: () => `stay within ${keys.map((key) => `${key} ${budget[key]}`).join(', ')}`,
  }
}
