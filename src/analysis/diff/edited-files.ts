// Items know a prompt only as a system prompt or through `prompt()`. An edit to any other file that a case reads,
// such as a template for the user's message or a workspace's fixture, shows only in the runs' lists of sources.
import type { SourceFile } from '../../store/schema.js'
import type { Difference, Factor } from './types.js'

/** A file that an eval file used in both runs, with other content. */
export interface EditedFile extends Difference {
  as: SourceFile['as']
}

/** Each eval file's edited files. */
export type EditedFiles = ReadonlyMap<string, EditedFile[]>

const FACTORS: Record<SourceFile['as'], Factor> = {
  code: 'code',
  prompt: 'prompt',
  rubric: 'judge',
  dataset: 'dataset',
  read: 'file',
}

/** The files that were edited between two runs. */
export function editedFiles(before: readonly SourceFile[], after: readonly SourceFile[]): EditedFiles {
  const old = new Map(before.map(({ path, sha256 }) => [path, sha256]))
  // Code, prompts, rubrics and datasets are read too, and that is no second use.
  const named = new Set(after.flatMap(({ path, as }) => (as === 'read' ? [] : path)))
  const edited = new Map<string, EditedFile[]>()
  for (const { file, path, as, sha256 } of after) {
    const was = old.get(path)
    if (!was || was === sha256 || (as === 'read' && named.has(path))) continue
    const others = (edited.get(file) ?? []).filter(({ field }) => field !== path)
    edited.set(file, [...others, { factor: FACTORS[as], field: path, before: was, after: sha256, as }])
  }
  return edited
}

/** Of one eval file's edits, those that can be behind none of the factors `seen` in its cases. */
export function unseenEdits(edits: readonly EditedFile[], seen: ReadonlySet<Factor>): Difference[] {
  // A factor with no edited file of its own kind may have come from any of the others, and one edit is one difference.
  if ([...seen].some((factor) => !edits.some((edit) => edit.factor === factor))) return []
  return edits.flatMap(({ as, ...edit }) => (as === 'read' || (as === 'prompt' && !seen.has('prompt')) ? edit : []))
}
