import { countsOf } from '../store/counts.js'
import type { Run } from '../store/open-run.js'
import { type Digest, digestOf } from './trend/digest.js'
import type { Setting, TrendMark, TrendPoint } from './trend/types.js'

const SETTINGS: Setting[] = ['prompt', 'model', 'judge', 'dataset']

/** Marks what differs from the settings last known, and brings those up to date. Unknown is no change. */
function marksOf(last: Partial<Digest['settings']>, current: Digest['settings']): TrendMark[] {
  return SETTINGS.flatMap((kind) => {
    const [before, after] = [last[kind], current[kind]]
    if (after.length === 0) return []
    last[kind] = after
    const only = (one: typeof after, other: typeof after): string =>
      one.flatMap(([value, label]) => (other.some(([same]) => same === value) ? [] : label)).join(', ')
    const [gone, come] = before ? [only(before, after), only(after, before)] : ['', '']
    if (!gone && !come) return []
    return { kind, detail: gone && come ? `${gone} → ${come}` : come ? `added ${come}` : `removed ${gone}` }
  })
}

/** One point for each of `runs`, oldest first. A run's marks are against the run before it with the same name. */
export function trendOf(runs: readonly Run[], runsDir: string): TrendPoint[] {
  const lastSettings = new Map<string | null, Partial<Digest['settings']>>()
  return runs
    .toSorted((a, b) => a.config.started_at.localeCompare(b.config.started_at) || a.id.localeCompare(b.id))
    .map((run) => {
      const { name, started_at, git } = run.config
      const { output_length, rubric_vocabulary, settings } = digestOf(run, runsDir)
      const last = lastSettings.get(name) ?? {}
      lastSettings.set(name, last)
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
        marks: marksOf(last, settings),
      }
    })
}
