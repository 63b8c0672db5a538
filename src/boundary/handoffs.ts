import { agentScope } from '../attempt/scope.js'
import { remoteWork } from './site.js'

/** Notes that a framework whose handoffs we see is at work, so that a record without any means that there were none. */
export function observeHandoffs(): void {
  remoteWork()?.tell('handoffsObserved')
  const attempt = agentScope()?.attempt
  if (attempt && !attempt.draft.handoffs_observed) attempt.set({ handoffs_observed: true })
}

/** Notes that control has passed to another agent. */
export function noteHandoff(from: string | null, to: string): void {
  remoteWork()?.tell('handoff', from, to)
  const attempt = agentScope()?.attempt
  attempt?.add('handoffs', { from, to, at_ms: attempt.now() })
}
