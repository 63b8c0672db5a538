import { currentScope, inScope, worker } from '../scope.js'
import { type Foreign, type Hook, intercept } from './hook.js'

/**
 * The queue behind LangChain's `maxConcurrency`. It starts a waiting task from the one that just ended, which may
 * be another case's. Only our own context is carried over, so the agent's stays as it would be.
 */
export const pQueue: Hook = {
  package: 'p-queue',
  file: /^dist\/index\.js$/,
  names: ['PQueue.add'],
  loses: 'a call that waits in a shared queue may be recorded in the wrong case',
  wrap: (original) =>
    intercept(original, (add, args) => {
      const [task, ...rest] = args
      if (typeof task !== 'function') return add(args)
      const scope = currentScope()
      const bound = intercept(task as Foreign, (run, given) =>
        scope ? inScope(scope, () => run(given)) : worker.storage.exit(() => run(given)),
      )
      return add([bound, ...rest])
    }),
}
