// Chooses the outputs of a frozen set.

import { UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { probesOf, withOutput } from '../judge/probes.js'
import { kindOf, type StoredOutput } from '../store/frozen.js'
import { TEST_GRADER } from '../store/verdicts.js'

/** The outputs, with each built-in probe that is missing added to every output that a judge failed. */
export function* withProbes(outputs: Iterable<StoredOutput>): Generator<StoredOutput> {
  let owed: StoredOutput[] = []
  for (const output of outputs) {
    if (output.probe === null) {
      yield* owed
      const { record, verdicts } = output
      const failed = Object.entries(verdicts).some(([grader, verdict]) => grader !== TEST_GRADER && verdict === 'FAIL')
      owed = probesOf(failed).map(({ family, apply }) => ({
        ...output,
        probe: family,
        verdicts: {},
        record: withOutput(record, apply(record.final_message ?? '', record)),
      }))
    }
    owed = owed.filter((one) => one.probe !== output.probe)
    yield output
  }
  yield* owed
}

/** An output's place among all, and that of the output which it doctors, or else its own again. */
type RankedOutput = { at: number; original: number; rank: string }

/** Passes, fails and each probe family, each in the order of a hash that a probe shares with its original. */
function strataOf(outputs: Iterable<StoredOutput>): RankedOutput[][] {
  const strata = new Map<string, RankedOutput[]>()
  let [at, original] = [0, 0]
  for (const output of outputs) {
    if (output.probe === null) original = at
    const key = `${kindOf(output)} ${output.probe}`
    const entry = { at: at++, original, rank: sha256(`${output.item_id}\n${output.trial}`) }
    if (!strata.get(key)?.push(entry)) strata.set(key, [entry])
  }
  return [...strata.values()].map((entries) => entries.sort((a, b) => (a.rank < b.rank ? -1 : 1)))
}

/**
 * `size` of the outputs: passes, fails and each probe family in proportion, and at least one of each. The choice rests
 * on hashes of the ids, so it is the same every time. `outputs` is read twice, to keep memory flat.
 *
 * A probe brings its original. Without that, a judge that passes the output undoctored would seem to fall for it.
 */
export function* sampled(outputs: () => Iterable<StoredOutput>, size: number): Generator<StoredOutput> {
  const strata = strataOf(outputs())
  const chosen = new Set<number>()
  const firsts = strata.map((entries) => ({ entries, first: entries[0] as RankedOutput }))
  for (const { first } of firsts) if (first.at !== first.original) chosen.add(first.at).add(first.original)
  for (const { entries, first } of firsts) if (!entries.some(({ at }) => chosen.has(at))) chosen.add(first.at)
  if (size < chosen.size) {
    throw new UserError(`--size must be at least ${chosen.size}, for one each of passes, fails and the probe families.`)
  }
  // The nth of a stratum stands at n / its size, so any first part of the whole is proportional.
  const placed = strata.flatMap((entries) =>
    entries.map((entry, nth) => ({ ...entry, place: (nth + 0.5) / entries.length })),
  )
  for (const { at, original } of placed.sort((a, b) => a.place - b.place)) {
    for (const one of [original, at]) if (chosen.size < size) chosen.add(one)
  }
  let at = 0
  for (const output of outputs()) if (chosen.has(at++)) yield output
}
