// Changes to a model call's request, made as it leaves. They cross processes, so they are plain data.

/** Keys and indexes that lead from a request's body to a value in it. */
export type BodyPath = (string | number)[]

/** Words of a line that became `added`, with the little text that stands before and after them. */
export interface WordChange {
  removed: string
  added: string
  lead: string
  trail: string
}

/** Replaces `count` lines of a text, from line `at`, with the lines `put`. Lines are counted from 0. */
export interface LineChange {
  at: number
  count: number
  put: string[]
  /** The words that `put` takes back, for a line whose other parts have changed since. */
  words: WordChange[]
}

/**
 * Changes a prompt or a message. Each text of a request is taken for the `sent` that it is most like, so an edit
 * without changes keeps a similar text, such as another agent's prompt, from being changed.
 */
export interface TextEdit {
  kind: 'text'
  sent: string
  changes: LineChange[]
}

/** The edits that can be kept to one agent of several. */
export type AgentEdit = {
  /** The first texts of that agent's requests, each the `sent` of a text edit. Without it, every request is meant. */
  only?: string[]
} & (
  | { kind: 'model'; to: string /** Without it, any model is replaced. */; from?: string }
  /** Changes a value that equals `from`. A side that is left out is absent from the body. */
  | { kind: 'field'; path: BodyPath; from?: unknown; to?: unknown }
  | { kind: 'add_message'; at: number; message: unknown }
  | { kind: 'add_tool'; name: string; list: BodyPath; at: number; entry: unknown }
  | { kind: 'remove_tool'; name: string }
  /** Sets and deletes fields of a tool's definition. */
  | { kind: 'change_tool'; name: string; set: Record<string, unknown>; unset: string[] }
)

/** Replaces what the model is told that a tool call gave. */
export interface ResultEdit {
  kind: 'tool_result'
  name: string
  /** The call's arguments as canonical JSON, and how many equal calls came before it. */
  call: string
  nth: number
  /** The fields of the message or part that holds the result, without those that name the call. */
  from: Record<string, unknown>
  to: Record<string, unknown>
}

/** One change to the requests of the agent under test. One that finds nothing to change does nothing. */
export type RequestEdit = TextEdit | AgentEdit | ResultEdit
