import type { RunRecord } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { stopKind, stopKindOfWord } from '../src/wire/stop-reason.js'
import { readNames } from './shared/arguments.js'
import { hidden, lacks } from './shared/evidence.js'
import { type Check, cannotTell, type Outcome } from './shared/finding.js'
import { show } from './shared/show.js'

/** The agent's last model call stopped for this reason, in any provider's word. */
export const toHaveStoppedWith: Check = (record, reason) => {
  // A sub-agent's call counts only if the main agent made none.
  const at = record.llm_calls.findLastIndex((call) => call.thread_id === null)
  const last = record.llm_calls.at(at)
  const kind = last && stopKind(last)
  // Words that are not known share a kind, so they must be the same word.
  const names = readNames(reason, 'The reason', (wanted, word) =>
    kind === 'other' ? wanted.toLowerCase() === word.toLowerCase() : stopKindOfWord(wanted) === kind,
  )
  const word = last?.stop_reason ?? null
  const aside = word !== null && stopKindOfWord(word) !== kind ? ` (${kind})` : ''
  const gap = hidden(record, 'model_calls')
  return {
    ...(gap
      ? cannotTell(gap)
      : word === null
        ? unknownStop(record, last?.error)
        : { pass: names.has(word), found: () => `it stopped with ${show(word)}${aside}` }),
    claim: () => `stop with ${names.label()}`,
  }
}

function unknownStop(record: RunRecord, error: string | null | undefined): Outcome {
  if (error) return cannotTell(`the last model call failed: ${oneLine(error)}`)
  return cannotTell(lacks(record, 'model_calls') ?? 'the last model call has no stop reason')
}
