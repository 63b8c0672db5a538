// Vitest's `--changed` follows imports only. What else an eval file reads is known from the runs that it was in.
import { posix, resolve } from 'node:path'
import type { TestProject } from 'vitest/node'
import { cliOptionsOf, widenChanged } from '../host/vitest/selection.js'
import { fromRoot, isInside } from '../paths/paths.js'
import { findRuns, isComparable } from '../store/find-runs.js'
import type { SourceFile } from '../store/schema.js'
import { plural } from '../text/format.js'
import { hashFile } from './sources.js'

const IS_CODE = /\.[cm]?[jt]sx?$/

/** What each eval file used, newest first, back to the last whole run. A filtered run shows only a part of it. */
function sourcesByFile(runsDir: string, name: string | null): Map<string, SourceFile[]> {
  const byFile = new Map<string, SourceFile[]>()
  for (const run of findRuns(runsDir, { onDamage() {} })) {
    if (run.config.name !== name || run.config.kind === 'import') continue
    for (const source of run.sources()) if (!byFile.get(source.file)?.push(source)) byFile.set(source.file, [source])
    if (isComparable(run)) break
  }
  return byFile
}

/** Whether a new file lies where a dataset of one file, or one folder, a case would pick it up. */
function joinsDataset(path: string, sources: readonly SourceFile[]): boolean {
  const files = [...new Set(sources.flatMap((source) => (source.as === 'dataset' ? source.path : [])))]
  const place = (file: string): string => `${posix.dirname(file)}/*${posix.extname(file)}`
  const inCaseFolder = (file: string): string => `${posix.dirname(posix.dirname(file))}/*/${posix.basename(file)}`
  return files.some((file) => place(file) === place(path) || inCaseFolder(file) === inCaseFolder(path))
}

/** Makes `--changed` and `related` run the eval files whose prompts, rubrics, datasets or other files changed. */
export function followReadFiles(project: TestProject, runsDir: string, name: string | null): void {
  const { vitest } = project
  const { root } = vitest.config
  widenChanged(vitest, (others, changedPaths) => {
    const changed = changedPaths.filter((path) => !isInside(runsDir, path)).map((path) => fromRoot(root, path))
    const byFile = sourcesByFile(runsDir, name)
    const known = new Set([...byFile.values()].flat().map(({ path }) => path))
    const sourcesOf = (file: string): SourceFile[] | undefined => byFile.get(fromRoot(root, file))
    // With `--since-last-run`, Vitest lists only the modules that changed.
    const isStale = (sources: SourceFile[]): boolean =>
      [...new Map(sources.toReversed().map(({ path, sha256 }) => [path, sha256]))].some(
        ([path, sha256]) => hashFile(resolve(root, path)) !== sha256,
      )
    const isAffected = (sources: SourceFile[]): boolean =>
      sources.some(({ path }) => changed.includes(path)) ||
      changed.some((path) => !known.has(path) && joinsDataset(path, sources)) ||
      (cliOptionsOf(vitest).sinceLastRun === true && isStale(sources))
    const evals = others.filter((spec) => spec.project === project)
    const data = changed.find((path) => !IS_CODE.test(path))
    const unknown = data === undefined ? [] : evals.filter((spec) => !sourcesOf(spec.moduleId))
    if (unknown.length > 0) {
      vitest.logger.warn(
        `Running ${plural(unknown.length, 'more eval file')}, since no stored run shows whether they read ${data}.`,
      )
    }
    return [...unknown, ...evals.filter((spec) => isAffected(sourcesOf(spec.moduleId) ?? []))]
  })
}
