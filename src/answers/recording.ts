// Whether a model call is answered from a recording, goes out, or is refused.

import type { Attempt } from '../attempt/attempt.js'
import { worker } from '../attempt/scope.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { LlmCall } from '../record/schema.js'
import { firstDifference, longestText, requestText } from './request-view.js'
import { type RecordedReply, Recordings } from './stored-recordings.js'

type ModelCall = { attempt: Attempt; list: 'llm_calls' | 'judge_calls'; index: number; entry: LlmCall }

interface Source {
  recordings: Recordings
  /** How often this attempt has sent each request. A repeat gets the next answer, never the same one. */
  asked: Map<string, number>
}
const sources = new WeakMap<Attempt, Source>()

function explainMiss(call: ModelCall, recordings: Recordings, text: string, nth: number, session: RunPlan): string {
  const newest = recordings.newestCalls(call.list)
  const recorded = newest[call.index] ?? newest.at(-1)
  const before = recorded && requestText(recorded, session.replayIgnore)
  let why = 'Nothing is recorded for this case, trial and attempt, and errors are not replayed.'
  if (recordings.problem) why = recordings.problem
  else if (before === text && recorded?.error)
    why = `The recorded call failed (${recorded.error}), and errors are not replayed.`
  else if (before === text && recorded?.undecoded)
    why = 'The recorded reply could not be decoded in full, and such replies are not replayed.'
  else if (before === text || nth > 0) why = 'The same request was recorded fewer times than it was sent now.'
  else if (before) why = `The request first differs from the recorded one at ${firstDifference(before, text)}`
  return (
    `Replay has no answer for ${call.list === 'llm_calls' ? 'model' : 'judge'} call ${call.index + 1} of ${call.attempt.draft.case_id}. ${why}\n` +
    'Record it with RUNRECORD_MODE=auto, or name a part that varies in evals({ replay: { ignore } }).'
  )
}

/** Why a model call outside any case may not go out; undefined if it may. */
export function refusalOutsideCase(): string | undefined {
  const { session } = worker
  if (!session || (session.mode !== 'replay' && session.rescoreFrom === null)) return undefined
  return 'A model call was made outside a test, where nothing is recorded, so it cannot be replayed. Move it into a test.'
}

/** The stored answer to a call, or why the call may not go out; undefined if it should go out. */
export function findAnswer(call: ModelCall): RecordedReply | string | undefined {
  const { session } = worker
  const { attempt } = call
  if (session?.rescoreFrom && call.list === 'llm_calls') {
    return "A re-score makes no model calls but a judge's. Move this call inside run.agent(), whose stored result is used."
  }
  if (!session || session.mode === 'live') return undefined
  // A retry of a call that went out is the same call, not a repeat.
  if (call.entry.retries > 0 && session.mode === 'auto') return undefined
  const source = sources.get(attempt) ?? { recordings: new Recordings(attempt.draft, session), asked: new Map() }
  sources.set(attempt, source)
  const { recordings, asked } = source
  const text = requestText(call.entry, session.replayIgnore)
  const nth = asked.get(text) ?? 0
  // After an edit to the prompt no recording fits, which a search of its bytes tells far sooner than parsing it.
  const expectsMisses = session.mode === 'auto' && session.replayIgnore.length === 0
  const answer = recordings.find(text, nth, expectsMisses ? longestText(call.entry) : undefined)
  if (recordings.problem) attempt.warn(recordings.problem)
  asked.set(text, nth + 1)
  return answer ?? (session.mode === 'replay' ? explainMiss(call, recordings, text, nth, session) : undefined)
}
