// What a worker knows of the modules that it has evaluated. Vitest keeps this on a global that it does not document.
import type { WorkerGlobalState } from 'vitest'

const workerState = (): WorkerGlobalState | undefined => Reflect.get(globalThis, '__vitest_worker__')

/** Whether a module that one eval file loaded stays loaded for the worker's next. */
export function keepsModules(): boolean {
  return workerState()?.config.isolate === false
}

/** The path of the module whose top-level code is running; undefined in code that no module's evaluation led to. */
export function evaluatingModule(): string | undefined {
  const { prepareStackTrace, stackTraceLimit } = Error
  const holder: { stack?: NodeJS.CallSite[] } = {}
  let files: string[]
  try {
    Object.assign(Error, { prepareStackTrace: (_: unknown, sites: unknown) => sites, stackTraceLimit: 100 })
    Error.captureStackTrace(holder)
    files = holder.stack?.map((site) => site.getFileName() ?? '') ?? []
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit })
  }
  // The frames below the evaluator's are those of the modules that are waiting for this one.
  const evaluator = files.findIndex((file) => /[\\/]vitest[\\/]dist[\\/]module-evaluator\.js$/.test(file))
  const modules = workerState()?.evaluatedModules
  return evaluator === -1 ? undefined : files.slice(0, evaluator).findLast((file) => modules?.getModulesByFile(file))
}

/** The paths of the modules that an eval file and the setup files import, directly or not. */
export function modulesUnder(evalFile: string): Set<string> {
  const state = workerState()
  const roots = [evalFile, ...(state?.config.setupFiles ?? [])]
  const modules = new Set(roots.flatMap((file) => [...(state?.evaluatedModules.getModulesByFile(file) ?? [])]))
  for (const { imports } of modules) {
    for (const id of imports) {
      const imported = state?.evaluatedModules.getModuleById(id)
      if (imported) modules.add(imported)
    }
  }
  return new Set([...modules].map(({ file }) => file))
}
