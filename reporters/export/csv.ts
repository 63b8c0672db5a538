import type { Item } from '../../src/store/schema.js'
import { shorten } from '../../src/text/format.js'
import { type Cell, COLUMNS } from './columns.js'

/** Excel's limit. A longer cell spills into the rows below it. */
const MOST_CHARACTERS = 32_767
/** Spreadsheets pass over leading space, and some take the full-width signs too. */
const FORMULA = /^(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/

function field(value: Cell | undefined): string {
  if (typeof value !== 'string') return String(value ?? '')
  // Importers drop a NUL, which would bring a sign after it to the front.
  const text = value.replaceAll('\0', '\ufffd')
  return `"${shorten(FORMULA.test(text) ? `'${text}` : text, MOST_CHARACTERS).replaceAll('"', '""')}"`
}

/** The first line of a CSV file. Without the byte order mark, Excel reads UTF-8 in a legacy code page. */
export const CSV_HEADER = `\ufeff${Object.keys(COLUMNS).join(',')}\r\n`

/** An item as a line of CSV in which no text is a formula. */
export function csvLine(item: Item): string {
  const fields = Object.values(COLUMNS).map((cellOf) => field(cellOf(item)))
  return `${fields.join(',')}\r\n`
}
