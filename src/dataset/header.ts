// Finds a table's delimiter and header, under whatever a person or an export put above it.

import { isUserError } from '../errors/user-error.js'
import { isUsualName } from './answers.js'
import { splitRows, type TableRow } from './csv.js'
import { errorAt } from './source.js'

const SAMPLE_ROWS = 40

type IsKnown = (name: string) => boolean

/** A table's header, and what parts its cells. */
interface Layout {
  delimiter: string
  header: TableRow
}

/** The layout that fits the top of the text best; undefined if the text has no rows. */
export function findLayout(text: string, file: string, isKnown: IsKnown): Layout | undefined {
  // Excel writes and obeys a first line such as `sep=;`.
  const declared = /^"?sep=(.)"?[,;\t]*\n/i.exec(text)
  const usual = /\.(?:tsv|tab)$/i.test(file) ? '\t' : ','
  const delimiters = declared?.[1] ?? new Set([usual, ...[...',;\t|'].filter((char) => text.includes(char))])
  const body = declared ? text.slice(declared[0].length) : text
  const start = body.length - body.replace(/^(?:[ ,;\t]*\n)+/, '').length
  const line = (declared ? 1 : 0) + body.slice(0, start).split('\n').length
  let best: (Layout & { score: number; rows: TableRow[] }) | undefined
  let failure: unknown
  const isProseWith = (delimiter: string) => (row: TableRow) =>
    text.split('\n', row.line).at(-1)?.includes(`${delimiter} `) === true
  for (const delimiter of delimiters) {
    const sample = (limit: number) => splitRows(body.slice(start), file, { delimiter, line, limit, trim: true })
    let rows: TableRow[] = []
    // A bad quote further down must not hide the header: it is reported when the whole table is read.
    for (let limit = SAMPLE_ROWS; limit >= 1 && rows.length === 0; limit = Math.floor(limit * 0.6)) {
      try {
        rows = sample(limit)
        break
      } catch (error) {
        if (!isUserError(error)) throw error
        failure ??= error
      }
    }
    const header = findHeader(rows, isKnown, isProseWith(delimiter))
    if (!header) continue
    const below = rows.filter((row) => row.line >= header.line)
    const agreeing = below.filter((row) => row.cells.length === header.cells.length).length / below.length
    const unsplit = header.cells.filter((cell) => /[,;\t|]/.test(cell)).length / header.cells.length
    const split = filled(header) > 1 ? agreeing + Math.min(filled(header), 20) / 100 : 0
    const score = known(header, isKnown) * 2 + split - unsplit / 2 - header.line / 1000
    if (!best || score > best.score) best = { delimiter, header, score, rows }
  }
  if (!best && failure) throw failure
  if (!best) return undefined
  return {
    delimiter: best.delimiter,
    header: settle(file, best.rows, best.header, isKnown, isProseWith(best.delimiter)),
  }
}

/**
 * All above the header is dropped, so no line there may be a header with cases under it. One that has better names
 * than the guess is the header. Where it cannot be told, the table is refused.
 */
function settle(
  file: string,
  rows: TableRow[],
  guess: TableRow,
  isKnown: IsKnown,
  isProse: (row: TableRow) => boolean,
): TableRow {
  const isNamed = (cell = ''): boolean => cell.length < 100 && (isKnown(cell) || isUsualName(cell))
  const named = (row: TableRow): number => known(row, isNamed)
  const above = rows.filter((row) => row.line < guess.line)
  const isApart = guess.line > lineAfter(above.at(-1) ?? guess)

  function mayBeHeader(row: TableRow, at: number): boolean {
    // A spreadsheet pads its title to the table's width.
    if (guess.cells.some((cell, column) => cell !== '' && row.cells[column] === '')) return false
    if (named(row) === filled(row)) return true
    const isWide = filled(row) >= filled(guess)
    if (!isWide && (isApart ? named(guess) > 0 : isNamed(guess.cells[0]))) return false
    if (isComment(row)) return isWide && row === above.at(-1) && !isApart && named(guess) <= named(row) && !isProse(row)
    const hasRows = above[at + 1] !== undefined
    // A title may have several lines, but then an empty one follows.
    if (filled(row) === 1)
      return /^[a-z_]\w*$/.test(row.cells[0] ?? '') || (hasRows && !isApart && (isWide || named(guess) < 2))
    if (!row.cells.every(looksLikeName)) return false
    return hasRows || named(row) >= Math.max(named(guess), 1) || (!isApart && !isProse(row))
  }

  const rival = above.find(mayBeHeader)
  if (!rival) return guess
  if (named(rival) >= Math.max(named(guess), 1) && !(isApart && named(guess) > 0)) return rival
  const either = `this line or line ${guess.line} may be the header.`
  const fix = 'Remove what stands above the header, or keep one table in the file.'
  throw errorAt(file, rival.line, `${either} ${fix}`)
}

function findHeader(all: TableRow[], isKnown: IsKnown, isProse: (row: TableRow) => boolean): TableRow | undefined {
  const uncommented = all.findIndex((row) => !isComment(row) || known(row, isKnown) > 1)
  const rows = all.slice(Math.max(uncommented, 0))
  const most = Math.max(0, ...rows.map((row) => known(row, isKnown)))
  const named = most > 0 ? rows.find((row) => known(row, isKnown) === most) : undefined
  const wide = rows.find((row) => filled(row) > 1)
  if (!wide) return named && startsBlock(rows, named) ? named : rows[0]
  if (named && (named.line <= wide.line || most > 1 || filled(named) > filled(wide))) return named

  // Notes such as `Exported,2024-05-01` are set apart from the table, and narrower or without its names.
  const apart = rows.find((row) => row.line > wide.line && startsBlock(rows, row))
  if (apart?.cells.every(looksLikeName)) {
    const notes = rows.filter((row) => row.line < apart.line && filled(row) >= filled(apart))
    if (notes.length === 0) return apart
    if (notes.length === 1 && (apart === named || (isProse(wide) && !isProse(apart)))) return apart
  }
  // A lone cell above is a title, or else the header of one column that has delimiters in its text.
  const below = rows.filter((row) => row.line > wide.line)
  const agrees = below.filter((row) => row.cells.length === wide.cells.length).length > below.length / 2
  return agrees && wide.cells.every(looksLikeName) && (startsBlock(rows, wide) || !isProse(wide)) ? wide : rows[0]
}

const isComment = (row: TableRow): boolean => /^#\s*\S/.test(row.cells[0] ?? '')
const lineAfter = ({ line, cells }: TableRow): number => line + cells.join('').split('\n').length
const filled = (row: TableRow): number => row.cells.filter((cell) => cell !== '').length
const known = (row: TableRow, isKnown: IsKnown): number => new Set(row.cells.filter(isKnown)).size
const looksLikeName = (cell: string): boolean =>
  cell === '' || (cell.length <= 40 && /^[\p{L}_#].*(?<![.?!])$/su.test(cell))

/** Whether a row comes after an empty line and has another right under it. */
function startsBlock(rows: TableRow[], row: TableRow): boolean {
  const at = rows.indexOf(row)
  const [before, after] = [rows[at - 1], rows[at + 1]]
  return before !== undefined && row.line > lineAfter(before) && after?.line === lineAfter(row)
}
