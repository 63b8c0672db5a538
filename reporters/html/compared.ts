import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { diffRuns } from '../../src/analysis/diff.js'
import { catchUserError } from '../../src/errors/user-error.js'
import { isObject } from '../../src/json/raw.js'
import { damaged, parseStored } from '../../src/store/files.js'
import { IN_RUN } from '../../src/store/layout.js'
import type { RunReader } from '../../src/store/open-run.js'
import type { PairwiseResult } from '../../src/store/pairwise.js'
import { entriesOf } from '../../src/store/walk.js'
import { readWhy } from '../../src/store/why.js'
import type { Compared } from './types.js'

function readPairwise(path: string, place: string): PairwiseResult {
  const stored = parseStored<PairwiseResult>(readFileSync(path), place)
  const { wins_a, wins_b, ties, errors, per_case } = stored
  const hasCases = Array.isArray(per_case) && per_case.every((one) => isObject(one) && typeof one.case_id === 'string')
  if (hasCases && [wins_a, wins_b, ties, errors].every(Number.isFinite)) return stored
  throw damaged(place, 'it is not a pairwise result')
}

function newestPairwise(baseline: RunReader, run: RunReader, warnings: string[]): PairwiseResult | null {
  const folder = join(run.dir, IN_RUN.pairwise)
  const newestFirst = entriesOf(folder)
    .filter((entry) => entry.isFile() && entry.name.endsWith('.json'))
    .map(({ name }) => ({ name, at: statSync(join(folder, name)).mtimeMs }))
    // Unpacking an archive gives every file one time; a longer suffix then stands for a later file.
    .sort((a, b) => b.at - a.at || b.name.length - a.name.length || (a.name < b.name ? 1 : -1))
  for (const { name } of newestFirst) {
    const read = (): PairwiseResult => readPairwise(join(folder, name), `${IN_RUN.pairwise}/${name}`)
    const stored = catchUserError(read, ({ message }) => void warnings.push(message))
    if (stored?.run_a === baseline.id) return stored
  }
  return null
}

/** What `diff` finds between two runs, and the newest stored results of `judge` and `why`. */
export function compare(baseline: RunReader, run: RunReader): Compared {
  const diff = diffRuns(baseline, run)
  const pairwise = newestPairwise(baseline, run, diff.warnings)
  const warn = ({ message }: Error): undefined => void diff.warnings.push(message.replaceAll(run.dir, run.id))
  return { diff, pairwise, why: catchUserError(() => readWhy(run.dir), warn) ?? null }
}
