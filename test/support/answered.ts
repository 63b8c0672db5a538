import { blankLlmCall } from '../../src/record/blank.js'
import { assemble, blankDraft } from '../../src/record/draft.js'
import { toRestorable } from '../../src/record/storable.js'

/** The record of an agent that returned this, after its model had said that. */
export function answered(returned, said?) {
  const { value: output, restorable } = toRestorable(returned)
  const llm_calls = said === undefined ? [] : [blankLlmCall({ text: said, stop_reason: 'stop' })]
  const turns = [{ input: 'Hi', output, restorable, error: null, started_at_ms: 0, duration_ms: 1 }]
  return assemble(Object.assign(blankDraft(), { output, llm_calls, turns }))
}
