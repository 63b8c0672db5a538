// How Vitest collects tests: the suite that is being declared, and the fixtures that a function asks for.
import { TestRunner } from 'vitest'

type Collector = ReturnType<typeof TestRunner.getCurrentSuite>

/** The suite that is being declared. Its `tasks` end with the one declared last. */
export const currentSuite = (): Collector => TestRunner.getCurrentSuite()

const defaultTimeouts = new WeakMap<Collector, number>()

/** The timeout that Vitest would give a test. Tags and config can set it, so Vitest is asked with a throwaway task. */
export function timeoutFor(suite: Collector, options: Record<string, unknown>): number {
  const given = options.timeout ?? suite.options?.timeout ?? (options.tags ? undefined : defaultTimeouts.get(suite))
  if (typeof given === 'number') return given
  const { timeout } = suite.task('', { tags: options.tags as string[] })
  suite.tasks.pop()
  if (!options.tags) defaultTimeouts.set(suite, timeout)
  return timeout
}

/** Makes a wrapper ask for the same fixtures as `original`. Vitest reads them from a function's source. */
export function withFixturesOf<Wrapper extends object>(original: object, wrapper: Wrapper): Wrapper {
  return Object.assign(wrapper, { toString: () => original.toString() })
}
