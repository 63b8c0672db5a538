// What `why` reads from the two stored runs before it spends anything.
import { resolve } from 'node:path'
import { type Pair, pairsOf } from '../analysis/diff/pairs.js'
import { renamesOf, withRenames } from '../analysis/diff/renames.js'
import { deciding, type GradedCase, sideOf, TEST } from '../analysis/diff/side.js'
import { UserError } from '../errors/user-error.js'
import { rootOf } from '../launch/changed-sources.js'
import { hashFile } from '../plugin/sources.js'
import type { RunRecord } from '../record/schema.js'
import { seededRandom, shuffled } from '../stats/random.js'
import { readIfThere } from '../store/files.js'
import { finalAttempts } from '../store/items.js'
import type { RunReader } from '../store/open-run.js'
import { sourcesByPath } from '../store/open-run.js'
import { readPromptText } from '../store/prompt-texts.js'
import type { SourceFile } from '../store/schema.js'
import { oneLine } from '../text/format.js'
import type { RecordPair } from './differences/differences.js'
import type { ChangedFile } from './differences/locate.js'

const MOST_FIXED = 20
/** Cases that did not flip show what is behind a handoff that the regressed ones no longer reach. */
const MOST_UNCHANGED = 30
const MOST_SEARCHED_BYTES = 4 * 2 ** 20

/** One case with the record that decided it in each run. */
export interface ComparedCase extends RecordPair {
  old: RunRecord
  current: RunRecord
}

/** The cases of two runs that an experiment is about. */
export interface ChosenCases {
  regressed: ComparedCase[]
  fixed: ComparedCase[]
  unchanged: ComparedCase[]
  /** The ids of all that flipped, chosen or not. */
  all: { regressed: string[]; fixed: string[] }
}

function decidingRecord(run: RunReader, caseId: string, graded: GradedCase): RunRecord {
  const record = finalAttempts(run.attemptsOf(caseId)).find(({ trial }) => trial === deciding(graded).trial)
  if (record) return record
  throw new UserError(
    `Run ${run.id} has no record of ${oneLine(caseId)}, so its requests cannot be compared. ` +
      'Records go with `runrecord prune`. Name a run that still has them.',
  )
}

/** Picks at most `most` regressed cases, the same ones each time. */
export function chooseCases(baseline: RunReader, run: RunReader, most: number): ChosenCases {
  const [old, current] = [sideOf(baseline.allItems()), sideOf(run.allItems())]
  const renames = renamesOf(old, current)
  const oldIds = new Map(renames.map(({ before, after }) => [after, before]))
  const pairs = pairsOf(withRenames(old, renames).graders.get(TEST), current.graders.get(TEST)).sort((a, b) =>
    a.id < b.id ? -1 : 1,
  )
  if (pairs.length === 0) throw new UserError(`Runs ${baseline.id} and ${run.id} have no case in common.`)
  const pick = (some: Pair[], count: number): ComparedCase[] => {
    const picked = new Set(shuffled(some, seededRandom(run.id)).slice(0, count))
    const compared = some
      .filter((pair) => picked.has(pair))
      .map(({ id, before, after }) => ({
        caseId: id,
        old: decidingRecord(baseline, oldIds.get(id) ?? id, before),
        current: decidingRecord(run, id, after),
      }))
    // The rows of a batch share one invocation, which cannot be edited in a different way for each.
    return compared.filter(({ current }) => current.source === 'vitest')
  }
  const [regressed, fixed] = [
    pairs.filter(({ flip }) => flip === 'regressed'),
    pairs.filter(({ flip }) => flip === 'improved'),
  ]
  const files = new Set(regressed.map(({ after }) => after.trials[0].file))
  return {
    regressed: pick(regressed, most),
    fixed: regressed.length > 0 ? pick(fixed, MOST_FIXED) : [],
    unchanged: pick(
      pairs.filter(({ flip, after }) => !flip && files.has(after.trials[0].file)),
      MOST_UNCHANGED,
    ),
    all: { regressed: regressed.map(({ id }) => id), fixed: fixed.map(({ id }) => id) },
  }
}

/** The files of these eval files that differ between two runs, prompts first. */
export function changedFiles(baseline: RunReader, run: RunReader, evalFiles: ReadonlySet<string | null>): SourceFile[] {
  const byPath = (of: RunReader) => sourcesByPath(of.sources().filter(({ file }) => evalFiles.has(file)))
  const [before, after] = [byPath(baseline), byPath(run)]
  const order = ['prompt', 'read', 'code', 'dataset', 'rubric']
  return [...new Map([...before, ...after]).values()]
    .filter(({ path }) => before.get(path)?.sha256 !== after.get(path)?.sha256)
    .sort((a, b) => order.indexOf(a.as) - order.indexOf(b.as) || (a.path < b.path ? -1 : 1))
}

/** The text of each file as the run had it: from the run, or from the working tree if it is still the same there. */
export function textsOf(run: RunReader, files: readonly SourceFile[]): ChangedFile[] {
  return files.flatMap(({ path, sha256 }) => {
    const place = resolve(rootOf(run), path)
    const text = readPromptText(run.dir, sha256) ?? (hashFile(place) === sha256 ? readIfThere(place) : undefined)
    return text && text.length <= MOST_SEARCHED_BYTES ? { path, text: text.toString() } : []
  })
}
