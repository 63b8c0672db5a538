import type { SerializedError, TestModule, TestProject, TestRunEndReason } from 'vitest/node'
import { isPoolError } from '../host/vitest/errors.js'
import { fromRoot } from '../paths/paths.js'
import { oneLine, plural } from '../text/format.js'

/** What Vitest knows when a run ends. */
export interface RunEnd {
  modules: readonly TestModule[]
  errors: readonly SerializedError[]
  reason: TestRunEndReason
}

/**
 * What fails a run whatever its gates say. `unfinished` are the problems that also mean that cases are missing;
 * `others` leave the run whole.
 */
export function problemsOf(
  { modules, errors, reason }: RunEnd,
  project: TestProject,
  root: string,
): { unfinished: string[]; others: string[] } {
  const unfinished: string[] = []
  const others: string[] = []
  for (const error of errors) {
    const message = oneLine(String(error.message ?? error), 300)
    // A file whose worker died before it reported anything is not among the modules, so only this error tells of it.
    if (isPoolError(error)) unfinished.push(`A worker died or did not start: ${message}`)
    else others.push(`Unhandled error: ${message}`)
  }
  for (const module of modules) {
    const file = fromRoot(root, module.moduleId)
    if (module.project !== project) {
      if (!module.ok() || module.state() === 'pending' || module.state() === 'queued')
        others.push(`${file} failed in the project "${module.project.name}".`)
      continue
    }
    const tests = [...module.children.allTests()]
    const pending = tests.filter((test) => test.result().state === 'pending').length
    const [error] = [module, ...module.children.allSuites()].flatMap((suite) => suite.errors())
    if (error)
      unfinished.push(
        `${file} ${tests.length === 0 ? 'failed to load' : 'failed outside its tests'}: ${oneLine(error.message, 400)}`,
      )
    else if (reason === 'interrupted') continue
    else if (pending > 0) unfinished.push(`${file} did not finish ${plural(pending, 'case')}: its worker died.`)
    else if (module.state() === 'pending' || module.state() === 'queued')
      unfinished.push(`${file} did not finish: its worker died.`)
  }
  return { unfinished, others }
}
