// Each table is a view over JSONL files: a finished run's own items file, or rows written to a scratch folder.

import { closeSync, openSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { IN_RUN } from '../../store/layout.js'
import type { RunReader } from '../../store/open-run.js'
import type { SqlTable } from './tables.js'

/** DuckDB sets aside a buffer of a row's greatest size for each thread. The first figure is its default. */
const [SMALLEST_BUFFER, LARGEST_BUFFER] = [1 << 24, 1 << 28]
/** `JSON.stringify` escapes only those surrogates that lack their other half, and DuckDB refuses them. */
const BACKSLASH_OR_HALF = /\\\\|\\ud[89a-f][0-9a-f]{2}/g

/** Text as an SQL literal. */
export function quoted(text: string): string {
  return `'${text.replaceAll("'", "''")}'`
}

/** The file that DuckDB can read a run's items from in place, if there is one. */
export function itemsFile(run: RunReader): string | undefined {
  const path = join(run.dir, IN_RUN.items)
  // DuckDB would take these characters for a pattern.
  return run.result?.items_bytes && run.hasItemsAsWritten() && !/[*?[]/.test(path) ? path : undefined
}

/** Writes a table's rows for some runs to `path`. Damaged rows are passed over, with the run's warning. */
export function spool(table: SqlTable, runs: readonly RunReader[], path: string): void {
  const fd = openSync(path, 'w')
  try {
    let block = ''
    for (const run of runs) {
      for (const row of table.rows(run)) {
        block += `${JSON.stringify(row).replace(BACKSLASH_OR_HALF, (found) => (found.length > 2 ? '\ufffd' : found))}\n`
        if (block.length < 1 << 18) continue
        writeFileSync(fd, block)
        block = ''
      }
    }
    writeFileSync(fd, block)
  } finally {
    closeSync(fd)
  }
}

/** The statement that makes a table of some files. */
export function viewOver(name: string, { columns }: SqlTable, files: readonly string[]): string {
  const types = Object.entries(columns).map(([column, type]) => `${quoted(column)}: ${quoted(type)}`)
  const largest = files.reduce((most, file) => Math.max(most, statSync(file).size), SMALLEST_BUFFER)
  return `CREATE OR REPLACE VIEW ${name} AS FROM read_json([${files.map(quoted).join(', ')}], columns = {${types.join(', ')}},
    format = 'newline_delimited', hive_partitioning = false, maximum_object_size = ${Math.min(largest, LARGEST_BUFFER)})`
}
