import type { CallList } from '../record/call-lists.js'
import type { LlmCall } from '../record/schema.js'
import type { StoredReply } from '../store/replies.js'
import type { ToolRecording } from '../store/tool-recordings.js'
import type { Attempt } from './attempt.js'

/** A model call that wants an answer: its entry, and where that stands in the attempt's record. */
export interface ModelQuestion {
  attempt: Attempt
  list: CallList
  index: number
  entry: LlmCall
}

/** A stored reply, with the call as it was first recorded. */
export interface RecordedReply {
  call: LlmCall
  reply: StoredReply
}

/** What happens to a call: it goes out, it gets a stored reply, or it is refused. */
export type Answer<Stored = RecordedReply> =
  { from: 'live' } | ({ from: 'recording' } & Stored) | { from: 'refusal'; reason: string }

/** A place that answers come from. It gives undefined to leave the question to the next one. */
export type AnswerSource<Question = ModelQuestion, Stored = RecordedReply> = (
  question: Question,
) => Answer<Stored> | undefined

/** A tool call that wants an answer. */
export interface ToolQuestion {
  attempt: Attempt
  /** Its name and arguments, as they are stored. */
  call: Pick<ToolRecording, 'name' | 'arguments' | 'more_arguments' | 'by_test'>
  callId: string | null
  /** The arguments themselves. */
  given: readonly unknown[]
  /** Whether the tool's own mock is making the call. */
  inMock: boolean
}

/** A tool call can also be denied, or answered by the test, which may yet leave it to the next source with `otherwise`. */
export type ToolAnswer =
  | Answer<{ recording: ToolRecording }>
  | { from: 'denial' }
  | { from: 'mock'; answer(otherwise: () => unknown): unknown }

/** A place that tools' answers come from. It gives undefined to leave the question to the next one. */
export type ToolSource = (question: ToolQuestion) => ToolAnswer | undefined
