// What our reporters need of Vitest beyond its reporter API.
import type { RunnerTestFile } from 'vitest'
import type { TestCase, TestModule, Vitest } from 'vitest/node'

/** Vitest's reporter API wraps the runner's tasks, and keeps them under `task`. */
export const taskOf = <Task>(reported: TestCase | TestModule): Task => (reported as unknown as { task: Task }).task

/** Whether a file has a `.only`. Only Vitest 5 says so. */
export const containsOnly = (file: RunnerTestFile): boolean => Boolean(Reflect.get(file, 'containsOnly'))

/** Under `--merge-reports`, the files of every shard, before Vitest reports them. */
export const mergedFiles = (vitest: Vitest): RunnerTestFile[] => vitest.state.blobs?.files ?? []

/** The part of Vitest's default reporter that draws the live lines at the foot of a terminal. It is not public. */
type WithLiveLines = { summary?: { createSummary?: () => string[] } }

/** Adds a line to those that are redrawn at the foot of a terminal. It gives false if no reporter draws any. */
export function addLiveLine(vitest: Vitest, line: () => string | undefined): boolean {
  let isAdded = false
  for (const { summary } of (vitest as unknown as { reporters?: WithLiveLines[] }).reporters ?? []) {
    const draw = summary?.createSummary?.bind(summary)
    if (!summary || !draw) continue
    summary.createSummary = () => {
      const ours = line()
      return ours === undefined ? draw() : [...draw().slice(0, -1), ours, '']
    }
    isAdded = true
  }
  return isAdded
}
