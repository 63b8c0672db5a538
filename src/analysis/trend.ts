import { countsOf } from '../store/counts.js'
import { byAge } from '../store/find-runs.js'
import type { RunReader } from '../store/open-run.js'
import { type Rationale, readRationales } from '../store/rationales.js'
import { type Digest, digestOf, type TrendInputs } from './trend/digest.js'
import type { Setting, TrendMark, TrendPoint } from './trend/types.js'

const SETTINGS: Setting[] = ['prompt', 'model', 'judge', 'dataset']

const MOST_LABELS = 3

/** The labels of the values in `one` that `other` lacks. */
function only(one: readonly TrendInputs[], other: readonly TrendInputs[]): string {
  const labels = one.flatMap(([value, label, model]) =>
    other.some(([same, , served]) => same === value && (!model || !served || model === served)) ? [] : label,
  )
  const more = labels.length - MOST_LABELS
  return labels.slice(0, MOST_LABELS).join(', ') + (more > 0 ? ` and ${more} more` : '')
}

/** Marks what differs from the settings last known, and brings those up to date. Unknown is no change. */
function marksOf(last: Partial<Digest['settings']>, current: Digest['settings']): TrendMark[] {
  return SETTINGS.flatMap((kind) => {
    const [before, after] = [last[kind], current[kind]]
    if (after.length === 0) return []
    // A judge that was never reached names no model, which is an outage and not another judge.
    last[kind] = after.map((used) => (used[2] ? used : (before?.find(([value]) => value === used[0]) ?? used)))
    const [gone, come] = before ? [only(before, after), only(after, before)] : ['', '']
    if (!gone && !come) return []
    return { kind, detail: gone && come ? `${gone} → ${come}` : come ? `added ${come}` : `removed ${gone}` }
  })
}

/** The rationales for the judges that a run is the first to use. */
function rationaleMarks(rationales: readonly Rationale[], before: readonly string[], after: readonly string[]) {
  const isNew = (hash: string | null): boolean => hash !== null && after.includes(hash) && !before.includes(hash)
  const forNew = rationales.filter((rationale) => isNew(rationale.to_sha256))
  const forPair = forNew.filter(({ from_sha256 }) => before.includes(from_sha256 ?? ''))
  return (forPair.length > 0 ? forPair : forNew).map(({ text }): TrendMark => ({ kind: 'rationale', detail: text }))
}

/** One point for each of `runs`, oldest first. A run's marks are against the run before it with the same name. */
export function trendOf(
  runs: readonly RunReader[],
  runsDir: string,
  rationales = readRationales(runsDir),
): TrendPoint[] {
  const lastSettings = new Map<string | null, Partial<Digest['settings']>>()
  const lastJudges = new Map<string | null, string[]>()
  return runs.toSorted(byAge).map((run) => {
    const { name, started_at, git } = run.config
    // A digest passes over damage in silence, and the full reader tells of it.
    if (!run.hasItemsAsWritten()) for (const _ of run.allItems());
    const { output_length, rubric_vocabulary, settings, judge_hashes } = digestOf(run, runsDir)
    const last = lastSettings.get(name) ?? {}
    const explained = rationaleMarks(rationales, lastJudges.get(name) ?? [], judge_hashes)
    lastSettings.set(name, last)
    if (judge_hashes.length > 0) lastJudges.set(name, judge_hashes)
    return {
      run_id: run.id,
      name,
      started_at,
      git_sha: git?.sha ?? null,
      cases: countsOf(run),
      judges: Object.entries(run.result?.judges ?? {}).map(([name, { pass_rate, mean }]) => ({
        name,
        pass_rate,
        mean,
      })),
      cost_usd: run.result?.cost_usd ?? null,
      judge_cost_usd: run.result?.judge_cost_usd ?? null,
      output_length,
      rubric_vocabulary,
      marks: [...marksOf(last, settings), ...explained],
    }
  })
}
