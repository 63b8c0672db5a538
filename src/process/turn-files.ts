// What each turn did to the workspace: the difference between what was collected before it and after it.
import { join } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import type { RecordedFile } from '../record/schema.js'
import { hashOfFile } from './tree-files.js'

type FilesByPath = Map<string, { file: RecordedFile; content: string | null }>

/** The collected files at one moment. */
interface Collection {
  artifacts: FilesByPath
  modified_files: FilesByPath
}

const LISTS = ['artifacts', 'modified_files'] as const

function changedPaths(before: FilesByPath, after: FilesByPath): string[] {
  const paths = [...new Set([...before.keys(), ...after.keys()])].sort()
  return paths.filter((path) => before.get(path)?.content !== after.get(path)?.content)
}

/** Both sides are edits to the fixture. A side is undefined where the file was as the fixture has it. */
function editBetween(path: string, before: RecordedFile | undefined, after: RecordedFile | undefined): RecordedFile {
  if (!before && after) return after
  const exists = after ? after.change !== 'deleted' : before?.change !== 'added'
  const change = before?.change === 'deleted' ? 'added' : exists ? 'modified' : 'deleted'
  return { path, stored: after?.stored ?? null, bytes: after?.bytes ?? null, output: null, change, diff: null }
}

/** Fills in the `files` of an attempt's turns. Call each method right after the workspace was collected. */
export class TurnFiles {
  readonly #attempt: Attempt
  /** By turn, what was there when it ended. */
  readonly #endings = new Map<number, Collection>()
  #running: { turn: number; before: Collection } | undefined

  constructor(attempt: Attempt) {
    this.#attempt = attempt
  }

  /** The next turn is about to begin. Turns that run at once get no files, since either could have made a change. */
  begin(): void {
    const { turns } = this.#attempt.draft
    const isAlone = turns.every((one) => one.duration_ms !== null)
    this.#running = isAlone ? { turn: turns.length, before: this.#collection() } : undefined
  }

  /** A turn has returned. */
  end(turn: number): void {
    if (this.#running?.turn !== turn || turn !== this.#attempt.draft.turns.length - 1) return
    const [{ before }, after] = [this.#running, this.#collection()]
    const files = {
      artifacts: changedPaths(before.artifacts, after.artifacts).flatMap(
        (path) => after.artifacts.get(path)?.file ?? [],
      ),
      modified_files: changedPaths(before.modified_files, after.modified_files).map((path) =>
        editBetween(path, before.modified_files.get(path)?.file, after.modified_files.get(path)?.file),
      ),
      complete: true,
    }
    this.#endings.set(turn, after)
    this.#attempt.update('turns', turn, { files })
  }

  /** Only the newest copy of a file is kept, so a turn loses its copy once the file changes again. */
  refresh(): void {
    if (this.#endings.size === 0) return
    const { turns } = this.#attempt.draft
    const now = this.#collection()
    this.#noteLateChanges(turns.length - 1, now)
    for (const [turn, then] of this.#endings) {
      for (const list of LISTS) {
        const files = this.#attempt.draft.turns[turn]?.files
        const isReplaced = ({ path, stored }: RecordedFile): boolean =>
          stored !== null && then[list].get(path)?.content !== now[list].get(path)?.content
        if (!files?.[list].some(isReplaced)) continue
        const kept = files[list].map((file) => (isReplaced(file) ? { ...file, stored: null } : file))
        this.#attempt.update('turns', turn, { files: { ...files, [list]: kept } })
      }
    }
  }

  /** A change after a turn has returned may be the test's, or work that the agent left running. */
  #noteLateChanges(turn: number, now: Collection): void {
    const [then, files] = [this.#endings.get(turn), this.#attempt.draft.turns[turn]?.files]
    if (then && files?.complete && LISTS.some((list) => changedPaths(then[list], now[list]).length > 0))
      this.#attempt.update('turns', turn, { files: { ...files, complete: false } })
  }

  #collection(): Collection {
    const { draft, folder } = this.#attempt
    const byPath = (files: RecordedFile[]): FilesByPath =>
      new Map(
        files.map((file) => [
          file.path,
          { file, content: file.stored ? hashOfFile(join(folder, file.stored)) : file.diff },
        ]),
      )
    return { artifacts: byPath(draft.artifacts), modified_files: byPath(draft.modified_files) }
  }
}
