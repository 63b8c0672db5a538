import type { RunRecord } from './schema.js'

// A registered symbol, so that a record keeps its path between copies of this package. It is never stored.
const PATH = Symbol.for('vitest-runrecord.path')

/** Notes which file a record is stored in. */
export function locate(record: RunRecord, path: string): RunRecord {
  return Object.defineProperty(record, PATH, { value: path, configurable: true })
}

/** The file that a live or stored record is kept in. */
export function recordPath(record: RunRecord): string | undefined {
  return (record as { [PATH]?: string })[PATH]
}

/** The key under which the `run` fixture gives matchers the record itself, where users get a copy. */
export const OWN_RECORD: unique symbol = Symbol.for('vitest-runrecord.record')
