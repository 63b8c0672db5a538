import { agentCost, isUnpriced, knownCost, latencyOf, sumKnown, usageOf, wasRefused } from '../src/record/metrics.js'
import type { LlmCall, RunRecord } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { readOptions, refuse } from './shared/arguments.js'
import { ownCalls } from './shared/calls.js'
import { definedKeys } from './shared/equals.js'
import { hidden, lacks, toolCallGap } from './shared/evidence.js'
import { type Check, cannotTell, everyOf, foundIn, type Outcome } from './shared/finding.js'

/** A figure. With a `gap` it is only a lower bound, which can still break a limit. */
type Measured = { value: number | null; gap?: string | undefined }

function gapAt(
  record: RunRecord,
  unknown: (call: LlmCall) => boolean,
  why: (call: LlmCall) => string,
): string | undefined {
  const call = record.llm_calls.find(unknown)
  return call ? `model call ${record.llm_calls.indexOf(call) + 1} ${why(call)}` : lacks(record, 'model_calls')
}

/** Why the first auxiliary call of which a figure is unknown leaves the total unknown. */
function auxiliaryGap(
  record: RunRecord,
  unknown: (call: LlmCall) => boolean,
  why: (call: LlmCall) => string,
): string | undefined {
  const call = record.auxiliary_calls.find(unknown)
  return (
    call &&
    `auxiliary call ${record.auxiliary_calls.indexOf(call) + 1}, for ${oneLine(call.protocol ?? '')}, ${why(call)}`
  )
}

const tokensOf = (calls: LlmCall[]): number | null => sumKnown(Object.values(usageOf(calls)))

const FIGURES: Record<string, (record: RunRecord) => Measured> = {
  costUsd(record) {
    const stated = record.reported?.cost_usd ?? null
    const whole = stated === null ? record.cost_usd : agentCost(record)
    if (whole !== null) return { value: whole }
    const why = ({ model, requested_model, unpriced }: LlmCall): string =>
      `(${oneLine(model ?? requested_model ?? 'no model named')}) has no known cost` +
      (unpriced
        ? `: ${oneLine(unpriced.reason, 200)}. The prices option sets a model's price`
        : '. That needs its token counts and a price for its model')
    return {
      value: sumKnown([stated ?? sumKnown(record.llm_calls.map(knownCost)), ...record.auxiliary_calls.map(knownCost)]),
      gap: auxiliaryGap(record, isUnpriced, why) ?? gapAt(record, isUnpriced, why),
    }
  },
  tokens(record) {
    const stated = record.reported?.token_usage
    const isStated = stated && stated.input !== null && stated.output !== null
    const uncounted = (call: LlmCall): boolean =>
      !wasRefused(call) && (call.input_tokens === null || call.output_tokens === null)
    const why = (): string => 'has no token counts. An OpenAI chat stream needs stream_options: { include_usage: true }'
    // An auxiliary call that has a cost and no counts is free, or is not billed by the token.
    const auxiliary = auxiliaryGap(
      record,
      (call) => uncounted(call) && isUnpriced(call),
      () => 'has no token counts',
    )
    const own = isStated ? sumKnown(Object.values(stated)) : tokensOf(record.llm_calls)
    return {
      value: sumKnown([own, tokensOf(record.auxiliary_calls)]),
      gap: auxiliary ?? (isStated ? undefined : gapAt(record, uncounted, why)),
    }
  },
  // A source's own turn count is not used: a turn may hold many model calls.
  llmCalls: (record) => ({ value: record.llm_calls.length, gap: lacks(record, 'model_calls') }),
  toolCalls: (record) => ({ value: ownCalls(record).length, gap: toolCallGap(record) }),
  latencyMs(record) {
    // A command's time covers every call that it made.
    const commands = record.steps.length > 0 && record.steps.every((step) => step.duration_ms !== null)
    const untimed = (call: LlmCall): boolean => call.duration_ms === null || call.started_at_ms === null
    return { value: latencyOf(record), gap: commands ? undefined : gapAt(record, untimed, () => 'was not timed') }
  },
  timeToFirstTokenMs(record) {
    const times = record.llm_calls.flatMap((call) => call.time_to_first_token_ms ?? [])
    const untimed = (call: LlmCall): boolean =>
      call.time_to_first_token_ms === null && !wasRefused(call) && (call.streamed !== false || times.length === 0)
    const why = (): string => 'has no time to first token. Only a streamed reply has one'
    return { value: times.length > 0 ? Math.max(...times) : null, gap: gapAt(record, untimed, why) }
  },
}

/** No figure is over its limit. */
export const toStayWithinBudget: Check = (record, given) => {
  const budget = readOptions(given, Object.keys(FIGURES))
  const keys = definedKeys(budget)
  if (keys.length === 0) refuse('The budget', `an object with some of ${Object.keys(FIGURES).join(', ')}`, given)
  // A record that a program kept from format version 1 has no such list.
  const whole = { ...record, auxiliary_calls: record.auxiliary_calls ?? [] }
  const outcomes = keys.map((key): Outcome => {
    const limit = budget[key]
    if (typeof limit !== 'number' || !(limit >= 0)) refuse(key, 'a number of at least 0', limit)
    const unseen =
      key === 'costUsd' || key === 'tokens' ? hidden(record, 'model_calls', 'cost') : hidden(record, 'model_calls')
    const { value, gap = unseen } = FIGURES[key]?.(whole) ?? { value: null }
    // A sum of doubles can overshoot in its last digit, as 0.1 + 0.2 does.
    const figure = value === null ? null : Number(value.toPrecision(12))
    if (figure === null || (gap && figure <= limit)) return cannotTell(gap ?? `it has no figure for ${key}`)
    return { pass: figure <= limit, found: () => `${key} was ${gap ? 'at least ' : ''}${figure}`, about: key }
  })
  return {
    ...everyOf(outcomes, undefined, () => foundIn(outcomes)),
    claim: () => `stay within ${keys.map((key) => `${key} ${budget[key]}`).join(', ')}`,
  }
}
