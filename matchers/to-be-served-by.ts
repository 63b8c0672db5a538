import { isSameModel } from '../src/record/metrics.js'
import { listOfFew, oneLine } from '../src/text/format.js'
import { readNames } from './shared/arguments.js'
import { lacks } from './shared/evidence.js'
import { type Check, cannotTell, everyOf, type Outcome } from './shared/finding.js'

/** Every reply came from this model, by the response's own word. */
export const toBeServedBy: Check = (record, model) => {
  const names = readNames(model, 'The model', isSameModel)
  const outcomes = record.llm_calls.flatMap(({ model: served, error, response_blocks }, at): Outcome[] => {
    if (served !== null)
      return [{ pass: names.has(served), found: () => `${oneLine(served)} served model call ${at + 1}` }]
    // A refused request was served by no model.
    if (error !== null && response_blocks.length === 0) return []
    return [cannotTell(`the reply to model call ${at + 1} does not name its model`)]
  })
  const gap = lacks(record, 'model_calls') ?? (outcomes.length === 0 ? 'no model replied' : undefined)
  const served = (): string => listOfFew([...new Set(record.llm_calls.flatMap((call) => call.model ?? []))])
  return {
    ...everyOf(outcomes, gap, () => `every reply came from ${served()}`),
    claim: () => `be served by ${names.label()}`,
  }
}
