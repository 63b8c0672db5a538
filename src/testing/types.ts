/** A request, with its conversation read the same way in every protocol. */
export interface ScriptedRequest {
  /** Picked by path. Null for any other path, which only a `raw` reply can answer. */
  protocol:
    | 'anthropic-messages'
    | 'openai-chat'
    | 'openai-responses'
    | 'gemini'
    | 'bedrock-converse'
    | 'ollama-chat'
    | null
  /** The path with its query. */
  path: string
  /** Names are in lower case. */
  headers: Record<string, string>
  /** The parsed body, as sent. */
  // biome-ignore lint/suspicious/noExplicitAny: scripts reach into six providers' request shapes
  body: Record<string, any>
  model: string
  streamed: boolean
  /** How many assistant turns the history holds, server-side history included. */
  turn: number
  /** The system prompt's text, or ''. */
  system: string
  /** The first user text, or ''. */
  input: string
  /** The latest user text, or ''. Tool results do not count. */
  lastUser: string
  /** The text of every tool result in the history, in order. */
  toolResults: string[]
  /** Order of arrival, from 0. */
  index: number
  /** Turns true when the client goes away before the reply has ended. */
  aborted: boolean
}

/** A tool call for the model to make. */
export interface ScriptedToolCall {
  name: string
  /** A string is sent byte for byte; an object is sent as JSON. */
  arguments: string | object
  id?: string
}

/** Token counts. `input` leaves out cached tokens, whichever way the protocol counts them. */
export interface ScriptedUsage {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
}

/** How any reply is sent. */
export interface Delivery {
  status?: number
  headers?: Record<string, string>
  /** The wait before the headers. */
  delayMs?: number
  /** The wait between chunks. Without it a stream is written in one go. */
  chunkDelayMs?: number
  /** Drops the connection after the content, before the protocol's ending. */
  cutOff?: boolean
  /** Sends the content and never ends the reply. */
  hang?: boolean
}

/** A reply that is written in the protocol of the request. */
export interface StructuredReply extends Delivery {
  text?: string
  reasoning?: string
  toolCalls?: readonly ScriptedToolCall[]
  /** The model to report as served. Default: the one requested. */
  model?: string
  /** The provider's own word. Default: its word for a tool call or a finished turn. */
  stopReason?: string
  /** Counts left out are 0, and null sends none. Default: an estimate from the text. */
  usage?: Partial<ScriptedUsage> | null
  /** The message of an HTTP error in the provider's shape. `status` defaults to 500. */
  error?: string
  /** An error event inside a 200 stream, after the content. An unstreamed request gets a 500. */
  streamError?: string | boolean
}

/** A reply of exact bytes. */
export interface RawReply extends Delivery {
  /** An array is sent chunk by chunk. */
  raw: string | Uint8Array | readonly (string | Uint8Array)[]
  /** Default: what the protocol uses for this request. */
  contentType?: string
}

/** What the model does in one turn. A string is its text. */
export type ScriptedReply = string | StructuredReply | RawReply

/** Replies indexed by the conversation's turn, or a function that picks one. */
export type Script = readonly ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>)

/** Options of `scriptedProvider`. */
export interface ScriptedProviderOptions {
  /** Default: any free port. */
  port?: number
  /** False leaves `requests` empty, for benchmarks. */
  keepRequests?: boolean
  /** True keeps the process running until `close()`. */
  keepAlive?: boolean
}

/** A running scripted provider. */
export interface ScriptedProvider extends AsyncDisposable {
  /** `http://127.0.0.1:<port>`, with no path. */
  url: string
  /** The requests so far, in order of arrival. */
  requests: ScriptedRequest[]
  /** Base URLs and dummy keys, under the names that the SDKs read. */
  env: Record<string, string>
  /** Stops the server and drops open connections. */
  close(): Promise<void>
}
