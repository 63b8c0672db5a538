import { listOfFew } from '../src/text/format.js'
import { readNames } from './shared/arguments.js'
import { lacks } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'

/** A sub-agent with this label ran. */
export const toHaveUsedThread: Check = (record, label) => {
  const names = readNames(label, 'The label')
  const labels = [...new Set(record.threads.flatMap((thread) => thread.label ?? []))]
  const pass = labels.some(names.has)
  const unlabelled = labels.length === 0 && record.threads.length > 0 ? 'its threads have no labels' : undefined
  const gap = pass ? undefined : (lacks(record, 'threads') ?? unlabelled)
  return {
    ...(gap ? cannotTell(gap) : { pass, found: () => `it used ${listOfFew(labels) || 'none'}` }),
    claim: () => `use a thread labelled ${names.label()}`,
  }
}
