import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { HOSTED_TOOL_FEE, LOCAL_MODEL, setStatedCost, setTerm, setUnit } from '../billing.js'
import { errorText, type ReplyReader, warn } from '../body/decode.js'
import { rawAt, rawElements } from '../body/json.js'
import { asCount, asFields, asList, asString, asWord, type Fields } from '../fields.js'
import type { DecodedReply } from '../protocol.js'
import { addOtherChoice, appendText, setTokens } from '../reply-parts.js'
import { type Fragment, toolCallJoiner } from './tool-calls.js'

/** One of the answers that a request with `n` gets. */
interface Choice {
  blocks: Block[]
  join(fragment: Fragment): void
  sawDelta: boolean
  stopReason: string | null
}

/** Reads a Chat Completions reply, or one of the older Completions. */
export function readChatReply(reply: DecodedReply): ReplyReader {
  const choices = new Map<unknown, Choice>()
  let sawChoices = false
  let sawDone = false

  function readChoice(fields: Fields, json: string, position: number): boolean {
    const index = fields.index || 0
    let choice = choices.get(index)
    if (!choice) {
      const blocks = index === 0 ? reply.blocks : []
      choice = { blocks, join: toolCallJoiner(blocks), sawDelta: false, stopReason: null }
      choices.set(index, choice)
    }
    // Bedrock's makers say `stop_reason`.
    choice.stopReason = asWord(fields.finish_reason ?? fields.stop_reason) ?? choice.stopReason
    if (index === 0) reply.stop_reason = choice.stopReason
    if (fields.finish_reason === 'error')
      reply.error ??= errorText(fields.error ?? 'The provider ended the reply with an error.')

    // Perplexity repeats the whole message beside and after its deltas.
    choice.sawDelta ||= isObject(fields.delta)
    const key = choice.sawDelta ? 'delta' : 'message'
    const message = asFields(fields[key] ?? { content: fields.text })
    const hasContent = readContent(choice.blocks, message)
    const calls = readCalls(message, json, ['choices', position, key])
    for (const call of calls) {
      if (choice.sawDelta) choice.join(call)
      else choice.blocks.push({ type: 'tool_call', call_id: call.id, name: call.name, arguments_raw: call.text })
    }
    if (asList(message.annotations).some((note) => asFields(note).type === 'url_citation')) {
      setUnit(reply.billing, 'web_searches', 1)
    }
    if (message.executed_tools) reply.billing.unlisted = HOSTED_TOOL_FEE
    return hasContent || calls.length > 0
  }

  function read(chunk: Fields, json: string): boolean {
    reply.response_id ??= asWord(chunk.id)
    reply.model = asWord(chunk.model) ?? reply.model
    const usage = chunk.usage ?? asFields(chunk.x_groq).usage
    if (usage) readUsage(reply, asFields(usage))
    setTerm(reply.billing, 'service_tier', chunk.service_tier)
    // OpenAI's search models bill a search for each call, also where they cite nothing.
    if (/^gpt-.*-search-(?:preview|api)/.test(reply.model ?? '')) setUnit(reply.billing, 'web_searches', 1)
    // Ollama signs its replies, and llama.cpp adds its timings.
    if (chunk.system_fingerprint === 'fp_ollama' || chunk.timings) reply.billing.unlisted = LOCAL_MODEL
    const groqError = asFields(chunk.x_groq).error
    if (groqError) reply.error ??= errorText(groqError)
    sawChoices ||= Array.isArray(chunk.choices)
    const withContent = asList(chunk.choices).filter((choice, position) => readChoice(asFields(choice), json, position))
    reply.finished =
      sawDone || (reply.stop_reason !== null && [...choices.values()].every(({ stopReason }) => stopReason !== null))
    return withContent.length > 0
  }

  return {
    body(completion, json) {
      if (!Array.isArray(completion.choices)) return false
      // A message that is whole wins over the empty delta that some servers put beside it.
      const whole = completion.choices.map((choice, index) => ({ index, ...asFields(choice), delta: undefined }))
      read({ ...completion, choices: whole }, json)
      reply.finished = true
      return true
    },
    event: read,
    done() {
      sawDone = true
      reply.finished = true
      if (!sawChoices && reply.error === null) warn(reply, 'The stream ended without any chunk of a chat completion.')
    },
    end() {
      if (reply.finished && sawChoices && choices.size === 0) reply.error ??= 'The reply has no choices.'
      for (const [index, { blocks }] of choices) if (index !== 0) addOtherChoice(reply, index, blocks)
    },
  }
}

function readUsage(reply: DecodedReply, usage: Fields): void {
  const details = asFields(usage.prompt_tokens_details)
  const prompt = asCount(usage.prompt_tokens)
  const completion = asCount(usage.completion_tokens)
  const total = asCount(usage.total_tokens)
  setTokens(reply, {
    input: prompt,
    // Gemini and xAI count reasoning in the total only.
    output: prompt !== null && total !== null ? Math.max(completion ?? 0, total - prompt) : completion,
    cacheRead:
      details.cached_tokens ||
      usage.prompt_cache_hit_tokens ||
      usage.num_cached_tokens ||
      usage.cached_tokens ||
      usage.cache_read_input_tokens,
    cacheWrite: details.cache_write_tokens || usage.cache_creation_input_tokens,
    inputIncludesCache: true,
  })
  setStatedCost(reply.billing, usage)
  setTerm(reply.billing, 'service_tier', usage.service_tier)
  setUnit(reply.billing, 'input_audio_tokens', details.audio_tokens)
  setUnit(reply.billing, 'output_audio_tokens', asFields(usage.completion_tokens_details).audio_tokens)
  setUnit(reply.billing, 'output_image_tokens', asFields(usage.completion_tokens_details).image_tokens)
  // LiteLLM passes on Anthropic's two kinds of cache write.
  setUnit(
    reply.billing,
    'cache_write_1h_tokens',
    asFields(details.cache_creation_token_details).ephemeral_1h_input_tokens,
  )
}

/** Adds everything but client tool calls, and returns whether there was anything. */
function readContent(blocks: Block[], message: Fields): boolean {
  const before = blocks.length
  const details = asList(message.reasoning_details).map(asFields)
  // OpenRouter sends the same reasoning both as text and in its details.
  const reasoning =
    message.reasoning_content ||
    message.reasoning ||
    details.map((detail) => asString(detail.text ?? detail.summary)).join('')
  let hasText = appendText(blocks, 'reasoning', reasoning)
  for (const raw of details) if (raw.data) blocks.push({ type: 'reasoning', text: null, raw })
  for (const raw of asList(message.executed_tools)) {
    blocks.push({ type: 'server_tool', name: asWord(asFields(raw).name ?? asFields(raw).type), raw })
  }
  if (appendText(blocks, 'text', message.content)) hasText = true
  for (const part of asList(message.content)) if (readPart(blocks, asFields(part))) hasText = true
  if (appendText(blocks, 'refusal', message.refusal)) hasText = true
  for (const key of ['annotations', 'images']) {
    if (asList(message[key]).length > 0) blocks.push({ type: 'other', raw: { [key]: message[key] } })
  }
  const audio = asFields(message.audio)
  if (audio.data || audio.transcript) blocks.push({ type: 'other', raw: { audio } })
  return hasText || blocks.length > before
}

/** Mistral's content can be a list of parts, with reasoning as a list inside that. */
function readPart(blocks: Block[], part: Fields): boolean {
  if (part.type === 'text') return appendText(blocks, 'text', part.text)
  if (part.type === 'refusal') return appendText(blocks, 'refusal', part.refusal)
  if (part.type === 'thinking') {
    const pieces = asList(part.thinking).map((piece) => asString(asFields(piece).text))
    return appendText(blocks, 'reasoning', asString(part.thinking) || pieces.join(''))
  }
  blocks.push({ type: 'other', raw: part })
  return true
}

function readCalls(message: Fields, json: string, path: (string | number)[]): Fragment[] {
  if (!message.tool_calls && !message.function_call) return []
  const raw = rawElements(json, [...path, 'tool_calls'])
  const calls = asList(message.tool_calls).map((entry, position): Fragment => {
    const call = asFields(entry)
    const fn = asFields(call.function)
    const custom = asFields(call.custom)
    // Snowflake sends an empty `custom` beside `function`.
    const text = argumentsText(fn.arguments, () => raw(position, 'function', 'arguments')) || asString(custom.input)
    return { index: call.index ?? undefined, id: asWord(call.id), name: asString(fn.name || custom.name), text }
  })
  const legacy = asFields(message.function_call)
  if (calls.length > 0 || !(legacy.name || legacy.arguments)) return calls
  const text = argumentsText(legacy.arguments, () => rawAt(json, [...path, 'function_call', 'arguments']))
  return [{ index: undefined, id: null, name: asString(legacy.name), text }]
}

/** Arguments should be a string of JSON, but some servers send the object itself. */
function argumentsText(value: unknown, slice: () => string): string {
  return typeof value === 'string' || value === undefined || value === null ? asString(value) : slice()
}
