import { canonicalJson } from '../json/hash.js'
import { parseArguments } from '../json/raw.js'
import { blankToolCall } from '../record/blank.js'
import type { Block, LlmCall, ToolCall } from '../record/schema.js'
import { argumentsFrom } from './fields.js'

/** A tool call as a reply asked for it. */
export type TracedRequest = Extract<Block, { type: 'tool_call' }> & { llm_call: number; thread_id: string | null }

/** The tool calls that the model call at `index` asked for. */
export function requestsOf({ response_blocks, thread_id }: LlmCall, index: number): TracedRequest[] {
  return response_blocks.flatMap((block) =>
    block.type === 'tool_call' ? [{ ...block, llm_call: index, thread_id }] : [],
  )
}

/** Takes from `open` the request that an execution answers: by id, else by name and arguments, else by name. */
export function claimRequest(
  open: TracedRequest[],
  ran: { call_id: string | null; name: string; raw: string | null; thread_id: string | null },
): TracedRequest | undefined {
  const canonical = (raw: string): string => canonicalJson(parseArguments(raw) ?? raw)
  let found = ran.call_id === null ? undefined : open.findLast((one) => one.call_id === ran.call_id)
  if (!found) {
    const named = open.filter(
      (one) => one.name === ran.name && one.thread_id === ran.thread_id && (!one.call_id || !ran.call_id),
    )
    // A request left over from an earlier reply was refused, or never ran.
    const latest = named.filter((one) => one.llm_call === named.at(-1)?.llm_call)
    const wanted = named.length > 1 && ran.raw !== null && canonical(ran.raw)
    const isSame = (one: TracedRequest): boolean => canonical(one.arguments_raw) === wanted
    found = (wanted && (latest.find(isSame) ?? named.findLast(isSame))) || latest[0]
  }
  if (found) open.splice(open.indexOf(found), 1)
  return found
}

/** The call for a request that nothing in the trace ran. */
export function unansweredCall({ call_id, name, arguments_raw, llm_call, thread_id }: TracedRequest): ToolCall {
  return blankToolCall({ call_id, name, ...argumentsFrom(arguments_raw), llm_call, thread_id })
}

/** `calls` with `others`, which have no time, put in by the order of the replies that asked for them. */
export function interleaved(calls: readonly ToolCall[], others: readonly ToolCall[]): ToolCall[] {
  let next = 0
  const merged = calls.flatMap((call) => {
    const from = next
    while ((others[next]?.llm_call ?? Number.POSITIVE_INFINITY) <= (call.llm_call ?? -1)) next++
    return [...others.slice(from, next), call]
  })
  return [...merged, ...others.slice(next)]
}

/** The calls, with each reply's own in the order in which it asked for them. Tools that run at once start in any order. */
export function inOrderAsked(calls: readonly ToolCall[], llmCalls: readonly LlmCall[]): ToolCall[] {
  const byReply = new Map<number | null, ToolCall[]>()
  for (const call of calls) byReply.get(call.llm_call)?.push(call) ?? byReply.set(call.llm_call, [call])
  for (const [index, own] of byReply) {
    const asked = llmCalls[index ?? -1]?.response_blocks ?? []
    const placeOf = ({ call_id }: ToolCall): number =>
      asked.findIndex((one) => one.type === 'tool_call' && call_id !== null && one.call_id === call_id)
    if (own.every((call) => placeOf(call) !== -1)) own.sort((a, b) => placeOf(a) - placeOf(b))
  }
  return calls.map((call) => byReply.get(call.llm_call)?.shift() ?? call)
}
