// An answer that no handler gave, in the form in which the handler's caller expects one.
import { types } from 'node:util'
import { playBack } from '../answers/tool-values.js'
import { messageOf } from '../record/storable.js'
import type { ToolRecording } from '../store/tool-recordings.js'

/** How a handler answers. Without any of these, its caller takes a value, a promise or a thrown error alike. */
export interface AnswerForm {
  returns?: 'promise' | 'stream'
  /** The result that tells the model of an error, where throwing one would end the agent. */
  asError?: (message: string) => unknown
  /** Where a server or an adapter stands before the real handler: what that makes of the handler's value. */
  asResult?: (value: unknown) => unknown
}

const isStream = (value: unknown): value is AsyncIterable<unknown> =>
  typeof value === 'object' && value !== null && Symbol.asyncIterator in value

async function* streamOf(give: () => unknown): AsyncGenerator {
  const value = await give()
  if (isStream(value)) return yield* value
  yield value
}

function inForm(give: () => unknown, { returns }: AnswerForm): unknown {
  if (returns === 'stream') return streamOf(give)
  return returns === 'promise' ? (async () => give())() : give()
}

/** Throws or rejects, as the handler would. */
export function failure(error: Error, form: AnswerForm): unknown {
  return inForm(() => {
    throw error
  }, form)
}

/** A tool error for the model. `onResult` hears of one that travels as a result. */
export function denial(message: string, form: AnswerForm, onResult: (message: string) => void): unknown {
  const { asError } = form
  if (!asError) return failure(new Error(message), form)
  onResult(message)
  return inForm(() => asError(message), form)
}

/** What `give` gives or throws, as if the real handler had. `isReal` says that it came from there after all. */
export function standIn(give: () => unknown, form: AnswerForm, isReal = (): boolean => false): unknown {
  const { asResult, asError } = form
  if (!asResult || !asError) return inForm(give, form)
  return (async () => give())().then(
    (value) => (isReal() ? value : asResult(value)),
    (error) => (isReal() ? Promise.reject(error) : asError(messageOf(error))),
  )
}

/** A recorded answer. One from a transcript does not show the form that it had. */
export function replayed(recording: ToolRecording, form: AnswerForm): unknown {
  const give = (): unknown => playBack(recording)
  if (recording.as_sent) return standIn(give, form)
  return form.returns === 'promise' ? inForm(give, form) : give()
}

/** The form of a function's answer, as far as its kind shows it. */
export function formOf(handler: unknown): AnswerForm {
  if (!types.isAsyncFunction(handler)) return {}
  return { returns: types.isGeneratorFunction(handler) ? 'stream' : 'promise' }
}
