// Rows that a spreadsheet has for its reader: units under the header, and totals at the foot. Either could be a case
// after all, so they are refused rather than dropped.
import { oneLine } from '../text/format.js'
import type { TableRow } from './csv.js'
import { errorAt } from './source.js'

const TOTAL = /^(?:(?:Grand )?Total|(?:GRAND )?TOTAL|Sum)s?:?$/

/** A list, since any short word would take `error` for the unit of a column of expected numbers. */
const UNITS = new Set(
  (
    '- % $ € £ ¥ usd eur gbp jpy cny chf cents dollars ms s sec seconds min minutes h hours days ' +
    'mg g kg lb mm cm m km mi ml l °c °f hz v w kw kwh bytes kb mb gb tokens pcs'
  ).split(' '),
)

/** Whether a cell is a number, however its digits are grouped. */
export const isFigure = (cell: string): boolean => /^[-+]?\d[\d.,]*$/.test(cell.trim())

function isUnit(cell: string): boolean {
  const parts = cell.trim().replace(/^[([](.+)[)\]]$/, '$1')
  return parts.split('/').every((part) => UNITS.has(part.toLowerCase()))
}

/** Whether a row has nothing but units, each over a column of numbers. */
function isUnitsRow({ cells }: TableRow, below: readonly TableRow[]): boolean {
  const isOverFigures = (at: number): boolean => {
    const column = below.flatMap((row) => row.cells[at]?.trim() || [])
    return column.length > 0 && column.every(isFigure)
  }
  return cells.length > 1 && cells.every((cell, at) => cell.trim() === '' || (isUnit(cell) && isOverFigures(at)))
}

const filledIn = (row: TableRow): string[] => row.cells.flatMap((cell) => cell.trim() || [])

/** Refuses a table whose first row holds units, whose last holds totals, or that has a merge conflict. */
export function refuseNonCases(file: string, rows: readonly TableRow[]): void {
  const [first, last] = [rows[0], rows.at(-1)]
  if (!first || !last) return
  const conflict = rows.find(({ cells }) => /^(?:<{7}|>{7}) \S/.test(cells[0] ?? '') && !cells[0]?.includes('\n'))
  if (conflict) throw errorAt(file, conflict.line, 'this line marks a merge conflict. Resolve it.')
  if (isUnitsRow(first, rows.slice(1))) {
    const problem = `"${oneLine(filledIn(first).join(', '))}" looks like a row of units, not a case.`
    throw errorAt(file, first.line, `${problem} Remove the row, or move it down if it is a case.`)
  }
  const [label = '', ...sums] = filledIn(last)
  if (TOTAL.test(label) && sums.length > 0 && sums.every(isFigure))
    throw errorAt(file, last.line, `"${label}" looks like a row of totals, not a case. Remove the row.`)
}

/** Refuses a header of no known name that looks like the rows under it, since a case would be lost as the header. */
export function refuseCaseAsHeader(file: string, header: TableRow, rows: readonly TableRow[]): void {
  const shapeOf = (cell: string): string => /\s.*([.?!])$/s.exec(cell)?.[1] ?? cell.replace(/\d+/g, '0')
  const value = header.cells.find((name, at) => {
    const column = rows.map(({ cells }) => cells[at]?.trim() ?? '')
    // A form's export has questions for its names, and sentences under them.
    const alike = column.filter((cell) => shapeOf(cell) === shapeOf(name))
    return name !== '' && (column.includes(name) || alike.length * 2 > column.length)
  })
  if (value === undefined) {
    // Nothing tells a first case from a form's questions, so this is no error.
    const odd = header.cells.find((name) => name.split(/\s+/, 4).length > 3 || /[?!。？！@]|\d{3}|\s.*\.$/.test(name))
    const doubt = `this row was read as the header, although "${oneLine(odd ?? '', 60)}" may be a case.`
    const fix = 'Add a header row, or name a column id or input.'
    if (odd !== undefined) console.warn(errorAt(file, header.line, `${doubt} ${fix}`).message)
    return
  }
  const problem = `"${oneLine(value)}" looks like the cells under it, and not like a column's name.`
  throw errorAt(file, header.line, `${problem} Add a header row, such as id,input,expected.`)
}
