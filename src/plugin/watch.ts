// Reruns the eval files that read a changed file, and says what the change did.

import { rmSync } from 'node:fs'
import type { Vitest } from 'vitest/node'
import type { CaseOutcome } from '../../reporters/run-directory/tally.js'
import { watchChanges } from '../../reporters/terminal/watch.js'
import type { UseKind } from '../coordinator/client.js'
import { isRerunDue, rerun } from '../host/vitest/selection.js'
import { readSmallFile } from '../paths/look.js'
import { fromRoot, isInside } from '../paths/paths.js'
import type { Verdict } from '../record/schema.js'
import { findRuns } from '../store/find-runs.js'
import { askGitAhead } from '../store/git-state.js'
import type { RunConfig } from '../store/schema.js'

const LARGEST_SHOWN_BYTES = 256 * 1024

function textOf(path: string): string | undefined {
  const text = readSmallFile(path, LARGEST_SHOWN_BYTES)?.toString()
  return text?.includes('\0') ? undefined : text
}

/** Watch mode's memory between runs. */
export class Watch {
  readonly #vitest: Vitest
  /** For each eval file, the files that it read and the folders that it takes cases from. */
  readonly #uses = new Map<string, { files: Set<string>; dirs: Set<string> }>()
  readonly #written = new Set<string>()
  readonly #removed = new Set<string>()
  readonly #texts = new Map<string, string>()
  readonly #verdicts = new Map<string, Verdict>()
  #edits: { path: string; before: string; after: string }[] = []
  #beforeRerun: NodeJS.Timeout | undefined

  constructor(vitest: Vitest, runsDir: string) {
    this.#vitest = vitest
    const { watcher } = vitest.vite
    watcher.unwatch([runsDir, `${runsDir}/**`])
    for (const event of ['change', 'add', 'unlink'] as const)
      watcher.on(event, (path: string) => this.#onChange(path, event))
  }

  #onChange(path: string, event: string): void {
    // Vitest waits 100 ms for more changes before it runs again.
    clearTimeout(this.#beforeRerun)
    const vitest = this.#vitest
    this.#beforeRerun = setTimeout(() => isRerunDue(vitest) && askGitAhead(vitest.config.root), 20).unref()
    if (this.#written.has(path)) return
    // Starting to watch a file outside the root is reported as its being added.
    if (event === 'unlink') this.#removed.add(path)
    if (
      event === 'add' &&
      !this.#removed.delete(path) &&
      this.#texts.has(path) &&
      this.#texts.get(path) === textOf(path)
    )
      return
    for (const [evalFile, { files, dirs }] of this.#uses) {
      const inDataset = event === 'add' && [...dirs].some((dir) => isInside(dir, path))
      if (files.has(path) || inDataset) rerun(vitest, evalFile)
    }
  }

  /** Forgets what these eval files used, since they are about to say so again. */
  rerunning(evalFiles: readonly string[]): void {
    for (const file of evalFiles) this.#uses.delete(file)
  }

  note(path: string, as: UseKind, by: string): void {
    if (as === 'written') return void this.#written.add(path)
    const uses = this.#uses.get(by) ?? { files: new Set(), dirs: new Set() }
    this.#uses.set(by, uses)
    uses[as === 'dir' ? 'dirs' : 'files'].add(path)
    if (as !== 'dir') this.noteText(path)
    if (!isInside(this.#vitest.config.root, path)) this.#vitest.vite.watcher.add(path)
  }

  /** Remembers a prompt's text, to show how it changes. */
  noteText(path: string): void {
    const [before, after] = [this.#texts.get(path), textOf(path)]
    if (after === undefined || this.#written.has(path)) return
    this.#texts.set(path, after)
    if (before !== undefined && before !== after)
      this.#edits.push({ path: fromRoot(this.#vitest.config.root, path), before, after })
  }

  /** What changed since each case's last result; empty after the first run. */
  async changes(cases: readonly CaseOutcome[], cost: number | null): Promise<string> {
    const isFirst = this.#verdicts.size === 0
    const scored = cases.filter(({ verdict }) => verdict !== 'SKIP')
    const flips = scored.flatMap(({ id, verdict }) => {
      const before = this.#verdicts.get(id)
      this.#verdicts.set(id, verdict)
      return before && before !== verdict ? { id, before, after: verdict } : []
    })
    const edits = this.#edits
    this.#edits = []
    return isFirst ? '' : watchChanges(edits, flips, cost)
  }
}

/** Removes all but the newest finished watch runs of the same name as `newest`. */
export function dropOldWatchRuns(runsDir: string, newest: RunConfig, keep: number): void {
  const runs = findRuns(runsDir, { onDamage() {} }).filter(
    ({ config }) => config.kind === 'watch' && config.name === newest.name,
  )
  for (const run of runs.slice(keep)) if (run.status !== 'running') rmSync(run.dir, { recursive: true, force: true })
}
