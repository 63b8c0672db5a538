// Answers a model call with the reply that the same request got before.

import type { AnswerSource, ModelQuestion } from '../attempt/answer.js'
import type { Scope } from '../attempt/scope.js'
import { CommittedRecordings } from './committed-recordings.js'
import { movedReply } from './moved-reply.js'
import { firstDifference, requestText } from './request-view.js'
import { Recordings } from './stored-recordings.js'

function explainMiss({ attempt, list, index }: ModelQuestion, text: string, isRepeat: boolean): string {
  const recordings = attempt.part(Recordings)
  const newest = recordings.newestCalls(list)
  const recorded = newest[index] ?? newest.at(-1)
  const before = recorded && requestText(recorded, attempt.plan.answers.recordings.ignore)
  let why = 'Nothing is recorded for this case, trial and attempt, and errors are not replayed.'
  if (recordings.problem) why = recordings.problem
  else if (before === text && recorded?.error)
    why = `The recorded call failed (${recorded.error}), and errors are not replayed.`
  else if (before === text && recorded?.undecoded)
    why = 'The recorded reply could not be decoded in full, and such replies are not replayed.'
  else if (before === text || isRepeat) why = 'The same request was recorded fewer times than it was sent now.'
  else if (before) why = `The request first differs from the recorded one at ${firstDifference(before, text)}`
  return (
    `Replay has no answer for ${list.replace('llm', 'model').replace('_calls', '')} call ${index + 1} of ${attempt.draft.case_id}. ${why}\n` +
    `Record it with ${attempt.plan.answers.recordings.committed ? 'vitest -u' : 'RUNRECORD_MODE=auto'}, or name a part that varies in evals({ replay: { ignore } }).`
  )
}

/** The attempt's recordings as a source. If they are `required`, a miss is refused with what differs. */
export function recordingSource({ required }: { required: boolean }): AnswerSource {
  return (question) => {
    const { attempt, entry } = question
    // A retry of a call that went out is the same call, not a repeat.
    if (entry.retries > 0 && !required) return undefined
    const { problem } = attempt.part(CommittedRecordings)
    if (problem) return { from: 'refusal', reason: problem }
    const recordings = attempt.part(Recordings)
    const text = requestText(entry, attempt.plan.answers.recordings.ignore)
    const { found, isRepeat } = recordings.next(entry, text)
    if (recordings.problem) attempt.warn(recordings.problem)
    if (found) return { from: 'recording', ...movedReply(found, entry) }
    return required ? { from: 'refusal', reason: explainMiss(question, text, isRepeat) } : undefined
  }
}

/** Whether a request to this path must go to the user's own service, which a recording must not stand in for. */
export function isOwnService({ attempt, actor }: Scope, path: string): boolean {
  const isReplayed = attempt.plan.answers.models[actor.kind].some(({ kind }) => kind === 'recording')
  return isReplayed && attempt.part(Recordings).ownServices().includes(path)
}
