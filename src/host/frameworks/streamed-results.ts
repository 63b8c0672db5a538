// Whether a framework is still at work behind the streamed result that it gave. Reading the result would change that.
import { types } from 'node:util'
import { asFields } from '../../wire/fields.js'

/** A way to ask whether the loop behind a result goes on; undefined if it is no framework's streamed result. */
export function loopBehind(result: object): (() => boolean) | undefined {
  // The AI SDK's own `steps` would start to read the stream.
  const steps = 'fullStream' in result ? asFields(Reflect.get(result, '_steps')) : {}
  const { isPending } = steps
  if (typeof isPending === 'function') return () => isPending.call(steps) === true
  // OpenAI Agents.
  if (!('toTextStream' in result && 'completed' in result && types.isPromise(result.completed))) return undefined
  let goesOn = true
  const end = (): void => {
    goesOn = false
  }
  result.completed.then(end, end)
  return () => goesOn
}
