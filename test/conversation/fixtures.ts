import { readFileSync } from 'node:fs'
import { join } from 'node:path'

/** Files of the fixtures folder, for `makeProject`. */
export const fixtures = (...names) =>
  Object.fromEntries(names.map((name) => [name, readFileSync(join(import.meta.dirname, 'fixtures', name), 'utf8')]))

/** A run's records by the names of their tests. */
export const byName = (records) =>
  Object.fromEntries(Object.entries(records).map(([id, record]) => [id.split('/').at(-1), record]))
