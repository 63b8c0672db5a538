import { createRequire } from 'node:module'
import type * as Csv from 'csv-parse/sync'
import { errorAt } from './source.js'

/** A row of a table that has something in it. */
export interface TableRow {
  cells: string[]
  line: number
}

/** How to split a table. `line` is the line at which the text starts, and `limit` the most rows to read. */
export interface CsvDialect {
  delimiter: string
  line: number
  limit: number
  trim: boolean
}

/** The rows of CSV text with their lines, without the empty ones. */
export function splitRows(text: string, file: string, { delimiter, line: first, limit, trim }: CsvDialect): TableRow[] {
  const { CsvError, parse } = createRequire(import.meta.url)('csv-parse/sync') as typeof Csv
  const options = { delimiter, trim, record_delimiter: '\n', relax_column_count: true }
  const badQuote = (line: number) =>
    errorAt(
      file,
      line,
      'a quoted cell is not closed properly. Put quotes around the whole cell, and write " in it as "".',
    )

  function read(relax_quotes: boolean): TableRow[] {
    try {
      return withLines(parse(text, { ...options, relax_quotes, to: limit }), first).rows
    } catch (error) {
      if (!(error instanceof CsvError)) throw error
      // A quote inside a cell, as in `5" screen`, is plain text.
      if (!relax_quotes && (error.code === 'INVALID_OPENING_QUOTE' || delimiter === '\t')) return readRelaxed()
      const good = error.records ? parse(text, { ...options, relax_quotes, to: Number(error.records) }) : []
      throw badQuote(withLines(good, first).next)
    }
  }

  // In this mode the library also keeps a badly closed cell, with its opening quote and any rows that it swallowed.
  function readRelaxed(): TableRow[] {
    const rows = read(true)
    const lines = text.split('\n')
    for (const { cells, line } of rows) {
      const written = lines[line - first] ?? ''
      for (const cell of cells.filter((each) => each.startsWith('"'))) {
        const wellQuoted = written.includes(`"${cell.split('\n')[0]?.replaceAll('"', '""')}`)
        if (!wellQuoted && !(delimiter === '\t' && written.split('\t').includes(cell))) throw badQuote(line)
      }
    }
    return rows
  }

  return read(false)
}

function withLines(records: string[][], first: number): { rows: TableRow[]; next: number } {
  const rows: TableRow[] = []
  let line = first
  for (const cells of records) {
    if (cells.some((cell) => cell.trim() !== '')) rows.push({ cells, line })
    line++
    for (const cell of cells) for (let at = cell.indexOf('\n'); at !== -1; at = cell.indexOf('\n', at + 1)) line++
  }
  return { rows, next: line }
}
