import { UserError } from '../../errors/user-error.js'
import { isObject, rawMembers, rawSlice } from '../../json/raw.js'
import type { PriceOverrides } from '../../prices/price.js'
import type { LlmCall, RunRecord } from '../../record/schema.js'
import { oneLine } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { readMessages } from '../../wire/messages.js'
import { priced } from '../cost.js'
import { bareWord, id, num, objects, str, tokensWithin } from '../fields.js'
import type { TraceEvent, TraceFormat, TraceReader } from '../format.js'
import { CALLS_IN_TEXT, incomplete } from '../gaps.js'
import { textOfContent } from '../history.js'
import { Conversation, type ToolOutcome } from './conversation.js'
import { isResponsesItem, messageBlocks } from './message-blocks.js'
import { gradingsOf } from './scores.js'

const NAME = 'chat-messages'
const USUAL_KEYS = ['messages', 'traj', 'trajectory', 'conversation', 'conversations', 'history']
/** Where a log keeps the reply, beside the request's messages. */
const REPLY_KEYS = ['response', 'completion', 'output']
const ROLES: unknown[] = ['system', 'developer', 'user', 'assistant', 'tool', 'function']
/** The keys under which a message of these two shapes speaks of tools. */
const TOOL_KEYS = /^(?:tool_calls|function_call|tool_call_ids?|tools|tool_choice)$/

/** Whether a value is a list of messages. Harnesses add roles of their own, so one usual role is enough. */
export const isMessageList = (value: unknown): value is unknown[] =>
  Array.isArray(value) && value.some((one) => isObject(one) && ROLES.includes(one.role))

function listKey(event: Fields): string | undefined {
  const keys = Object.keys(event).filter((key) => isMessageList(event[key]))
  const asked = keys.length > 1 ? keys.filter((key) => !REPLY_KEYS.includes(key)) : keys
  return asked.length === 1 ? asked[0] : USUAL_KEYS.find((key) => keys.includes(key))
}

/** What shows that a message has another shape, in which tool calls would be missed. */
function strangeness(message: unknown): string | undefined {
  if (!isObject(message)) return 'is not an object'
  if (isResponsesItem(message)) return undefined
  if (typeof message.role !== 'string') return 'has no role'
  if (message.object === 'thread.message') return "is of OpenAI's Assistants API, which keeps tool calls apart"
  if ('parts' in message) return 'has "parts", as Gemini and the AI SDK write them'
  if (
    /^(?:model|ai|agent|bot|gpt|human)$|tool.?(?:call|use)|function.?call/i.test(message.role) ||
    (!ROLES.includes(message.role) && ROLES.includes(bareWord(message.role)))
  )
    return `has the role "${oneLine(message.role)}"`
  if (
    !['assistant', 'tool', 'function'].includes(message.role) &&
    messageBlocks(message).some(({ type }) => type === 'tool_call')
  )
    return `has the role "${oneLine(message.role)}" and tool calls`
  if (!['content', 'tool_calls', 'function_call', 'refusal', 'audio'].some((key) => key in message))
    return 'has no content'
  if (message.role !== 'assistant') return undefined
  if (message.tool_calls && !Array.isArray(message.tool_calls)) return 'has "tool_calls" that are not a list'
  const isFilled = (value: unknown): boolean => typeof value === 'object' && Object.keys(value ?? {}).length > 0
  const key = Object.keys(message).find(
    (name) => /tool|function/i.test(name) && !TOOL_KEYS.test(name) && isFilled(message[name]),
  )
  if (key) return `has "${oneLine(key)}"`
  const part = objects([message.content].flat()).find(
    ({ type, text }) =>
      type !== 'tool_use' && (typeof type === 'string' ? /^tool|call$/i.test(type) : typeof text !== 'string'),
  )
  if (part) return `has content of the type "${oneLine(str(part.type) ?? Object.keys(part).join())}"`
  const isNameless = messageBlocks(message).some((block) => block.type === 'tool_call' && block.name === 'unknown')
  return isNameless ? 'has a tool call with no name' : undefined
}

function check(messages: readonly unknown[]): void {
  for (const [at, message] of messages.entries()) {
    const problem = strangeness(message)
    if (problem)
      throw new UserError(`message ${at + 1} ${problem}. Chat messages are read in OpenAI's and Anthropic's shapes.`)
  }
}

function resultsIn(message: Fields): ToolOutcome[] {
  if (message.role === 'tool' || message.role === 'function') {
    const callId = id(message.tool_call_id ?? asList(message.tool_call_ids)[0])
    return [{ callId, name: str(message.name ?? message.tool_name), content: message.content }]
  }
  if (str(message.type)?.endsWith('_call_output')) return [{ callId: id(message.call_id), content: message.output }]
  if (message.type === 'tool_search_output' && message.execution !== 'server')
    return [{ callId: id(message.call_id), content: message.tools }]
  return objects(message.content)
    .filter((block) => block.type === 'tool_result')
    .map(({ tool_use_id, content, is_error }) => ({
      callId: id(tool_use_id),
      content,
      error: is_error === true ? textOfContent(content) || 'The tool failed.' : null,
    }))
}

/** A message keeps its usage where a whole response was saved. Only OpenAI counts cached tokens in the input. */
function tokensOf(usage: Fields): ReturnType<typeof tokensWithin> {
  const cached = asFields(usage.prompt_tokens_details ?? usage.input_tokens_details).cached_tokens
  const tokens = tokensWithin(
    num(usage.prompt_tokens ?? usage.input_tokens),
    num(usage.completion_tokens ?? usage.output_tokens),
    num(cached),
    null,
  )
  return {
    ...tokens,
    cache_read_input_tokens: num(cached ?? usage.cache_read_input_tokens),
    cache_write_input_tokens: 'prompt_tokens' in usage ? null : num(usage.cache_creation_input_tokens),
  }
}

/** The reply that a log keeps beside the request's messages. */
function replyBeside(row: Fields, listed: string): TraceEvent[] {
  const kept = REPLY_KEYS.flatMap((key) =>
    key !== listed && typeof row[key] === 'object' && row[key] ? [row[key]] : [],
  )
  const [found = row] = kept
  const response = isObject(found) ? found : row
  const reply = isObject(found) ? (asFields(asList(found.choices)[0]).message ?? found) : found
  const items = objects([found === row ? reply : (asFields(reply).output ?? reply)].flat())
  if (items[0]?.role !== 'assistant' && !isResponsesItem(items[0] ?? {})) return []
  check(items)
  // The usage is that of the whole response, so only its first item has it.
  const whole = { model: response.model, usage: response.usage }
  return items.map((item, at) => ({ event: at === 0 ? { ...whole, ...item } : item, line: '' }))
}

/** Whether the agent acted through the text of its replies, as SWE-agent does. */
const actsInText = (row: Fields, messages: readonly TraceEvent[]): boolean =>
  /^mini-swe-agent/.test(str(row.trajectory_format) ?? '') ||
  messages.some(({ event }) => event.role === 'assistant' && event.action)

function recordOf(row: Fields, messages: readonly TraceEvent[], isList: boolean, prices?: PriceOverrides): RunRecord {
  const talk = new Conversation(NAME)
  const history: Fields[] = []
  const system =
    row.system ??
    messages.find(({ event }) => event.role === 'system' || event.role === 'developer')?.event.content ??
    null
  let reply: { index: number; isItem: boolean } | undefined
  for (const { event: message, line } of messages) {
    const results = resultsIn(message)
    for (const result of results) talk.result(result)
    const isItem = isResponsesItem(message)
    if (message.role === 'assistant' || (isItem && results.length === 0)) {
      // The Responses API gives one reply as several items.
      const index =
        reply && (isItem || reply.isItem)
          ? reply.index
          : talk.reply({
              model: str(message.model ?? row.model),
              system,
              tools: row.tools ?? row.functions ?? null,
              request_messages: [...history],
              stop_reason: str(message.stop_reason),
              ...tokensOf(asFields(message.usage)),
            })
      talk.say(index, messageBlocks(message, line))
      talk.llmCalls[index] = priced(talk.llmCalls[index] as LlmCall, prices, {
        service_tier: message.service_tier,
        ...asFields(message.usage),
      })
      reply = { index, isItem }
    } else reply = undefined
    if (message.role === 'user') {
      const typed = readMessages([message]).filter(({ role }) => role === 'user')
      // Text beside tool results is the harness's, such as a reminder, and the agent is still at its turn.
      if (results.length === 0) talk.user(typed.map(({ text }) => text).join('\n'))
    }
    if (ROLES.includes(message.role) || isItem) history.push(message)
  }
  if (talk.toolCalls.length === 0 && actsInText(row, messages)) talk.gaps.push(incomplete(CALLS_IN_TEXT))
  const last = talk.llmCalls.length - 1
  const asked = talk.toolCalls.filter((call) => call.llm_call === last)
  // Nothing closes a file of one message a line, so there a tool's result is no ending.
  const isCut = last < 0 || asked.some((call) => !call.completed || !isList)
  return talk.record({
    status: isCut ? 'killed' : 'passed',
    evidence: ['model_calls', 'tool_calls'],
    trial: (num(row.trial) ?? 0) + 1,
    gradings: num(row.reward) === null ? [] : gradingsOf('reward', row.reward, {}),
  })
}

function reader(): TraceReader {
  const messages: TraceEvent[] = []
  let [row, isList]: [Fields, boolean] = [{}, false]
  return {
    push(value, line) {
      const event = asFields(value)
      const key = listKey(event)
      if (key === undefined) return void messages.push({ event, line })
      ;[row, isList] = [event, true]
      const sources = /\d{16}/.test(line) ? rawMembers(rawSlice(line, [key])?.text ?? '') : []
      for (const [at, message] of asList(event[key]).entries())
        messages.push({ event: asFields(message), line: sources[at]?.text ?? '' })
      if (messages.at(-1)?.event.role !== 'assistant') messages.push(...replyBeside(event, key))
    },
    record: (prices) => recordOf(row, messages, isList, prices),
    conversationId: () =>
      'trial' in row ? null : id(row.conversation_id ?? row.conversationId ?? row.session_id ?? row.thread_id),
  }
}

/** Messages in the shapes of OpenAI and Anthropic: a list, a list under a key, one list a line, or one message a line. */
export const chatMessages: TraceFormat = {
  name: NAME,
  recognises: (event) => event.type === undefined && (ROLES.includes(event.role) || listKey(event) !== undefined),
  begins: (event) => event.type === 'message' && ROLES.includes(event.role),
  split(event, line, traces) {
    const key = listKey(event)
    check(key === undefined ? [event] : asList(event[key]))
    if (key === undefined) return [{ traceId: null, event, line }]
    // A reply in another shape is refused here, where the error gets its place.
    replyBeside(event, key)
    const traceId = String(traces + 1)
    const caseName = id(event.task_id ?? event.id ?? event.conversation_id) ?? traceId
    return [{ traceId, caseName, event, line }]
  },
  reader,
}
