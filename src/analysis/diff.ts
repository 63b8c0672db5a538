import { resolve } from 'node:path'
import { structuredPatch } from 'diff'
import { readNoiseFloors } from '../store/noise.js'
import type { RunReader } from '../store/open-run.js'
import { readPromptText } from '../store/prompt-texts.js'
import { Reasons } from '../store/reasons.js'
import type { SourceFile } from '../store/schema.js'
import { plural } from '../text/format.js'
import { compareItems } from './diff/compare.js'
import { editedFiles } from './diff/edited-files.js'
import type { ComparedRun, FileChange, RunDiff, TextChange } from './diff/types.js'

/** A system prompt that holds the case's input or the date differs in every case. */
const MOST_TEXTS = 10
/** Past this many changed lines a patch is slow to make and of no use to read. */
const MOST_EDITS = 2000

function patchOf(before: string | undefined, after: string | undefined): string | null {
  if (before === undefined || after === undefined) return null
  const patch = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MOST_EDITS })
  const hunks = patch?.hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldStart},${oldLines} +${newStart},${newLines} @@`,
    ...lines.filter((line) => !line.startsWith('\\')),
  ])
  return hunks?.join('\n') ?? null
}

type SourcesByPath = Map<string, SourceFile>

function fileChanges(before: SourcesByPath, after: SourcesByPath): FileChange[] {
  // A run that lists no files says nothing about them.
  if (before.size === 0 || after.size === 0) return []
  return [...new Map([...before, ...after]).values()]
    .filter(({ path }) => before.get(path)?.sha256 !== after.get(path)?.sha256)
    .map(({ path, as }): FileChange => {
      return { path, as, change: !before.has(path) ? 'added' : after.has(path) ? 'modified' : 'removed' }
    })
    .sort((a, b) => (a.path < b.path ? -1 : 1))
}

/** The hash of a case with several prompts names no one text, so each edited prompt file is added by itself. */
function promptFiles(before: SourcesByPath, after: SourcesByPath, known: readonly TextChange[]): TextChange[] {
  return [...after.values()].flatMap(({ path, as, sha256 }) => {
    const old = before.get(path)?.sha256
    if (as !== 'prompt' || !old || old === sha256 || known.some((text) => text.after_sha256 === sha256)) return []
    return { of: 'prompt', ref: path, before_sha256: old, after_sha256: sha256, cases: null }
  })
}

function described({ id, config, result }: RunReader): ComparedRun {
  const { name, started_at, git } = config
  return { run_id: id, name, started_at, git_sha: git?.sha ?? null, cost_usd: result?.cost_usd ?? null }
}

function warningsOf({ id, status, config, result }: RunReader): string[] {
  return [
    result?.gap_warnings ? `The run ${id} has gaps, so it may have made more calls, and cost more, than is shown.` : [],
    status === 'complete' ? [] : `The run ${id} is ${status}, so cases may be missing or cut short.`,
    config.partial || result?.partial ? `The run ${id} is partial: it has only some of the suite's cases.` : [],
  ].flat()
}

const runsDirOf = (run: RunReader): string => resolve(run.dir, run.config.name === null ? '..' : '../..')

/** Compares the run `b` with the baseline `a`. It reads no record, so pruned runs do as well. */
export function diffRuns(a: RunReader, b: RunReader, runsDir = runsDirOf(b)): RunDiff {
  const [old, current] = [a.sources(), b.sources()]
  const rubricOf = (hash: string): string | undefined => readPromptText(b.dir, hash)
  const [oldReasons, reasons] = [new Reasons(), new Reasons()]
  const { graders, texts, conclusion, renamed } = compareItems(
    oldReasons.from(a.allItems()),
    reasons.from(b.allItems()),
    rubricOf,
    editedFiles(old, current),
  )
  const byPath = (sources: SourceFile[]): SourcesByPath => new Map(sources.map((source) => [source.path, source]))
  const [before, after] = [byPath(old), byPath(current)]
  const fileWith = (hash: string): string | null =>
    current.find(({ as, sha256 }) => as === 'prompt' && sha256 === hash)?.path ?? null
  const shown = texts.slice(0, MOST_TEXTS).map((text) => ({ ...text, ref: text.ref ?? fileWith(text.after_sha256) }))
  return {
    before: described(a),
    after: described(b),
    conclusion,
    renamed,
    graders,
    texts: [...shown, ...promptFiles(before, after, shown)].map((text) => ({
      ...text,
      patch: patchOf(readPromptText(a.dir, text.before_sha256), readPromptText(b.dir, text.after_sha256)),
    })),
    files: fileChanges(before, after),
    reasons: reasons.groups(oldReasons),
    noise_floors: readNoiseFloors(runsDir, `run:${a.id}`).filter((floor) =>
      graders.some(({ grader, grader_sha256 }) => floor.judge === grader && floor.grader_sha256 === grader_sha256),
    ),
    warnings: [
      ...warningsOf(a),
      ...renamed
        .slice(0, 1)
        .map(
          ({ before, after }) =>
            `Followed ${plural(renamed.length, 'case')} to another file, such as ${before} to ${after}.`,
        ),
      ...(a.dir === b.dir ? ['Both sides are the same run.'] : warningsOf(b)),
      ...(texts.length > MOST_TEXTS ? [`Only ${MOST_TEXTS} of ${texts.length} changed prompts are shown.`] : []),
    ],
  }
}
