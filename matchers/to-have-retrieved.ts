import { listOfFew } from '../src/text/format.js'
import { readNames, refuse } from './shared/arguments.js'
import { hidden } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'

/** Each of these documents was retrieved, among any others. */
export const toHaveRetrieved: Check = (record, ids) => {
  const wanted = (Array.isArray(ids) ? ids : [ids]).map((id) => readNames(id, 'A document id'))
  if (wanted.length === 0) refuse('The ids', 'one document id or more', ids)
  const claim = (): string => `retrieve ${listOfFew(wanted.map((id) => id.label()))}`
  const retrieved = record.retrieved_doc_ids
  if (retrieved === null) return { ...cannotTell('no retrieval was recorded. Call retrieved(ids) in the agent'), claim }
  const absent = wanted.filter((id) => !retrieved.some(id.has))
  const gap = absent.length > 0 && hidden(record, 'model_calls')
  if (gap) return { ...cannotTell(gap), claim }
  const without = (): string => (absent.length > 0 ? `, and not ${listOfFew(absent.map((id) => id.label()))}` : '')
  return {
    pass: absent.length === 0,
    claim,
    found: () => (retrieved.length === 0 ? 'it retrieved nothing' : `it retrieved ${listOfFew(retrieved)}${without()}`),
  }
}
