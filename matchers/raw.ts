import { UserError } from '../src/errors/user-error.js'
import { tryParse } from '../src/json/raw.js'

// A registered symbol, since the matchers and `raw` may come from two copies of this module.
const RAW = Symbol.for('vitest-runrecord.raw')

/** Exact source text, as `raw()` returns it. */
export interface RawText {
  readonly text: string
}

/** Exact source text for `toHaveReceivedRawArg`: `raw('42.0')` matches `42.0` and not `42`. A string needs its quotes. */
export function raw(text: string): RawText {
  if (typeof text !== 'string') throw new UserError(`raw() takes source text as a string, such as raw('42.0').`)
  const marked = {
    text,
    [RAW]: true,
    // Only a comparison of parsed values gets here, and it would otherwise never match.
    asymmetricMatch(): never {
      const instead = tryParse(text) === undefined ? '' : ` Here, write the value itself: ${text}.`
      throw new UserError(`raw() works only in toHaveReceivedRawArg, outside asymmetric matchers.${instead}`)
    },
  }
  return marked
}

/** Whether a value came from `raw()`. */
export function isRaw(value: unknown): value is RawText {
  return typeof value === 'object' && value !== null && RAW in value
}
