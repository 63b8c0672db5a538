import type { Block } from '../record/schema.js'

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

/** A request, taken apart. `requested_model`, `system`, `tools`, `messages` and `settings` together lose nothing. */
export interface DecodedRequest {
  requested_model: string | null
  /** As sent; null if there is none. Where the protocol keeps it among the messages, it stays there too. */
  system: unknown
  /** As sent; null if there are none. */
  tools: unknown
  /** As sent. A bare string input becomes one user message. */
  messages: unknown[]
  /** Every other top-level field, as sent. */
  settings: Record<string, unknown>
  temperature: number | null
  max_tokens: number | null
  seed: number | null
  streamed: boolean
  /** The id of the reply whose history the provider's server puts before `messages`. */
  continues: string | null
  /** Present only if part of the request could not be kept. */
  warnings?: string[]
}

/** A reply, as far as it came. */
export interface DecodedReply {
  response_id: string | null
  model: string | null
  blocks: Block[]
  /** The text blocks, joined. */
  text: string
  stop_reason: string | null
  input_tokens: number | null
  output_tokens: number | null
  cache_read_input_tokens: number | null
  cache_write_input_tokens: number | null
  /** An HTTP error, or an error event inside a 200 reply. */
  error: string | null
  /** Whether the protocol's own ending arrived, which an error is too. False means that the reply was cut off. */
  finished: boolean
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

/** A provider's wire format. Every function is pure, and none throws on bad input. */
export interface Protocol {
  name: string
  /** Whether a POST to this path may be a model call. It is asked before the body is parsed. */
  matchesPath(pathname: string): boolean
  /** Undefined if the parsed body lacks this protocol's shape. */
  decodeRequest(url: URL, body: Record<string, unknown>): DecodedRequest | undefined
  /** Decodes a whole or cut-off body, streamed or not. The content type is only a hint. */
  decodeReply(reply: { status: number; contentType: string | null; body: Uint8Array }): DecodedReply
  /** The tool results in `messages` from index `from` on, in order. */
  sentResults(messages: readonly unknown[], from: number): SentResult[]
}
