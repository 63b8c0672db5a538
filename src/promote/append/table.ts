import { findLayout } from '../../dataset/header.js'
import { columnKey, nameFinder } from '../../dataset/names.js'
import { errorAt } from '../../dataset/source.js'
import { asText } from '../../text/format.js'
import { type Appender, linesAt, withOffer } from './types.js'

const NEW_HEADER = ['id', 'input', 'expected', 'annotations']

/** CSV and TSV. No column is added, since that would change every line. */
export const appendTable: Appender = (text, rows, file) => {
  const nameOf = nameFinder([])
  const layout = findLayout(text.replace(/\r\n?/g, '\n'), file, (cell) => nameOf(cell) !== undefined)
  const delimiter = layout?.delimiter ?? (/\.tsv$/i.test(file) ? '\t' : ',')
  const names = layout?.header.cells.map((cell) => nameOf(cell) ?? columnKey(cell)) ?? NEW_HEADER
  const missing = ['id', 'input'].find((name) => !names.includes(name))
  if (missing) {
    const problem = `the table has no "${missing}" column. Add one, or promote to a new file.`
    throw errorAt(file, layout?.header.line ?? null, problem)
  }
  const cellsOf = (row: Record<string, unknown>) => Object.entries(row).filter(([name]) => names.includes(name))
  const written = rows.map((row) =>
    Object.fromEntries(cellsOf(withOffer(row)).map(([name, value]) => [name, asText(value)])),
  )
  const quoted = (cell: string): string => (/^[\w-]*$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`)
  // A first column with no name holds row numbers, which nothing reads.
  const lines = written.map((row, nth) =>
    names.map((name, at) => (name === '' && at === 0 ? String(nth) : (row[name] ?? ''))),
  )
  const added = [...(layout ? [] : [names]), ...lines].map((cells) => `${cells.map(quoted).join(delimiter)}\n`)
  return { written, insertions: [linesAt(text, text.length, added.join(''))] }
}
