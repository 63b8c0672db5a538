import { asStored } from '../../src/store/write.js'
import { findSpans } from './find.js'
import { isJson, mapJsonText } from './json-text.js'
import { BUILT_IN_RULES, isSecretField, ruleOf, type ScrubRule } from './rules.js'
import { userRule } from './user-rule.js'

/** What a scrub did. It holds no replaced value. */
export interface ScrubSummary {
  /** For each kind, how many distinct values were found, and in how many places. */
  replaced: { kind: string; values: number; places: number }[]
  /** What could not be scrubbed with certainty. `paths` are the first few, themselves scrubbed. */
  left_out: { what: string; count: number; paths: string[] }[]
}

const MOST_PATHS = 20
const MOST_NESTING = 20
/** One expression cannot hold any number of alternatives. */
const VALUES_A_RULE = 200
/** Claude Code's partial messages. A value can be split between two, and the whole message follows them. */
const STREAM_DELTA = /^\{\s*"type":\s*"stream_event"/

/** The placeholder of the `number`th value of a kind. It needs no escape in JSON, YAML, CSV, HTML, a URL or a file name. */
export const placeholderText = (kind: string, number: number): string => `__${kind.toUpperCase()}_${number}__`

/** Names a value that has no placeholder yet. It is the `number`th of its kind in this scrub. */
export type PlaceholderSource = (kind: string, number: number, value: string) => string

/** Replaces sensitive values with numbered placeholders. A number, unlike a hash, cannot confirm a guess. */
export class Scrubber {
  readonly #given: ScrubRule[]
  readonly #source: PlaceholderSource
  #rules: ScrubRule[]
  readonly #placeholders = new Map<string, { kind: string; text: string }>()
  readonly #numbers = new Map<string, number>()
  readonly #learnt = new Set<string>()
  readonly #places = new Map<string, number>()
  readonly #leftOut = new Map<string, ScrubSummary['left_out'][number]>()
  /** Short texts in which nothing was found. Keys and ids come round again and again. */
  readonly #clean = new Set<string>()

  constructor(patterns: readonly string[], source: PlaceholderSource = placeholderText) {
    this.#source = source
    this.#rules = this.#given = [...BUILT_IN_RULES, ...patterns.map((pattern, at) => userRule(pattern, at + 1))]
  }

  /**
   * Runs `pass` until it learns nothing new. A password known only from `password=` may have stood alone in a file
   * that was read earlier.
   */
  settle(pass: () => void): void {
    for (let known = -1; known !== this.#learnt.size; ) {
      known = this.#learnt.size
      const values = [...this.#learnt]
        .sort((a, b) => b.length - a.length)
        .map((value) => value.replace(/[^\w]/g, '\\$&'))
      this.#rules = [...this.#given]
      for (let at = 0; at < values.length; at += VALUES_A_RULE)
        this.#rules.push(ruleOf('secret', new RegExp(values.slice(at, at + VALUES_A_RULE).join('|'), 'g')))
      this.#clean.clear()
      this.resetSummary()
      pass()
    }
  }

  /** Has later passes replace this value wherever it stands. Ordinary words and short values would match too much. */
  learn(value: string, kind: string): void {
    this.#placeholder(value, kind)
    if (value.length >= 6 && value.length <= 4000 && !/^[A-Z]?[a-z]{1,11}[.!?]?$/.test(value)) this.#learnt.add(value)
  }

  /** A text without its sensitive values. JSON in it, at any depth, stays JSON. */
  text(text: string, nesting = 0): string {
    if (this.#clean.has(text)) return text
    const scrubbed = nesting > MOST_NESTING ? this.#plain(text) : this.#structured(text, nesting)
    if (scrubbed === text && text.length <= 64 && this.#clean.size < 100_000) this.#clean.add(text)
    return scrubbed
  }

  /** The value of a field. All of it goes if the field's name says that it is a secret. */
  field(name: string | undefined, value: string, nesting = 0): string {
    if (name === undefined || !isSecretField(name, value)) return this.text(value, nesting)
    const [span] = findSpans(value, this.#rules)
    const kind = span?.value === value ? span.kind : 'secret'
    if (kind === 'secret') this.learn(value, kind)
    return this.#replace(value, kind)
  }

  /** Notes something that the copy lacks. */
  leaveOut(what: string, path?: string): void {
    const entry = this.#leftOut.get(what) ?? { what, count: 0, paths: [] }
    this.#leftOut.set(what, entry)
    entry.count++
    if (path !== undefined && entry.paths.length < MOST_PATHS && !entry.paths.includes(path)) entry.paths.push(path)
  }

  /** Starts counting anew. Placeholders stay as they are. */
  resetSummary(): void {
    this.#places.clear()
    this.#leftOut.clear()
  }

  /** What has been replaced and left out since counting started. */
  summary(): ScrubSummary {
    const replaced = [...this.#places].map(([kind, places]) => ({ kind, values: this.#numbers.get(kind) ?? 0, places }))
    return { replaced: replaced.sort((a, b) => a.kind.localeCompare(b.kind)), left_out: [...this.#leftOut.values()] }
  }

  #structured(text: string, nesting: number): string {
    const json = (source: string): string => mapJsonText(source, (value, name) => this.field(name, value, nesting + 1))
    if (isJson(text)) return json(text)
    if (!/^[{[]/m.test(text)) return this.#plain(text)
    // Lines that are not JSON are searched together, since a private key spans several.
    let [result, prose] = ['', '']
    for (const line of text.split(/(?<=\n)/)) {
      if (STREAM_DELTA.test(line)) this.leaveOut('stream deltas in logs')
      else if (/^(?:\{\s*"|\[\s*["{[\d])/.test(line) && isJson(line)) {
        result += this.#plain(prose) + json(line)
        prose = ''
      } else prose += line
    }
    return result + this.#plain(prose)
  }

  #plain(text: string): string {
    const spans = findSpans(text, this.#rules)
    let [result, copied] = ['', 0]
    for (const { start, end, kind, value, fromContext } of spans) {
      if (fromContext) this.learn(value, kind)
      if (end <= copied) continue
      result += text.slice(copied, Math.max(copied, start)) + this.#replace(value, kind)
      copied = end
    }
    return asStored(result + text.slice(copied))
  }

  #placeholder(value: string, kind: string): { kind: string; text: string } {
    let placeholder = this.#placeholders.get(value)
    if (!placeholder) {
      const number = (this.#numbers.get(kind) ?? 0) + 1
      this.#numbers.set(kind, number)
      placeholder = { kind, text: this.#source(kind, number, value) }
      this.#placeholders.set(value, placeholder)
    }
    return placeholder
  }

  #replace(value: string, found: string): string {
    const { kind, text } = this.#placeholder(value, found)
    this.#places.set(kind, (this.#places.get(kind) ?? 0) + 1)
    return text
  }
}
