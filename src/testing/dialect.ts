import type { ReadMessage } from '../wire/messages.js'
import type { ScriptedRequest, ScriptedUsage } from './types.js'

/** Bytes to write. */
export type Chunk = string | Uint8Array

/** A scripted reply with every default filled in. */
export interface RenderedReply {
  /** Unique within the provider, and the tail of every id in the reply. */
  serial: string
  model: string
  text: string
  reasoning: string
  toolCalls: { id: string | undefined; name: string; arguments: string }[]
  stopReason: string | undefined
  usage: ScriptedUsage | null
}

/** What one request says. */
export interface Asked {
  model: unknown
  streamed: boolean
  /** A system prompt that holds for this request alone. */
  instructions?: string | null
  messages: ReadMessage[]
  /** The id of the reply that this request continues. */
  previous?: unknown
  /** Whether a later request may continue this one by id. */
  stored?: boolean
}

/** The server's side of one provider protocol. */
export interface Dialect {
  protocol: NonNullable<ScriptedRequest['protocol']>
  path: RegExp
  streamType: string
  read(body: Record<string, unknown>, path: string): Asked
  whole(answer: RenderedReply): unknown
  stream(answer: RenderedReply, request: ScriptedRequest): { content: Chunk[]; ending: Chunk[] }
  /** `sent` is the number of events that came before. */
  streamError(message: string, sent: number): Chunk
  error(status: number, message: string): { body: unknown; headers?: Record<string, string> }
}
