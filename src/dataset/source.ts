import { UserError } from '../errors/user-error.js'
import { placeOf } from '../text/read-file.js'

/** The most that one dataset may hold, over all its files. */
export const MAX_BYTES = 64 * 2 ** 20
/** The most cases that one dataset may hold. */
export const MAX_CASES = 200_000
/** The message for a dataset past `MAX_CASES`. */
export const TOO_MANY = 'the dataset is over the limit of 200,000 cases. Split it into several.'
/** The deepest that a value may nest. */
export const MAX_DEPTH = 100

/** The keys and indexes that lead to a value. */
export type Path = (string | number)[]

/** A parsed value that remembers how it was written. */
export interface DatasetFile {
  value: unknown
  /** The line of the value at `path`, or of the nearest value around it that exists. */
  lineOf(path: Path): number | null
  /** The text of the unquoted number or word at `path`, such as `1.10`. */
  spellingOf(path: Path): string | undefined
}

/** One case as its file has it. */
export interface RawRow extends DatasetFile {
  value: Record<string, unknown>
  file: string
  line: number | null
  format: 'json' | 'yaml' | 'table' | 'code'
  /** The name of the file or folder, if that holds this case alone. */
  name?: string
  /** The case's own folder. */
  dir?: string
  /** Whether the table may write a thousand as `1.000`. */
  decimalComma?: boolean
}

/** An error at a line of a file. */
export function errorAt(file: string, line: number | null, problem: string): UserError {
  return new UserError(`${placeOf(file, line)}: ${problem}`)
}

/** The number that `text` spells, or the text itself where a number would lose an integer's digits. */
export function numberOrText(text: string): number | string {
  const value = Number(text)
  const rounded = Math.abs(value) > Number.MAX_SAFE_INTEGER && !/e/i.test(text)
  return rounded || !Number.isFinite(value) ? text : value
}

/** Sets an own property, also one named `__proto__`. */
export function setOwn(target: Record<string, unknown>, key: string, value: unknown): void {
  if (key !== '__proto__') target[key] = value
  else Object.defineProperty(target, key, { value, enumerable: true, writable: true, configurable: true })
}

/** A function from an offset in `text` to its line. */
export function lineFinder(text: string): (offset: number) => number {
  const breaks: number[] = []
  for (let at = text.indexOf('\n'); at !== -1; at = text.indexOf('\n', at + 1)) breaks.push(at)
  return (offset) => {
    let [low, high] = [0, breaks.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if ((breaks[middle] as number) < offset) low = middle + 1
      else high = middle
    }
    return low + 1
  }
}
