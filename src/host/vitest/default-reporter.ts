// Vitest's default reporter prints each failed test twice: in its file's list, and with every error at the end. Neither
// can be switched off, so the two methods are wrapped. If they are ever gone, Vitest only prints as much as before.

import type { RunnerTask, RunnerTestFile } from 'vitest'
import type { TestCase, Vitest } from 'vitest/node'

interface Printing {
  printTestCase?: (moduleState: string, test: TestCase) => void
  printErrorsSummary?: (files: RunnerTestFile[], errors: unknown[]) => void
}

function without<Task extends RunnerTask>(task: Task, isLeftOut: (meta: RunnerTask['meta']) => boolean): Task[] {
  if (task.type === 'test') return isLeftOut(task.meta) ? [] : [task]
  return [{ ...task, tasks: task.tasks.flatMap((inner) => without(inner, isLeftOut)) }]
}

/** Keeps Vitest's reporters from listing some tests of a failed file, and from printing their errors. */
export function leaveOutOfReports(vitest: Vitest, isLeftOut: (meta: RunnerTask['meta']) => boolean): void {
  for (const reporter of (vitest as unknown as { reporters?: Printing[] }).reporters ?? []) {
    const { printTestCase, printErrorsSummary } = reporter
    if (!printTestCase || !printErrorsSummary) continue
    reporter.printTestCase = (state, test) => {
      if (state !== 'failed' || !isLeftOut(test.meta())) printTestCase.call(reporter, state, test)
    }
    reporter.printErrorsSummary = (files, errors) => {
      const left = files.flatMap((file) => without(file, isLeftOut))
      printErrorsSummary.call(reporter, left, errors)
    }
  }
}
