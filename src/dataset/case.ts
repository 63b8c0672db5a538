import { orUndefined } from '../errors/or-undefined.js'
import { hashValue } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import { toStorable } from '../record/storable.js'
import { asText, oneLine } from '../text/format.js'
import { withoutAnswers } from './answers.js'
import { readAs, splitTags } from './cell.js'
import { fold, RESERVED } from './names.js'
import { errorAt, type RawRow, setOwn } from './source.js'

/** One row of a dataset. */
export interface DatasetCase<Row = Record<string, unknown>> {
  /** The row's `id`, else the name of its own file or folder, else a hash of its content. */
  id: string
  /** The schema's output, or the row as read. */
  row: Row
  tags: string[]
  goal: string | null
  /** Null if the row has none. */
  expected: unknown
  annotations: Record<string, unknown> | null
  /** What tools give in place of running, by name. Only a row that has `tool_results` has it. */
  tool_results?: Record<string, unknown>
  /** The row's `input` field, or else the row without `id`, `tags`, `goal`, `annotations` and any answer. */
  input: unknown
  input_sha256: string
  /** For a row of an array, its place there, such as `dataset(rows)[2]`. */
  file: string
  line: number | null
  /** The case's own folder, if it has one. */
  dir: string | null
}

type Parts = { reserved: Map<string, [key: string, value: unknown]>; rest: Record<string, unknown> }

/**
 * A case, and a text that stands for its content. `accepted` is the row as the schema took it. Hashes that name the case come
 * from that, since a schema's output may hold the time or a random default.
 */
export function toCase<Row>(
  raw: RawRow,
  accepted: Record<string, unknown>,
  row: Row,
): { datasetCase: DatasetCase<Row>; content: string } {
  // Rows made in code may hold a `Map` or a `Set`, which JSON writes as `{}`.
  const hashOf = (value: unknown): string =>
    (raw.format === 'code' ? undefined : orUndefined(() => hashValue(value))) ?? hashValue(toStorable(value))
  const read = split(accepted)
  const output = row !== accepted && isObject(row) ? split(row) : read
  // A schema drops the fields that it does not list, and these still belong to the case.
  const field = (name: string, parts = output): unknown => {
    const value = (parts.reserved.get(name) ?? read.reserved.get(name))?.[1] ?? null
    return raw.format === 'table' && typeof value === 'string' && value.trim() === '' ? null : value
  }
  const keyOf = (name: string) => read.reserved.get(name)?.[0] ?? name
  const refuse = (name: string, problem: string) => errorAt(raw.file, raw.lineOf([keyOf(name)]), `${name}: ${problem}`)
  const text = (name: string, value: unknown, ...inner: number[]): string => {
    if (typeof value === 'object') throw refuse(name, `expected text but found \`${oneLine(asText(value), 40)}\`.`)
    // `1.10` is not `1.1` when it names something.
    const spelling = typeof value === 'number' ? raw.spellingOf([keyOf(name), ...inner]) : undefined
    return spelling !== undefined && Number(spelling) === value ? spelling : String(value)
  }

  const listed = field('tags') ?? []
  const names = Array.isArray(listed) ? listed.map((tag, at) => text('tags', tag, at)) : splitTags(text('tags', listed))
  const tags = [...new Set(names.map((tag) => tag.trim().normalize('NFC')).filter(Boolean))]
  const goal = field('goal') === null ? null : text('goal', field('goal'))

  const pairs = (name: string, given: unknown): Record<string, unknown> | null => {
    const reading = typeof given === 'string' ? readAs('object', given) : { value: given }
    if ('problem' in reading) throw refuse(name, reading.problem)
    if (reading.value !== null && !isObject(reading.value)) throw refuse(name, 'expected `name: value` pairs.')
    return reading.value
  }
  const note = field('annotations')
  const annotations = pairs('annotations', typeof note === 'string' && !/^\s*\{/.test(note) ? { note } : note)
  // A schema that lists only some tools must not leave the others live.
  const results = pairs('tool_results', field('tool_results', read))

  const inputOf = (parts: Parts) =>
    (parts.reserved.get('input') ?? read.reserved.get('input') ?? [0, withoutAnswers(parts.rest)])[1]
  const input = inputOf(output)
  const substance = hashOf([
    read.reserved.get('input')?.[1] ?? null,
    read.rest,
    field('goal', read),
    field('expected', read),
    ...(results ? [results] : []),
  ])
  const given = field('id') === null ? '' : text('id', field('id')).trim()
  const id = (given || raw.name || substance.slice(0, 12)).normalize('NFC')
  const { file, line, dir = null } = raw
  const expected = field('expected')
  return {
    datasetCase: {
      id,
      row,
      tags,
      goal,
      expected,
      annotations,
      input,
      input_sha256: hashOf(input),
      file,
      line,
      dir,
      ...(results && { tool_results: results }),
    },
    content: JSON.stringify([id, substance, tags.toSorted(), annotations && hashOf(annotations)]),
  }
}

/** A schema may spell a reserved name its own way, such as `ID`. */
function split(row: Record<string, unknown>): Parts {
  const parts: Parts = { reserved: new Map(), rest: {} }
  for (const [key, value] of Object.entries(row)) {
    const name = fold(key) === 'toolresults' ? 'tool_results' : fold(key)
    if (!RESERVED.includes(name) || (name !== key && Object.hasOwn(row, name))) setOwn(parts.rest, key, value)
    else if (value !== undefined) parts.reserved.set(name, [key, value])
  }
  return parts
}
