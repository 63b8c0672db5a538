// Bedrock's InvokeModel passes on each maker's own bodies. Anthropic's are read as Anthropic Messages.
import { invokeTerms } from '../billing.js'
import { type ReplyReader, replyDecoder, warn } from '../body/decode.js'
import { cohereChatV1 } from '../cohere/protocol.js'
import { readCohereV1Reply } from '../cohere/v1-reply.js'
import { asFields, asList, asNumber, asWord, type Fields } from '../fields.js'
import { openaiChat } from '../openai-chat/protocol.js'
import { readChatReply } from '../openai-chat/reply.js'
import type { DecodedReply, ModelProtocol } from '../protocol.js'
import { appendText, setTokens } from '../reply-parts.js'
import { pathPart, systemAmong, userMessage, usualSettings } from '../request-parts.js'
import { bedrockConverse } from './protocol.js'
import { readConverseReply } from './reply.js'

/** A model's id is an ARN or starts with its maker. That tells it from a web app's `/model/chat/invoke`. */
const PATH = /\/model\/(arn(?::|%3A).+|[a-z][a-z\d-]*\.[a-z][^/]+)\/invoke(?:-with-response-stream)?$/i
const NO_TEXT_MODEL = /embed|rerank|image|canvas|stab(?:le|ility)/

/** InvokeModel, for the text models of every maker but Anthropic. */
export const bedrockInvoke: ModelProtocol = {
  name: 'bedrock-invoke',
  path: PATH,

  decodeRequest(url, body, to) {
    const model = pathPart(url, PATH)
    const key = ['messages', 'prompt', 'inputText', 'message'].find((name) => name in body)
    if (key === undefined || NO_TEXT_MODEL.test(model ?? '')) return undefined
    const call = { requested_model: model, streamed: url.pathname.endsWith('-stream'), billing: invokeTerms(to) }
    const cohere = key === 'message' && cohereChatV1.decodeRequest(url, body, { ...to, isProvider: true })
    if (cohere) return { ...cohere, ...call }
    const { [key]: input, system, ...rest } = body
    const { tools = asFields(body.toolConfig).tools ?? null, ...settings } = rest
    const messages = Array.isArray(input) ? input : [userMessage(input)]
    const config = asFields(body.inferenceConfig ?? body.textGenerationConfig ?? body)
    return {
      ...usualSettings(body, config),
      ...call,
      system: system ?? systemAmong(messages),
      tools,
      messages,
      settings,
      max_tokens: asNumber(
        config.maxTokens ?? config.max_new_tokens ?? config.maxTokenCount ?? config.max_gen_len ?? config.max_tokens,
      ),
    }
  },

  decodeReply: replyDecoder(readInvokeReply),

  sentResults: (messages, from) => [
    ...bedrockConverse.sentResults(messages, from),
    ...openaiChat.sentResults(messages, from),
    ...cohereChatV1.sentResults(messages, from),
  ],
}

/** Chooses a reader by the shape of the first value. */
function readInvokeReply(reply: DecodedReply): ReplyReader {
  let reader: ReplyReader | undefined
  const readerFor = (value: Fields): ReplyReader => {
    if (value.choices) reader ??= readChatReply(reply)
    else if (value.output || value.messageStart) reader ??= readNovaReply(reply)
    else if ('chat_history' in value || 'event_type' in value || 'text' in value) reader ??= readCohereV1Reply(reply)
    reader ??= readPlainText(reply)
    return reader
  }
  return {
    body: (value, json) => readerFor(value).body(value, json),
    event(value, json, name) {
      const hasContent = readerFor(value).event(value, json, name)
      // Bedrock adds this to the last event of every maker.
      const metrics = value['amazon-bedrock-invocationMetrics']
      if (metrics) {
        reply.finished = true
        const { inputTokenCount: input, outputTokenCount: output, ...cache } = asFields(metrics)
        const cached = { cacheRead: cache.cacheReadInputTokenCount, cacheWrite: cache.cacheWriteInputTokenCount }
        setTokens(reply, { input, output, ...cached })
      }
      return hasContent
    },
    end: () => reader?.end?.(),
  }
}

/** Amazon Nova answers in the shape of Converse, with each event's name as its one key. */
function readNovaReply(reply: DecodedReply): ReplyReader {
  const converse = readConverseReply(reply)
  return {
    ...converse,
    event(value, json) {
      const [name = ''] = Object.keys(value)
      return converse.event(asFields(value[name]), json, name)
    },
  }
}

/** Llama, Mistral, Titan, Cohere's Command and Claude 2, which each have their own names for the same few things. */
function readPlainText(reply: DecodedReply): ReplyReader {
  function read(value: Fields): unknown {
    const first = asFields(asList(value.outputs ?? value.results ?? value.generations)[0] ?? value)
    const text = first.generation ?? first.text ?? first.outputText ?? first.completion
    reply.stop_reason = asWord(first.stop_reason ?? first.completionReason ?? first.finish_reason) ?? reply.stop_reason
    reply.finished = reply.stop_reason !== null
    setTokens(reply, {
      input: value.prompt_token_count ?? value.inputTextTokenCount ?? reply.input_tokens,
      output: value.generation_token_count ?? first.tokenCount ?? value.totalOutputTextTokenCount,
    })
    appendText(reply.blocks, 'text', text)
    return text
  }
  return {
    body(value) {
      const known = typeof read(value) === 'string'
      reply.finished = known
      return known
    },
    event(value) {
      const text = read(value)
      if (typeof text !== 'string' && !reply.finished && reply.error === null && reply.blocks.length === 0) {
        warn(reply, 'The stream has events of an unknown shape.')
      }
      return Boolean(text)
    },
  }
}
