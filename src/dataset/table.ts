import { valueAt } from '../json/raw.js'
import { oneLine, plural } from '../text/format.js'
import { isUsualName } from './answers.js'
import { splitRows } from './csv.js'
import { readLines } from './document.js'
import { findLayout } from './header.js'
import { columnKey, nameFinder } from './names.js'
import { isFigure, refuseCaseAsHeader, refuseNonCases } from './non-cases.js'
import { errorAt, lineFinder, MAX_CASES, type RawRow, setOwn, TOO_MANY } from './source.js'

const MAX_LINES = 2_000_000
const DECIMAL_COMMA = /^-?[\d. ]*\d,(?:\d{1,2}|\d{4,})$/

/** The rows of a CSV or TSV file, every cell as text. `keys` are the columns that the caller expects. */
export function readTable(file: string, keys: string[]): RawRow[] {
  const text = readLines(file)
  if (/^\s*(?:\[\s*)?\{\s*"/.test(text)) throw errorAt(file, 1, 'this is JSON, not a table. Name it .json or .jsonl.')
  if (/^\s*<(?:!doctype|html|\?xml)/i.test(text))
    throw errorAt(file, 1, 'this is a web page or XML, not a table. Download or export it again as CSV.')
  const nameOf = nameFinder(keys)
  const layout = findLayout(text, file, (cell) => cell.length < 100 && nameOf(cell) !== undefined)
  if (!layout) return []
  const { delimiter } = layout
  const top = layout.header.line

  let start = 0
  for (let line = 1; line < top; line++) start = text.indexOf('\n', start) + 1
  const body = text.slice(start)
  // Spaces around a cell are part of it, unless the header shows that they are the file's layout.
  const trim = (body.split('\n', 1)[0] ?? '').split(delimiter).some((cell) => cell !== cell.trim())
  const lines = lineFinder(body)(body.length)
  if (lines > MAX_LINES)
    throw errorAt(file, null, 'the table is over the limit of 2,000,000 lines. Split it into several.')
  const [, ...rows] = splitRows(body, file, { delimiter, line: top, limit: lines, trim })
  if (rows.length > MAX_CASES) throw errorAt(file, null, TOO_MANY)
  refuseNonCases(file, rows)

  const headers = layout.header.cells
  const names = headers.map((header) => nameOf(header) ?? columnKey(header))
  checkHeader(file, top, headers, names)
  const width = names.findLastIndex(Boolean) + 1
  // pandas and R write the row number in a first column that has no name.
  const indexed = names[0] === '' && rows.every(({ cells }) => /^\d+$/.test(cells[0] ?? ''))
  const decimalComma = delimiter === ';' || rows.some(({ cells }) => cells.some((cell) => DECIMAL_COMMA.test(cell)))

  const respelled = headers.flatMap((header, at) => (names.includes(header) ? [] : [[header, at] as const]))

  // Joined exports repeat the header.
  const data = rows.filter(
    ({ cells }) => width < 2 || headers.some((header, at) => header !== (cells[at] ?? '').trim()),
  )
  if (!headers.some((header) => nameOf(header) ?? isUsualName(header))) refuseCaseAsHeader(file, layout.header, data)
  return data.map(({ cells, line }) => {
    const stray = cells.findIndex((cell, at) => !names[at] && cell.trim() !== '' && !(indexed && at === 0))
    if (stray !== -1 && stray < headers.length) {
      throw errorAt(file, line, `column ${stray + 1} has a value but no name in the header on line ${top}. Name it.`)
    }
    if (stray !== -1 || cells.length < width) {
      const counts = `the row has ${plural(cells.length, 'cell')} but the header on line ${top} has ${width}.`
      const mark = JSON.stringify(delimiter)
      const fix =
        stray === -1 ? `Add a ${mark} for each empty cell, or remove the line.` : `Quote any cell that holds a ${mark}.`
      throw errorAt(file, line, `${counts} ${fix}`)
    }
    const value: Record<string, unknown> = {}
    names.forEach((name, at) => {
      if (name !== '') setOwn(value, name, cells[at] ?? '')
    })
    // The header as written also works, without showing up as a second field.
    for (const [header, at] of respelled) Object.defineProperty(value, header, { value: cells[at] ?? '' })
    const spellingOf: RawRow['spellingOf'] = (path) => valueAt(value, path) as string | undefined
    return { value, file, line, format: 'table', decimalComma, lineOf: () => line, spellingOf }
  })
}

function checkHeader(file: string, line: number, headers: string[], names: string[]): void {
  const seen = new Set<string>()
  for (const name of names.filter(Boolean)) {
    if (seen.has(name)) throw errorAt(file, line, `two columns are named "${oneLine(name)}". Rename one.`)
    seen.add(name)
  }
  const value = headers.find(isFigure)
  if (value !== undefined) {
    throw errorAt(file, line, `"${value}" is not a column name. Add a header row, such as id,input,expected.`)
  }
}
