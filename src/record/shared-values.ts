// The list in which a record keeps each distinct message, system prompt and tool list once. Inside a large value, a long
// text or list is an entry of its own, so a screenshot is stored once whatever holds it. One that begins as an earlier
// one did is stored as what it adds.
import { isObject } from '../json/raw.js'
import type { Gap } from './schema.js'

/** Smaller values stay as they are, where people and `jq` can read them. */
export const LARGE = 16_384
/** A record is read as one string, and V8's longest is about twice this. */
const MOST_CHARACTERS = 2 ** 28
/** A text is continued after a line or a JSON object. Taking credentials out shifts its characters, but not these. */
const BREAKS = /\n|\},/g

/** The gap of a record that has reached its limit. */
export const TOO_LARGE: Gap = {
  kind: 'too_large',
  detail: 'The record has reached its limit of 256 MB, so later long texts and images are left out. Send smaller ones.',
}

/** What stands for a value: another entry, a value that holds such markers, an escaped object, or a continuation. */
type Marker = { $type: 'shared' } & (
  | { at: number }
  | { value: unknown }
  | { entries: [string, unknown][] }
  | { of: number; keep: number; rest: string | unknown[] }
)

const isMarker = (value: unknown): value is Marker => isObject(value) && value.$type === 'shared'
const mapFields = (entries: [string, unknown][], change: (value: unknown) => unknown): object =>
  Object.fromEntries(entries.map(([key, value]) => [key, change(value)]))

/** About the length of a value's JSON. It stops counting at `LARGE`. */
function weigh(value: unknown): number {
  if (typeof value === 'string') return value.length + 2
  if (typeof value !== 'object' || value === null) return 4
  let weight = 2
  for (const inner of Array.isArray(value) ? value : Object.values(value)) {
    weight += weigh(inner) + 8
    if (weight >= LARGE) break
  }
  return weight
}

/** How many breaks lie in the beginning that two texts have in common, and where the last of them ends. */
function sameBreaks(before: string, text: string): [count: number, end: number] {
  let [count, end] = [0, 0]
  for (const breaks = new RegExp(BREAKS); breaks.test(before); count++, end = breaks.lastIndex)
    if (!text.startsWith(before.slice(end, breaks.lastIndex), end)) break
  return [count, end]
}

/** Whether a value is stored with markers. */
function isFolded(value: unknown): boolean {
  return isMarker(value) || weigh(value) >= LARGE
}

/** Turns stored values back into whole ones. It throws if a reference leads nowhere. */
export class SharedReader {
  readonly #values: readonly unknown[]
  readonly #whole: unknown[]

  constructor(values: readonly unknown[], whole: unknown[] = []) {
    this.#values = values
    this.#whole = whole
  }

  /** The entry at a place in the list. */
  at(index: number): unknown {
    // In order, since an entry refers only to those before it.
    while (this.#whole.length <= index && this.#whole.length < this.#values.length) {
      const stored = this.#values[this.#whole.length]
      this.#whole.push(isMarker(stored) ? this.#unfold(stored) : stored)
    }
    return this.#known(index)
  }

  /** The entries from one place to another. */
  between(first: number, last: number): unknown[] {
    for (const index of [first, last]) this.at(index)
    return this.#whole.slice(first, last + 1)
  }

  /** A value from elsewhere in the record, which may stand for an entry. */
  resolve(value: unknown): unknown {
    return isMarker(value) && 'at' in value ? this.at(value.at) : value
  }

  #known(index: number): unknown {
    if (Number.isInteger(index) && index in this.#whole) return this.#whole[index]
    throw new RangeError(`There is no shared value ${index}.`)
  }

  readonly #unfold = (node: unknown): unknown => {
    if (Array.isArray(node)) return node.map(this.#unfold)
    if (!isMarker(node)) return isObject(node) ? mapFields(Object.entries(node), this.#unfold) : node
    if ('at' in node) return this.#known(node.at)
    if ('value' in node) return this.#unfold(node.value)
    if ('entries' in node) return mapFields(node.entries, this.#unfold)
    const before = this.#known(node.of) as string | unknown[]
    if (typeof before !== 'string')
      return [...before.slice(0, node.keep), ...(node.rest as unknown[]).map(this.#unfold)]
    const breaks = new RegExp(BREAKS)
    for (let passed = 0; passed < node.keep; passed++) if (!breaks.test(before)) return before + node.rest
    return before.slice(0, breaks.lastIndex) + node.rest
  }
}

/** The shared list of one record, as it is being made. */
export class SharedValues {
  /** The entries as stored. */
  readonly values: unknown[] = []
  /** About the length of their JSON. */
  size = 0
  /** Whether something was left out, since the list had reached its limit. */
  isFull = false
  readonly #whole: unknown[] = []
  readonly #reader = new SharedReader(this.values, this.#whole)
  readonly #byJson = new Map<string, number>()
  readonly #byIdentity = new Map<unknown, number>()
  /** The latest long text with each beginning, and the latest long list with each first item, as JSON. */
  readonly #latestTexts = new Map<string, number>()
  readonly #latestLists = new Map<string | undefined, { at: number; texts: string[] }>()
  readonly #onFull: ((gap: Gap) => void) | undefined
  readonly #most: number

  constructor(onFull?: (gap: Gap) => void, most = MOST_CHARACTERS) {
    this.#onFull = onFull
    this.#most = most
  }

  /** The value's place in the list, which it joins if it is new. */
  indexOf(value: unknown): number {
    const known = this.#byIdentity.get(value)
    if (known !== undefined) return known
    if (typeof value === 'string') return this.#addText(value)
    const folded = isFolded(value) ? this.#fold(value) : undefined
    if (isMarker(folded) && 'at' in folded) return folded.at
    return this.#add(folded === undefined ? value : { $type: 'shared', value: folded })
  }

  /** The list's own copy of a value. Equal values come back identical. */
  intern(value: unknown): unknown {
    return value === null || value === undefined ? null : this.#whole[this.indexOf(value)]
  }

  /** What stands for a value elsewhere in the record: a small one itself, or else its place in the list. */
  refer(value: unknown): unknown {
    return isFolded(value) ? { $type: 'shared', at: this.indexOf(value) } : value
  }

  #add(stored: unknown): number {
    const json = JSON.stringify(stored)
    const known = this.#byJson.get(json)
    if (known !== undefined) return known
    const at = this.values.push(stored) - 1
    this.size += json.length
    this.#byJson.set(json, at)
    this.#byIdentity.set(this.#reader.at(at), at)
    return at
  }

  #addText(text: string): number {
    const beginning = text.slice(0, 64)
    const before = text.length < LARGE ? undefined : this.#latestTexts.get(beginning)
    const [keep, kept] = before === undefined ? [0, 0] : sameBreaks(this.#whole[before] as string, text)
    if (text.length >= LARGE && this.size + text.length - kept > this.#most) {
      this.isFull = true
      this.#onFull?.(TOO_LARGE)
      return this.indexOf(`[${text.length} characters were left out: the record is too large]`)
    }
    const at = this.values.push(keep === 0 ? text : { $type: 'shared', of: before, keep, rest: text.slice(kept) }) - 1
    this.size += text.length - kept
    this.#whole.push(text)
    this.#byIdentity.set(text, at)
    if (text.length >= LARGE) this.#latestTexts.set(beginning, at)
    return at
  }

  /** The place of a list that needs no markers. If it begins as an earlier one did, only the rest is stored. */
  indexOfList(items: unknown[]): number {
    const texts = items.map((item) => JSON.stringify(item))
    const before = this.#latestLists.get(texts[0])
    let keep = 0
    while (keep < texts.length && texts[keep] === before?.texts[keep]) keep++
    if (keep === texts.length && keep === before?.texts.length) return before.at
    const stored = {
      $type: 'shared',
      ...(before ? { of: before.at, keep, rest: items.slice(keep) } : { value: items }),
    }
    const at = this.#add(stored)
    this.#latestLists.set(texts[0], { at, texts })
    return at
  }

  readonly #fold = (value: unknown): unknown => {
    if (typeof value === 'string') return this.refer(value)
    if (Array.isArray(value)) {
      const items = value.map(this.#fold)
      return weigh(items) < LARGE ? items : { $type: 'shared', at: this.indexOfList(items) }
    }
    if (!isObject(value)) return value
    const fields = mapFields(Object.entries(value), this.#fold)
    return value.$type === 'shared' ? { $type: 'shared', entries: Object.entries(fields) } : fields
  }
}
