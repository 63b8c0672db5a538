// How Vitest collects tests: the suite that is being declared, and the fixtures that a function asks for.
import { type RunnerTask, TestRunner } from 'vitest'

type Collector = ReturnType<typeof TestRunner.getCurrentSuite>

/** The suite that is being declared. Its `tasks` end with the one declared last. */
export const currentSuite = (): Collector => TestRunner.getCurrentSuite()

/** The last answer for a test without tags, since a dataset asks once for each row. */
let last: { suite: Collector; timeout: number } | undefined

/** The timeout that Vitest would give a test. Tags and config can set it, so Vitest is asked with a throwaway task. */
export function timeoutFor(suite: Collector, options: Record<string, unknown>): number {
  const given = options.timeout ?? suite.options?.timeout ?? (!options.tags && last?.suite === suite && last.timeout)
  if (typeof given === 'number') return given
  const { timeout } = suite.task('', { tags: options.tags as string[] })
  suite.tasks.pop()
  if (!options.tags) last = { suite, timeout }
  return timeout
}

/** Makes a wrapper ask for the same fixtures as `original`. Vitest reads them from a function's source. */
export function withFixturesOf<Wrapper extends object>(original: object, wrapper: Wrapper): Wrapper {
  return Object.assign(wrapper, { toString: () => original.toString() })
}

/**
 * Shows each test and suite that is declared from now on, with its own options. Vitest keeps only those that it knows.
 * Every form of `test` goes through the collector's `test.fn`, and a `describe` joins its `tasks` before its body runs.
 */
export function onDeclared(see: (task: RunnerTask, options: object) => void, collector = currentSuite()): void {
  const { tasks, test } = collector
  // The top collector serves every file of a worker.
  if (Object.hasOwn(tasks, 'push')) return
  function push(task: (typeof tasks)[number]): number {
    if (task.type === 'collector') {
      const isOwn = ([key, value]: [string, unknown]): boolean => Reflect.get(collector.options ?? {}, key) !== value
      see(task.suite as RunnerTask, Object.fromEntries(Object.entries(task.options ?? {}).filter(isOwn)))
      onDeclared(see, task)
    }
    return Array.prototype.push.call(tasks, task)
  }
  function fn(this: unknown, ...args: unknown[]): void {
    Reflect.apply(Reflect.get(test, 'fn'), this, args)
    if (typeof args[1] === 'object' && args[1] !== null) see(tasks.at(-1) as RunnerTask, args[1])
  }
  Object.defineProperty(tasks, 'push', { value: push })
  Object.assign(collector, { test: Object.create(test, { fn: { value: fn } }) })
}
