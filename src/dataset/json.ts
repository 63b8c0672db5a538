// `JSON.parse` rounds big integers, drops the first of a doubled key and does not always say where it failed.
import { createRequire } from 'node:module'
import type * as Jsonc from 'jsonc-parser'
import { oneLine } from '../text/format.js'
import {
  type DatasetFile,
  lineFinder,
  MAX_CASES,
  MAX_DEPTH,
  numberOrText,
  type Path,
  setOwn,
  TOO_MANY,
} from './source.js'

/** Pasted text has no-break spaces between values, and joined files have a BOM there. The parser takes neither. */
const STRING_OR_ODD_SPACE = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|[\xa0\ufeff]/g
const BAD_STRING = /^(?:UnexpectedEndOfString|Invalid(?:Unicode|EscapeCharacter|Character))$/

let library: typeof Jsonc | undefined

type Container = { value: unknown[] | Record<string, unknown>; start: number; key?: string }

/** The JSON values in `written`, one after another. Comments and trailing commas are allowed. */
export function parseJson(written: string, refuse: (line: number, problem: string) => Error): DatasetFile[] {
  library ??= createRequire(import.meta.url)('jsonc-parser') as typeof Jsonc
  const { printParseErrorCode, visit } = library
  const text = /[\xa0\ufeff]/.test(written)
    ? written.replace(STRING_OR_ODD_SPACE, (found) => found.trim() || ' ')
    : written
  const lineAt = lineFinder(text)

  /** A missing bracket shows only later, so the message also says where it opened. */
  function invalid(code: string, at: number, inside: Container | undefined): Error {
    const line = lineAt(Math.min(at, text.trimEnd().length))
    if (BAD_STRING.test(code))
      return refuse(
        line,
        'invalid JSON: a string is not closed, or holds a line break, tab or lone backslash. Write \\n, \\t or \\\\.',
      )
    const opened = inside?.start ?? at
    let wanted =
      inside && !Array.isArray(inside.value) && inside.key === undefined ? 'a key in double quotes' : 'a value'
    if (code === 'ColonExpected') wanted = '":"'
    if (/^(?:Comma|Close)/.test(code)) wanted = `"," or "${text[opened] === '[' ? ']' : '}'}"`
    const rest = text.slice(at, at + 30).split('\n')[0] ?? ''
    const found = rest ? `\`${oneLine(rest)}\`` : 'the end of the text'
    const place = lineAt(opened) < line ? ` (inside the "${text[opened]}" of line ${lineAt(opened)})` : ''
    const hint = /^-?(?:NaN|Infinity|None|undefined)/.test(rest) ? ' Write null for a missing value.' : ''
    return refuse(line, `invalid JSON: expected ${wanted} but found ${found}${place}.${hint}`)
  }

  /** The first value from an offset on, where it starts and what follows does. `members` is given their offsets. */
  function read(from: number, members?: Map<string, number>): { value: unknown; start?: number; next: number } {
    const result: ReturnType<typeof read> = { value: null, next: text.length }
    const open: Container[] = []
    const add = (value: unknown, at: number): void => {
      const parent = open.at(-1)
      if (!parent) return void Object.assign(result, { value, start: from + at })
      if (open.length === 1) members?.set(parent.key ?? String(parent.value.length), from + at)
      if (Array.isArray(parent.value)) parent.value.push(value)
      else setOwn(parent.value, parent.key ?? '', value)
      parent.key = undefined
    }
    const begin = (value: Container['value'], at: number): void => {
      if (open.length >= MAX_DEPTH)
        throw refuse(lineAt(from + at), `values nest more than ${MAX_DEPTH} deep. Flatten them.`)
      add(value, at)
      open.push({ value, start: from + at })
    }
    // The parser says that a container has ended before it checks the bracket.
    const end = (at: number): void =>
      void (text[from + at] === (Array.isArray(open.at(-1)?.value) ? ']' : '}') && open.pop())
    visit(
      text.slice(from),
      {
        onObjectBegin: (at) => begin({}, at),
        onArrayBegin: (at) => begin([], at),
        onObjectEnd: end,
        onArrayEnd: end,
        onObjectProperty(key, at) {
          const parent = open.at(-1) as Container
          if (Object.hasOwn(parent.value, key))
            throw refuse(lineAt(from + at), `the key "${oneLine(key)}" appears twice. Remove one.`)
          parent.key = key
        },
        onLiteralValue: (value, at, length) =>
          add(typeof value === 'number' ? numberOrText(text.slice(from + at, from + at + length)) : value, at),
        onError(error, at) {
          const code = printParseErrorCode(error)
          if (code !== 'EndOfFileExpected') throw invalid(code, from + at, open.at(-1))
          result.next = from + at + (text[from + at] === ',' ? 1 : 0)
        },
      },
      { allowTrailingComma: true, allowEmptyContent: true },
    )
    return result
  }

  // Offsets are found on demand, since most values are never asked for. A whole syntax tree takes far more memory.
  const membersAt = new Map<number, Map<string, number>>()
  function locate(start: number, [key, ...deeper]: Path): { at: number; found: boolean } {
    if (key === undefined) return { at: start, found: true }
    if (!membersAt.has(start)) read(start, membersAt.set(start, new Map()).get(start))
    const at = membersAt.get(start)?.get(String(key))
    return at === undefined ? { at: start, found: false } : locate(at, deeper)
  }

  const sources: DatasetFile[] = []
  for (let from = 0; ; ) {
    const { value, start, next } = read(from)
    if (start === undefined) return sources
    if (sources.length === MAX_CASES) throw refuse(lineAt(start), TOO_MANY)
    sources.push({
      value,
      lineOf: (path) => lineAt(locate(start, path).at),
      spellingOf(path) {
        const { at, found } = locate(start, path)
        return found ? /^-?\d[\d.eE+-]*/.exec(text.slice(at))?.[0] : undefined
      },
    })
    from = next
  }
}
