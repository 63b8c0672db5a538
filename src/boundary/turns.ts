import type { Scope } from '../attempt/scope.js'
import { carriesInput } from './sightings.js'

/** Notes which turn made a model call, where its async context can tell. The clock places the others. */
export function claimCall({ attempt, turn }: Scope, index: number): void {
  const { turns, llm_calls } = attempt.draft
  if (turn === null || turns.length < 2) return
  // A session that an ended turn started may be serving the latest one, and then it sends that turn's message.
  const hasEnded = turn < turns.length - 1 && turns[turn]?.duration_ms !== null
  if (hasEnded && carriesInput(attempt, JSON.stringify(llm_calls[index]?.request_messages))) return
  attempt.add('turn_claims', { llm_call: index, turn })
}
