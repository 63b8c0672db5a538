import type { Answer, AnswerSource, ModelQuestion } from '../attempt/answer.js'
import type { SourceSpec } from '../plan/answer-plan.js'
import { recordingSource } from './recording.js'
import { startSource, storedSource } from './shared-start.js'

function sourceOf(spec: SourceSpec): AnswerSource {
  if (spec.kind === 'recording') return recordingSource(spec)
  if (spec.kind === 'stored') return storedSource(spec)
  if (spec.kind === 'start') return startSource(spec)
  return () => (spec.kind === 'live' ? { from: 'live' } : { from: 'refusal', reason: spec.reason })
}

/** The answer of the first of these sources that has one. If none has, the call is refused. */
export function findAnswer(specs: readonly SourceSpec[], question: ModelQuestion): Answer {
  for (const spec of specs) {
    const answer = sourceOf(spec)(question)
    if (answer) return answer
  }
  return { from: 'refusal', reason: 'This run has no source of answers for this call.' }
}
