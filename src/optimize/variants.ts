// `runrecord compare`: the suite once for each version of a prompt, each paired with the first.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { PairedChange, Variant } from '../../reporters/terminal/variants.js'
import { isUserError, UserError } from '../errors/user-error.js'
import { sumKnown } from '../record/metrics.js'
import { mean } from '../stats/describe.js'
import { mcnemarExact } from '../stats/mcnemar.js'
import { pairedMeans } from '../stats/paired-means.js'
import { tango } from '../stats/tango.js'
import { itemsByCase } from '../store/counts.js'
import { TEST_GRADER } from '../store/items.js'
import type { RunReader } from '../store/open-run.js'
import { caseVerdict, countVerdicts } from '../store/verdicts.js'
import { oneLine } from '../text/format.js'
import { copyAtRef } from '../user-modules/git-copy.js'
import { readPrompt } from './targets.js'

/** The text of a version: a file, the prompt at a git ref, or `<file>@<git ref>`. */
export function readVersion(version: string, promptPath: string): string {
  if (existsSync(version)) return readPrompt(version)
  const [, path = promptPath, ref = version] = /^(.+?\.\w+)@(.+)$/.exec(version) ?? []
  try {
    return readPrompt(copyAtRef(resolve(path), ref, false).copyOf(resolve(path)))
  } catch (error) {
    throw isUserError(error)
      ? new UserError(`"${oneLine(version)}" is no file, and as a git ref: ${error.message}`)
      : error
  }
}

/** Each case's verdict, and the mean cost and latency of its trials, as first recorded. */
function casesOf(run: RunReader) {
  const cases = Array.from(itemsByCase(run), (items) => {
    const trials = items.filter((item) => item.grader === TEST_GRADER)
    const meanOf = (field: 'cost_usd' | 'latency_ms'): number | null =>
      mean(trials.flatMap((item) => item[field] ?? []))
    const figures = { verdict: caseVerdict(trials).verdict, cost: meanOf('cost_usd'), latency: meanOf('latency_ms') }
    return [items[0]?.item_id ?? '', figures] as const
  })
  return new Map(cases)
}

type Cases = ReturnType<typeof casesOf>

function changesOf(before: Cases, after: Cases): NonNullable<Variant['against_baseline']> {
  const pairs = [...after].flatMap(([id, fresh]) => {
    const old = before.get(id)
    return old && old.verdict !== 'SKIP' && fresh.verdict !== 'SKIP' ? [{ id, old, fresh }] : []
  })
  const flips = (toPass: boolean): string[] =>
    pairs
      .filter(({ old, fresh }) => (fresh.verdict === 'PASS') === toPass && (old.verdict === 'PASS') !== toPass)
      .map(({ id }) => id)
  const [fixed, broken] = [flips(true), flips(false)]
  const interval = tango(fixed.length, broken.length, pairs.length)
  const paired = (field: 'cost' | 'latency'): PairedChange | null => {
    const changes = pairs.flatMap(({ old, fresh }) =>
      old[field] === null || fresh[field] === null ? [] : fresh[field] - old[field],
    )
    if (changes.length === 0) return null
    // `pairedMeans` is made for scores, and gives a change of nothing the interval of a whole flip.
    if (changes.every((one) => Math.abs(one) < 1e-12)) return { change: 0, interval: { low: 0, high: 0 }, p: 1 }
    const { mean: change, low, high, p } = pairedMeans(changes)
    return { change, interval: { low, high }, p }
  }
  const change = (fixed.length - broken.length) / pairs.length
  return {
    paired_cases: pairs.length,
    fixed,
    broken,
    pass_rate: interval && { change, interval, p: mcnemarExact(fixed.length, broken.length) },
    cost_usd: paired('cost'),
    latency_ms: paired('latency'),
  }
}

/** One row for each version's run. The first is the baseline. */
export function compareVariants(runs: readonly { version: string; run: RunReader }[]): Variant[] {
  const all = runs.map(({ run }) => casesOf(run))
  return runs.map(({ version, run }, at) => {
    const cases = [...(all[at] as Cases).values()]
    return {
      version,
      run: run.dir,
      cases: countVerdicts(cases.map((one) => one.verdict)),
      cost_usd_per_case: mean(cases.flatMap((one) => one.cost ?? [])),
      latency_ms_per_case: mean(cases.flatMap((one) => one.latency ?? [])),
      spent_usd: sumKnown([
        run.result?.cost_usd ?? null,
        run.result?.judge_cost_usd ?? null,
        run.result?.test_cost_usd ?? null,
      ]),
      problems: run.result?.problems ?? [],
      against_baseline: at === 0 ? null : changesOf(all[0] as Cases, all[at] as Cases),
    }
  })
}
