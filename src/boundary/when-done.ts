// Tells how a function's work ended, in whatever form it comes back, without changing what its caller gets.
import { types } from 'node:util'
import { currentScope, inScope } from '../attempt/scope.js'

/** What a function gave or threw. */
export type CallOutcome = ({ result: unknown } | { error: unknown }) & {
  /** It came at once, and not through a promise. */
  sync?: boolean
  /** For an async generator: what it returned, and whether its reader left it before its end. */
  stream?: { returned?: unknown; abandoned?: boolean }
}

const isAsyncGenerator = (value: unknown): value is AsyncGenerator =>
  types.isGeneratorObject(value) && Symbol.asyncIterator in value

/** Whether `await` would wait for a value. */
export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof value === 'object' && value !== null && 'then' in value && typeof value.then === 'function'

function once(onEnd: (ending: CallOutcome) => void): typeof onEnd {
  let ended = false
  return (ending) => {
    if (!ended) onEnd(ending)
    ended = true
  }
}

/** Calls `onEnd` once `fn`'s result, promise, thenable or async generator has ended, and returns what `fn` gave. */
export function whenDone<Result>(
  fn: () => Result,
  onEnd: (ending: CallOutcome) => void,
  onYield?: (value: unknown) => void,
): Result {
  let result: Result
  try {
    result = fn()
  } catch (error) {
    onEnd({ error, sync: true })
    throw error
  }
  if (types.isPromise(result)) {
    const plain = Object.getPrototypeOf(result) === Promise.prototype && Object.keys(result).length === 0
    // The derived promise is returned, so a rejection that nobody handles is still reported as such.
    const derived = result.then(
      (value) => {
        if (plain && isAsyncGenerator(value)) return follow(value, onEnd, onYield)
        onEnd({ result: value })
        return value
      },
      (error) => {
        onEnd({ error })
        throw error
      },
    )
    return (plain ? derived : keep(result, derived)) as Result
  }
  if (isAsyncGenerator(result)) return follow(result, (ending) => onEnd({ ...ending, sync: true }), onYield) as Result
  if (isThenable(result)) watchThen(result, onEnd)
  else onEnd({ result, sync: true })
  return result
}

/** A database query runs each time its `then` is called, so only the caller's own call is watched. */
function watchThen(thenable: PromiseLike<unknown>, onEnd: (ending: CallOutcome) => void): void {
  const { then } = thenable
  const end = once(onEnd)
  const value = (onValue?: (result: unknown) => unknown, onError?: (error: unknown) => unknown): unknown =>
    Reflect.apply(then, thenable, [
      (result: unknown) => {
        end({ result })
        return onValue ? onValue(result) : result
      },
      (error: unknown) => {
        end({ error })
        if (onError) return onError(error)
        throw error
      },
    ])
  Reflect.defineProperty(thenable, 'then', { value, writable: true, configurable: true })
}

/** A promise with methods of its own, such as an SDK's, goes back as it is. */
function keep<Own>(own: Own, derived: Promise<unknown>): Own {
  derived.catch(() => {})
  return own
}

/** A streaming tool's result is what it returns, or else the last value that it yields. */
function follow(
  steps: AsyncGenerator,
  onEnd: (ending: CallOutcome) => void,
  onYield?: (value: unknown) => void,
): AsyncGenerator {
  // A generator's body runs in the context of whoever asks for its next value.
  const scope = currentScope()
  let last: unknown
  const end = once(onEnd)
  for (const method of ['next', 'return', 'throw'] as const) {
    const advance = steps[method].bind(steps)
    const value = async (given: unknown): Promise<IteratorResult<unknown>> => {
      try {
        const step = await (scope ? inScope(scope, () => advance(given)) : advance(given))
        if (!step.done || step.value !== undefined) last = step.value
        if (step.done) end({ result: last, stream: { returned: step.value, abandoned: method !== 'next' } })
        else onYield?.(step.value)
        return step
      } catch (error) {
        end({ error, stream: { abandoned: method !== 'next' } })
        throw error
      }
    }
    Object.defineProperty(steps, method, { value, writable: true, configurable: true })
  }
  return steps
}
