import type { Block, LlmCall } from '../record/schema.js'

/** A request's headers, with their names in lower case. It can be read more than once. */
export type HeaderList = Iterable<[string, string]>

/** An HTTP request as a transport sees it. */
export interface WireRequest {
  /** In upper case. */
  method: string
  url: URL
  headers: HeaderList
  /** Whole and not compressed; empty if there is none. */
  body: string | Uint8Array
}

/** What a request says of where it goes, beside its URL and body. */
export interface Destination {
  header(name: string): string | undefined
  /** The host is a provider's, or the headers are those of a provider's SDK. */
  isProvider: boolean
}

/** Tokens that were billed apart from a call's own counts, such as those of a compaction. */
export interface ExtraUsage {
  /** Null for the call's own model. */
  model: string | null
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
  units?: Record<string, number>
}

/** What bears on a call's price, beside its model and its four token counts. Most calls have none of it. */
export interface Billing {
  /** What the provider says that it charged, in US dollars. */
  statedUsd?: number
  /** Counts that can have a price of their own, under the price library's names, such as `input_audio_tokens`. */
  units?: Record<string, number>
  /** Terms that are not the standard ones, under the price library's names, such as `service_tier`. */
  terms?: Record<string, string>
  extra?: ExtraUsage[]
  /** Why no list price fits the call. */
  unlisted?: string
  /** The reply broke off after its counts were last stated, so they are too low. */
  countsAreStale?: boolean
}

/** A request, taken apart. `requested_model`, `system`, `tools`, `messages` and `settings` together lose nothing. */
export interface DecodedRequest extends Pick<LlmCall, 'requested_model' | 'temperature' | 'max_tokens' | 'seed'> {
  /** As sent; null if there is none. Where the protocol keeps it among the messages, it stays there too. */
  system: unknown
  /** As sent; null if there are none. */
  tools: unknown
  /** As sent. A bare string input becomes one user message. */
  messages: unknown[]
  /** Every other top-level field, as sent. */
  settings: Record<string, unknown>
  streamed: boolean
  /** The id of the reply whose history the provider's server puts before `messages`. */
  continues: string | null
  /** The id of the conversation on the provider's server that holds the history, and gains this call. */
  conversation?: string | null
  billing?: Billing
  /** Present only if part of the request could not be kept. */
  warnings?: string[]
}

/** A call's counts of tokens. */
export type TokenField = 'input_tokens' | 'output_tokens' | 'cache_read_input_tokens' | 'cache_write_input_tokens'

/** A reply, as far as it came. */
export interface DecodedReply extends Pick<LlmCall, 'response_id' | 'model' | 'stop_reason' | TokenField> {
  blocks: Block[]
  /** The text blocks, joined. */
  text: string
  billing: Billing
  /** An HTTP error, or an error event inside a 200 reply. */
  error: string | null
  /** Whether the protocol's own ending arrived, which an error is too. False means that the reply was cut off. */
  finished: boolean
  /** The provider goes on with this reply in the background, and gives the rest to a later request. */
  pending: boolean
  /** How many bytes had arrived once the first content had; null if none did or the reply is not a stream. */
  first_content_at: number | null
  /** This reply as the messages that a server-side conversation gains. Empty for protocols without one. */
  history: unknown[]
  /** What could not be decoded. If there is any, the reply may hold more than `blocks` does. */
  warnings: string[]
}

/** A tool's result, as a request carries it back to the model. */
export interface SentResult {
  /** The index of the message that holds it. */
  message: number
  call_id: string | null
  name: string | null
  content: unknown
  is_error: boolean
}

/** A reply as it came. */
export interface WireReply {
  status: number
  contentType: string | null
  body: Uint8Array
}

/** A provider's wire format. Every function is pure, and none throws on bad input. */
export interface Protocol {
  name: string
  /** Its calls are no steps of the agent, and their replies have no ending but that of the body. */
  auxiliary?: true
  /** Its calls may hide what a model said, which makes each a gap. */
  opaque?: true
  /** Its replies continue a pending reply in this protocol. */
  resumes?: Protocol
  /** Decodes a whole or cut-off body, streamed or not. The content type is only a hint. */
  decodeReply(reply: WireReply): DecodedReply
  /** The tool results in `messages` from index `from` on, in order. */
  sentResults(messages: readonly unknown[], from: number): SentResult[]
}

/** The protocol of a model call, which is a POST of JSON. */
export interface ModelProtocol extends Protocol {
  /** The paths of its calls, on any host. */
  path: RegExp
  /** Undefined if the parsed body lacks this protocol's shape. */
  decodeRequest(url: URL, body: Record<string, unknown>, to: Destination): DecodedRequest | undefined
}
