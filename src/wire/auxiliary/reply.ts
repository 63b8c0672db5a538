import { setGatewayCost } from '../ai-gateway/reply.js'
import { setModalities, setStatedCost, setUnit } from '../billing.js'
import { blankReply, replyDecoder } from '../body/decode.js'
import { parsePruned } from '../body/json.js'
import { asCount, asFields, asList, asWord, type Fields } from '../fields.js'
import type { DecodedReply, WireReply } from '../protocol.js'
import { setTokens } from '../reply-parts.js'

const decodeError = replyDecoder(() => ({ body: () => false, event: () => false }))

/** Reads what an auxiliary call used. The rest of its reply, which may be audio or a file, stays bytes. */
export function decodeAuxiliaryReply(kind: string, sent: WireReply): DecodedReply {
  if (sent.status >= 300) return decodeError(sent)
  const reply = blankReply()
  // Any usage that these state is that of some other call.
  if (['files', 'batches', 'token-count', 'background-result', 'other'].includes(kind)) return reply
  const value = lastValue(Buffer.from(sent.body.buffer, sent.body.byteOffset, sent.body.byteLength))
  reply.response_id = asWord(value.id)
  reply.model = asWord(value.model)
  readUsage(reply, value, kind)
  reply.finished = reply.input_tokens !== null
  return reply
}

/** The body's JSON. In a stream the last event has the usage. */
function lastValue(bytes: Buffer): Fields {
  if (/^\s*\{/.test(bytes.toString('latin1', 0, 16))) return asFields(parsePruned(bytes.toString()))
  const start = /^(?:data|event):/.test(bytes.toString('latin1', 0, 6)) ? bytes.lastIndexOf('data: {') : -1
  return start === -1 ? {} : asFields(parsePruned(bytes.toString('utf8', start + 6).split('\n')[0] ?? ''))
}

function readUsage(reply: DecodedReply, value: Fields, kind: string): void {
  const { billing } = reply
  const usage = asFields(value.usage ?? asFields(value.meta).billed_units ?? value.usageMetadata)
  const vertex = asList(value.predictions).map(
    (one) => asFields(asFields(asFields(one).embeddings).statistics).token_count,
  )
  const input = asCount(
    usage.input_tokens ??
      usage.prompt_tokens ??
      usage.total_tokens ??
      usage.inputTokens ??
      usage.tokens ??
      usage.promptTokenCount ??
      value.inputTextTokenCount ??
      value.prompt_eval_count ??
      (vertex.length > 0 ? vertex.reduce((total: number, count) => total + Number(count), 0) : null),
  )
  const output = usage.output_tokens ?? usage.completion_tokens ?? usage.outputTokens ?? 0
  if (input !== null) setTokens(reply, { input, output })
  setStatedCost(billing, usage)
  setGatewayCost(billing, value.providerMetadata)
  setModalities(billing, {
    input: usage.promptTokenDetails ?? usage.promptTokensDetails,
    cached: [],
    tools: [],
    output: [],
  })
  const details = asFields(usage.input_tokens_details ?? usage.input_token_details)
  setUnit(billing, 'input_audio_tokens', details.audio_tokens)
  setUnit(billing, 'input_image_tokens', details.image_tokens)
  if (kind === 'images')
    setUnit(billing, 'output_image_tokens', asFields(usage.output_tokens_details).image_tokens ?? output)
  if (kind === 'ocr') setUnit(billing, 'input_document_pages', asFields(value.usage_info).pages_processed)
  if (kind !== 'transcription') return
  for (const unit of ['audio_seconds', 'input_audio_seconds']) {
    setUnit(billing, unit, usage.seconds ?? usage.prompt_audio_seconds ?? value.duration)
  }
}
