// These queues start a waiting task from the one that just ended, which may be another case's.
import { currentContext, inScope } from '../../attempt/scope.js'
import { type Foreign, intercept } from '../../transports/intercept.js'
import type { Hook } from './hook.js'
import { wrapWith } from './hook.js'

/** Only our own context is carried over to the task, so the agent's stays as it would be. */
const keepingCase = (enqueue: Foreign): Foreign =>
  intercept(enqueue, (add, args) => {
    const [task, ...rest] = args
    if (typeof task !== 'function') return add(args)
    const scope = currentContext()
    const bound = intercept(task as Foreign, (run, given) => inScope(scope, () => run(given)))
    return add([bound, ...rest])
  })

const loses = 'a call that waits in a shared queue may be recorded in the wrong case'

/** `p-queue`, which is behind LangChain's `maxConcurrency`, and `p-limit`. */
export const queues: Hook[] = [
  { package: 'p-queue', file: /^dist\/index\.js$/, names: ['PQueue.add'], loses, wrap: keepingCase },
  {
    package: 'p-limit',
    file: /^index\.js$/,
    names: ['pLimit'],
    loses,
    wrap: wrapWith((make, args) => {
      const limit = make(args)
      return typeof limit === 'function' ? keepingCase(limit as Foreign) : limit
    }),
  },
]
