// Finds the labels that earlier runs hold for the judges of a run.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { catchUserError } from '../../errors/user-error.js'
import { byAge } from '../../store/find-runs.js'
import { IN_RUN } from '../../store/layout.js'
import { RunReader } from '../../store/open-run.js'
import { readReview } from '../../store/review.js'
import { entriesOf } from '../../store/walk.js'
import { groupsByJudge, isWeighable, type JudgedItem } from './groups.js'
import type { EarlierLabels } from './types.js'

/** Each report looks for labels, so only the newest reviewed runs are read. */
const MOST_RUNS = 10

/** A run's items, and for each judge a text that is the same only for the same definition and served model. */
export function judgedItemsOf(run: RunReader): { items: JudgedItem[]; identities: Map<string, string> } {
  const items: JudgedItem[] = []
  const seen = new Map<string, Set<string | null>>()
  for (const { item_id, trial, grader, verdict, injection_probe, grader_sha256, judge } of run.allItems()) {
    if (injection_probe) continue
    items.push({ case_id: item_id, trial, grader, verdict })
    if (verdict === 'PASS' || verdict === 'FAIL')
      seen.set(grader, (seen.get(grader) ?? new Set()).add(grader_sha256 && `${grader_sha256} ${judge?.model}`))
  }
  const known = [...seen].filter(([, versions]) => !versions.has(null))
  return { items, identities: new Map(known.map(([name, versions]) => [name, [...versions].sort().join()])) }
}

/** How to look for earlier labels. `onProblem` is told of each run or review that cannot be read. */
export interface LabelSearch {
  onProblem(message: string): void
  mayRead?: (dir: string) => boolean
}

/** The labels that the same judges got in the finished runs that are kept beside `run` and started before it. */
export function earlierLabelsOf(run: RunReader, { onProblem, mayRead = () => true }: LabelSearch): EarlierLabels[] {
  const onDamage = (error: Error): undefined => void onProblem(error.message)
  const orNothing = <Value>(read: () => Value[]): Value[] => catchUserError(read, onDamage) ?? []
  const reviewed = entriesOf(dirname(run.dir))
    .flatMap((entry) => (entry.isDirectory() ? join(dirname(run.dir), entry.name) : []))
    .filter((dir) => dir !== run.dir && existsSync(join(dir, IN_RUN.review)) && mayRead(dir))
    .flatMap((dir) => orNothing(() => [new RunReader(dir, { onDamage })]))
    .filter((other) => other.result && Object.keys(other.result.judges).length > 0 && byAge(other, run) < 0)
    .sort((a, b) => byAge(b, a))
    .slice(0, MOST_RUNS)
  const wanted = reviewed.length > 0 ? judgedItemsOf(run).identities : new Map<string, string>()
  return reviewed.flatMap((other) =>
    orNothing(() => {
      const { items, identities } = judgedItemsOf(other)
      return [...groupsByJudge(items, readReview(other.dir)?.labels ?? [])].flatMap(([judge, groups]) => {
        if (!wanted.has(judge) || wanted.get(judge) !== identities.get(judge) || !isWeighable(groups)) return []
        const [pass, fail] = [groups.pass, groups.fail].map(({ unlabelled, ...counts }) => counts)
        return pass && fail ? { judge, run_id: other.id, pass, fail } : []
      })
    }),
  )
}
