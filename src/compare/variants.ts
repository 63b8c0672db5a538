// `runrecord compare`: the suite once for each version, each paired with the first.
import { existsSync } from 'node:fs'
import { resolve } from 'node:path'
import type { VersionsPage } from '../../reporters/html/types.js'
import type { PairedChange, Variant } from '../../reporters/terminal/variants.js'
import { explained } from '../errors/user-error.js'
import { readPrompt } from '../optimize/targets.js'
import { sumKnown } from '../record/metrics.js'
import { mean } from '../stats/describe.js'
import { holm } from '../stats/holm.js'
import { mcnemarExact } from '../stats/mcnemar.js'
import { pairedMeans } from '../stats/paired-means.js'
import { tango } from '../stats/tango.js'
import { itemsByCase } from '../store/counts.js'
import type { RunReader } from '../store/open-run.js'
import { caseVerdict, countVerdicts, TEST_GRADER } from '../store/verdicts.js'
import { oneLine } from '../text/format.js'
import { copyAtRef } from '../user-modules/git-copy.js'
import { evidenceOf, problemsOf, warningsOf } from './evidence.js'
import type { Version } from './versions.js'

/** The text of a version: a file, the prompt at a git ref, or `<file>@<git ref>`. */
export function readVersion(version: string, promptPath: string): string {
  if (existsSync(version)) return readPrompt(version)
  const [, path = promptPath, ref = version] = /^(.+?\.\w+)@(.+)$/.exec(version) ?? []
  const read = (): string => readPrompt(copyAtRef(resolve(path), ref, false).copyOf(resolve(path)))
  return explained(`"${oneLine(version)}" is no file, and as a git ref: `, read)
}

/** Each case's verdict, and the mean cost and latency of its trials, as first recorded. */
function casesOf(run: RunReader, isCostKnown: boolean) {
  const cases = Array.from(itemsByCase(run), (items) => {
    const trials = items.filter((item) => item.grader === TEST_GRADER)
    const meanOf = (field: 'cost_usd' | 'latency_ms'): number | null =>
      mean(trials.flatMap((item) => item[field] ?? []))
    const figures = {
      verdict: caseVerdict(trials).verdict,
      cost: isCostKnown ? meanOf('cost_usd') : null,
      latency: meanOf('latency_ms'),
    }
    return [items[0]?.item_id ?? '', figures] as const
  })
  return new Map(cases)
}

type VariantCases = ReturnType<typeof casesOf>

function changesOf(before: VariantCases, after: VariantCases): NonNullable<Variant['against_baseline']> {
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

const MEASURES = ['pass_rate', 'cost_usd', 'latency_ms'] as const

/** One row for each version's run, and each case's verdicts. The first version is the baseline. */
export function compareVariants(runs: readonly { version: Version; run: RunReader }[]): VersionsPage {
  const read = runs.map(({ version, run }) => {
    const seen = evidenceOf(version, run.cases())
    // The mean of just the calls that have a price would make a version look cheap.
    return { run, seen, byId: casesOf(run, seen.isCostKnown) }
  })
  const all = read.map(({ seen }) => seen)
  const variants = read.map(({ run, seen, byId }, at): Variant => {
    const [cases, problems] = [[...byId.values()], problemsOf(seen, all)]
    return {
      version: seen.version.name,
      run: run.dir,
      cases: countVerdicts(cases.map((one) => one.verdict)),
      cost_usd_per_case: mean(cases.flatMap((one) => one.cost ?? [])),
      latency_ms_per_case: mean(cases.flatMap((one) => one.latency ?? [])),
      spent_usd: sumKnown([
        run.result?.cost_usd ?? null,
        run.result?.judge_cost_usd ?? null,
        run.result?.test_cost_usd ?? null,
      ]),
      served_models: [...seen.served].sort(),
      replayed_cases: seen.replayed.size,
      comparable: problems.length === 0,
      problems: [...(run.result?.problems ?? []), ...problems],
      warnings: warningsOf(seen, all),
      against_baseline: at === 0 ? null : changesOf(read[0]?.byId as VariantCases, byId),
    }
  })
  for (const measure of MEASURES) {
    for (const { comparable, against_baseline: change } of variants)
      if (change && !(comparable && variants[0]?.comparable)) change[measure] = null
    const tests = variants.flatMap((one) => one.against_baseline?.[measure] ?? [])
    const adjusted = holm(tests.map(({ p }) => p))
    for (const [at, test] of tests.entries()) test.p_adjusted = adjusted[at]
  }
  const ids = [...new Set(read.flatMap(({ byId }) => [...byId.keys()]))].sort()
  return { variants, cases: ids.map((id) => ({ id, verdicts: read.map(({ byId }) => byId.get(id)?.verdict ?? null) })) }
}
