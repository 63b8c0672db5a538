// `JSON.parse` rounds big integers, drops the first of a doubled key and does not always say where it failed.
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

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?(?![\w.])/y
const WORD = /(?:true|false|null)\b/y
// biome-ignore lint/suspicious/noControlCharactersInRegex: JSON forbids these inside a string
const PLAIN_STRING = /"[^"\\\x00-\x1f]*"/y
const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//y

type Refuse = (line: number, problem: string) => Error

/** The JSON values in `text`, one after another. Comments and trailing commas are allowed. */
export function parseJson(text: string, refuse: Refuse): DatasetFile[] {
  const reader = new Reader(text, refuse)
  const sources: DatasetFile[] = []
  while (reader.peek() !== undefined) {
    const start = reader.at
    if (sources.length === MAX_CASES) throw refuse(reader.lineAt(start), TOO_MANY)
    sources.push({
      value: reader.value(0),
      lineOf: (path) => reader.lineAt(reader.locate(start, path).offset),
      spellingOf(path) {
        const { offset, found } = reader.locate(start, path)
        reader.at = offset
        return found ? reader.match(NUMBER) : undefined
      },
    })
    if (reader.peek() === ',') reader.at++
  }
  return sources
}

class Reader {
  at = 0
  readonly lineAt: (offset: number) => number
  private readonly members = new Map<number, Map<string, number>>()

  constructor(
    private readonly text: string,
    private readonly refuse: Refuse,
  ) {
    this.lineAt = lineFinder(text)
  }

  /** The next character that is neither space nor comment. Joined files leave a BOM between values. */
  peek(): string | undefined {
    for (;;) {
      const char = this.text[this.at]
      if (char === ' ' || char === '\n' || char === '\t' || char === '\xa0' || char === '\ufeff') this.at++
      else if (char !== '/' || !this.match(COMMENT)) return char
    }
  }

  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at
    if (!pattern.test(this.text)) return undefined
    const start = this.at
    this.at = pattern.lastIndex
    return this.text.slice(start, this.at)
  }

  /** Reads a value. `offsets` is given where each of its members starts. */
  value(depth: number, offsets?: Map<string, number>): unknown {
    const char = this.peek()
    if (char === '"') return this.string()
    if (char === '[' || char === '{') return this.container(char === '[' ? [] : {}, depth, offsets)
    const number = this.match(NUMBER)
    if (number) return numberOrText(number)
    const word = this.match(WORD)
    if (!word) throw this.expected('a value')
    return word === 'null' ? null : word === 'true'
  }

  /** Where the value at `path` starts. Found on demand, since most values are never asked for. */
  locate(start: number, path: Path): { offset: number; found: boolean } {
    let offset = start
    for (const key of path) {
      let offsets = this.members.get(offset)
      if (!offsets) {
        offsets = new Map()
        this.at = offset
        this.value(0, offsets)
        this.members.set(offset, offsets)
      }
      const next = offsets.get(String(key))
      if (next === undefined) return { offset, found: false }
      offset = next
    }
    return { offset, found: true }
  }

  private container(into: unknown[] | Record<string, unknown>, depth: number, offsets?: Map<string, number>): unknown {
    if (depth >= MAX_DEPTH) throw this.error(`values nest more than ${MAX_DEPTH} deep. Flatten them.`)
    const close = Array.isArray(into) ? ']' : '}'
    const opened = this.at++
    while (this.peek() !== close) {
      const key = Array.isArray(into) ? String(into.length) : this.key(into, opened)
      this.peek()
      offsets?.set(key, this.at)
      if (Array.isArray(into)) into.push(this.value(depth + 1))
      else setOwn(into, key, this.value(depth + 1))
      if (this.peek() === ',') this.at++
      else if (this.peek() !== close) throw this.expected(`"," or "${close}"`, opened)
    }
    this.at++
    return into
  }

  private key(object: object, opened: number): string {
    if (this.peek() !== '"') throw this.expected('a key in double quotes', opened)
    const key = this.string()
    if (Object.hasOwn(object, key)) throw this.error(`the key "${oneLine(key)}" appears twice. Remove one.`)
    if (this.peek() !== ':') throw this.expected('":"', opened)
    this.at++
    return key
  }

  private string(): string {
    const plain = this.match(PLAIN_STRING)
    if (plain) return plain.slice(1, -1)
    let end = this.at + 1
    while (end < this.text.length && this.text[end] !== '"') end += this.text[end] === '\\' ? 2 : 1
    try {
      const value: string = JSON.parse(this.text.slice(this.at, end + 1))
      this.at = end + 1
      return value
    } catch {
      throw this.error(
        'invalid JSON: a string is not closed, or holds a line break, tab or lone backslash. Write \\n, \\t or \\\\.',
      )
    }
  }

  /** A missing bracket shows only later, so the message also says where it opened. */
  private expected(what: string, opened = this.at): Error {
    const rest = this.text.slice(this.at, this.at + 30).split('\n')[0]
    const line = this.lineAt(Math.min(this.at, this.text.trimEnd().length))
    const first = this.lineAt(opened)
    const inside = first < line ? ` (inside the "${this.text[opened]}" of line ${first})` : ''
    const found = rest ? `\`${oneLine(rest)}\`` : 'the end of the text'
    const hint = /^-?(?:NaN|Infinity|None|undefined)/.test(rest ?? '') ? ' Write null for a missing value.' : ''
    return this.refuse(line, `invalid JSON: expected ${what} but found ${found}${inside}.${hint}`)
  }

  private error(problem: string): Error {
    return this.refuse(this.lineAt(this.at), problem)
  }
}
