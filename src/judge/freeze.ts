// Chooses the outputs of a frozen set.
import { sha256 } from '../record/hash.js'
import { UserError } from '../record/user-error.js'
import { kindOf, type StoredOutput } from '../store/frozen.js'
import { TEST_GRADER } from '../store/items.js'
import { probesOf, withOutput } from './probes.js'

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

/**
 * `size` of the outputs: passes, fails and each probe family in proportion, and at least one of each. The choice rests
 * on hashes of the ids, so it is the same every time. `outputs` is read twice, to keep memory flat.
 */
export function* sampled(outputs: () => Iterable<StoredOutput>, size: number): Generator<StoredOutput> {
  const strata = new Map<string, { at: number; rank: string }[]>()
  let total = 0
  for (const output of outputs()) {
    const key = `${kindOf(output)} ${output.probe}`
    const entry = { at: total++, rank: sha256(`${output.item_id}\n${output.trial}\n${output.probe}`) }
    if (!strata.get(key)?.push(entry)) strata.set(key, [entry])
  }
  if (size < strata.size) {
    throw new UserError(`--size must be at least ${strata.size}, for one each of passes, fails and the probe families.`)
  }
  // The nth of a stratum stands at n / its size, so any first part of the whole is proportional.
  const placed = [...strata.values()].flatMap((entries) =>
    entries
      .sort((a, b) => (a.rank < b.rank ? -1 : 1))
      .map(({ at }, nth) => ({ at, place: nth && (nth + 0.5) / entries.length })),
  )
  const chosen = new Set(
    placed
      .sort((a, b) => a.place - b.place)
      .slice(0, size)
      .map((one) => one.at),
  )
  let at = 0
  for (const output of outputs()) if (chosen.has(at++)) yield output
}
