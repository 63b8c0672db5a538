// An agent may return its answer as a generator, a stream or a response. Reading that would take it from the test,
// so this watches the test read it.
import { isUtf8 } from 'node:buffer'
import { types } from 'node:util'
import { inScope, type Scope } from '../attempt/scope.js'
import { toStorable } from '../record/storable.js'

type IteratorStep = { done?: boolean; value?: unknown }

/** Server-sent events, the AI SDK's older data stream, and JSON lines. */
const FRAMED = /^(?:(?:data|event|id):|\w:["{[]|\{.*\}\r?\n\{)/

/** Puts a method of our own over one of an object's, if it has that method. */
function around(owner: unknown, name: PropertyKey, wrap: (call: () => unknown) => unknown): void {
  const method = typeof owner === 'object' && owner !== null && Reflect.get(owner, name)
  if (typeof method !== 'function') return
  const value = (...args: unknown[]): unknown => wrap(() => Reflect.apply(method, owner, args))
  Reflect.defineProperty(owner as object, name, { value, writable: true, configurable: true })
}

function whenSettled<Value>(result: unknown, see: (value: Value) => void, onFailure?: () => void): unknown {
  const pass = (value: unknown): unknown => {
    see(value as Value)
    return value
  }
  const rethrow = (error: unknown): never => {
    onFailure?.()
    throw error
  }
  return types.isPromise(result) ? result.then(pass, rethrow) : pass(result)
}

/** The text that the pieces make, or else a marker that holds them. */
function outputOf(pieces: readonly unknown[], modelSpoke: boolean): unknown {
  const bytes = pieces.every(Buffer.isBuffer) ? Buffer.concat(pieces as Buffer[]) : undefined
  const parts = bytes ? (isUtf8(bytes) ? [bytes.toString()] : [bytes]) : pieces
  const text = parts.every((part) => typeof part === 'string') ? parts.join('') : undefined
  // The model's own text says more than the same text in a protocol's frames.
  if (text && !(modelSpoke && FRAMED.test(text))) return text
  return {
    $type: 'stream',
    pieces: text ? [text] : parts.map((part) => (Buffer.isBuffer(part) ? toStorable(part) : part)),
  }
}

/**
 * Gives `onEnd` what `stream` held, as it is stored, once that has been read to its end. It returns a way to ask
 * whether the reading is over, in whatever way.
 */
export function followReturnedStream(stream: unknown, scope: Scope, onEnd: (output: unknown) => void): () => boolean {
  const end = (pieces: readonly unknown[]): void =>
    onEnd(
      outputOf(
        pieces,
        scope.attempt.draft.llm_calls.some((call) => call.text),
      ),
    )
  let hasEnded = false
  const finish = (): void => {
    hasEnded = true
  }
  // An iterator may read through a reader, and then both see each piece. If each saw only some, neither has the whole.
  const seen = { next: [] as unknown[], read: [] as unknown[] }
  const watched = new Set<unknown>()
  const watch = (source: unknown, name: 'next' | 'read'): unknown => {
    if (watched.has(source)) return source
    watched.add(source)
    const [own, other] = [seen[name], seen[name === 'next' ? 'read' : 'next']]
    let cancelled = false
    for (const stop of ['return', 'throw', 'cancel']) {
      around(source, stop, (call) => {
        cancelled = true
        finish()
        return call()
      })
    }
    // A generator's body runs in the context of whoever asks for its next value.
    const see = ({ done, value }: IteratorStep): void => {
      if (!done) return void own.push(types.isUint8Array(value) ? Buffer.from(value) : toStorable(value))
      finish()
      if (!cancelled && (other.length === 0 || other.length === own.length)) end(own)
    }
    around(source, name, (call) => whenSettled(inScope(scope, call), see, finish))
    return source
  }
  watch(stream, 'next')
  around(stream, Symbol.asyncIterator, (call) => watch(call(), 'next'))
  around(stream, 'getReader', (call) => watch(call(), 'read'))
  if (typeof stream === 'object' && stream !== null && 'bodyUsed' in stream) {
    around(stream, 'text', (call) => whenSettled<string>(call(), (text) => end([text])))
    around(stream, 'json', (call) => whenSettled(call(), (value) => onEnd(toStorable(value))))
  }
  return () => hasEnded
}
