// Validates a row. Text is offered to the schema as text, and read as something else only where the schema asks.

import { didYouMean } from '../errors/user-error.js'
import { valueAt } from '../json/raw.js'
import { oneLine } from '../text/format.js'
import { looksLike, readAs, splitTags, type Wanted } from './cell.js'
import type { Issue, RowSchema, SchemaFields } from './schema.js'
import { wantedBy } from './schema.js'
import { errorAt, type Path, type RawRow, setOwn } from './source.js'

/** The schema's output for a row, and the value that it accepted. */
export function validateRow<Row>(
  row: RawRow,
  schema: RowSchema<Row>,
  fields: SchemaFields,
): { output: Row; accepted: Record<string, unknown> } {
  const { format } = row
  const value = { ...row.value }
  const refuse = (path: Path, problem: string) =>
    errorAt(row.file, row.lineOf(path), path.length > 0 ? `${oneLine(path.join('.'))}: ${problem}` : problem)
  const set = (path: Path, next: unknown) =>
    setOwn(valueAt(value, path.slice(0, -1)) as Record<string, unknown>, String(path.at(-1)), next)
  const read = (path: Path, wanted: Wanted, text: string) =>
    wanted === 'array' && path.join() === 'tags' ? { value: splitTags(text) } : readAs(wanted, text, row.decimalComma)
  const convert = (path: Path, wanted: Wanted, text: string) => {
    const reading = read(path, wanted, text)
    if ('problem' in reading) throw refuse(path, reading.problem)
    set(path, reading.value)
  }

  /** For each empty cell, what is left to offer should the schema not accept its absence. */
  const empty = new Map<string, unknown[]>()
  for (const [key, cell] of format === 'table' ? Object.entries(value as Record<string, string>) : []) {
    const types = fields.get(key)
    const [only, other] = new Set(types?.filter((type) => type !== 'null'))
    if (cell.trim() === '' || (types?.includes('null') && !types.includes('string') && /^\s*null\s*$/i.test(cell))) {
      delete value[key]
      const offers = Object.entries({ null: null, string: cell, array: [] })
      empty.set(
        key,
        offers.flatMap(([type, offer]) => (!types || types.includes(type) ? [offer] : [])),
      )
    }
    // Not left to the schema's complaint: `z.coerce.boolean()` has none about "false", and makes it true.
    else if (only && !other && only !== 'string') convert([key], only as Wanted, cell)
  }

  for (const [key, types] of format === 'yaml' ? fields : []) {
    const text = types?.join() === 'boolean' && typeof value[key] === 'string' && row.spellingOf([key])
    if (text) convert([key], 'boolean', text)
  }

  /** For each place that was changed, the complaint to show if the change was a guess and did not help. */
  const changed = new Map<string, Issue | null>()
  function mend(issue: Issue): boolean {
    const path = pathOf(issue)
    const offers = path.length === 1 ? empty.get(String(path[0])) : undefined
    if (offers) {
      // A coercing schema that makes NaN of nothing would make 0 of null or "".
      if (
        offers.length === 0 ||
        (!fields.get(String(path[0])) && /^(?:nan|invalid date)$/i.test(String(valueAt(issue, ['received']))))
      )
        return false
      set(path, offers.shift())
      return true
    }
    const current = valueAt(value, path)
    if (changed.has(JSON.stringify(path)) || current === undefined || typeof current === 'object') return false
    const text = format === 'table' ? typeof current === 'string' && current : row.spellingOf(path)
    const wanted = wantedBy(issue)
    if (!text || (format === 'json' && wanted !== 'bigint' && wanted !== 'number')) return false
    if (format === 'yaml' && (wanted === 'object' || (wanted === 'array' && path.join() !== 'tags'))) return false
    if (wanted && typeof current === wanted) return false
    changed.set(JSON.stringify(path), wanted ? null : issue)
    if (wanted && wanted !== 'string') convert(path, wanted, text)
    else if (typeof current !== 'string') set(path, text)
    else {
      const guess = read(path, looksLike(text), text)
      if ('problem' in guess) return false
      set(path, guess.value)
    }
    return true
  }

  for (;;) {
    const result = schema['~standard'].validate(value)
    if (result instanceof Promise) {
      // zod also answers with a promise when a transform throws.
      result.catch(() => {})
      throw refuse([], 'the schema threw or is asynchronous. dataset() needs one that answers at once.')
    }
    if (!result.issues) return { output: result.value, accepted: value }
    const issues = [...new Map(result.issues.toReversed().map((each) => [JSON.stringify(pathOf(each)), each])).values()]
    if (issues.filter(mend).length > 0) continue

    const [issue = { message: 'the schema refused the row' }] = result.issues
    const path = pathOf(issue)
    const key = path.length === 1 ? String(path[0]) : undefined
    if (key !== undefined && empty.has(key))
      throw refuse(path, 'the cell is empty. Fill it, or make the field optional.')
    if (key !== undefined && !Object.hasOwn(value, key)) {
      const present = Object.keys(row.value)
      const near = didYouMean(
        key,
        present.filter((name) => !fields.has(name)),
      )
      throw refuse(path, `missing. The row has ${oneLine(present.join(', '))}.${near}`)
    }
    throw refuse(path, oneLine((changed.get(JSON.stringify(path)) ?? issue).message, 300))
  }
}

function pathOf({ path = [] }: Issue): Path {
  return Array.from(path, (step) => {
    const key = typeof step === 'object' ? step.key : step
    return typeof key === 'number' ? key : String(key)
  })
}
