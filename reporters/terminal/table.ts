import { stripVTControlCharacters } from 'node:util'
import colors from 'picocolors'

const width = (cell: string): number => stripVTControlCharacters(cell).length

/** Rows in columns under a dim header. Cells must be printable single lines; columns of figures are right-aligned. */
export function table(header: string[], rows: string[][]): string {
  const widths = header.map((title, at) =>
    rows.reduce((widest, row) => Math.max(widest, width(row[at] ?? '')), title.length),
  )
  const isFigure = (cell = ''): boolean =>
    /^(?:[-+$]*[\d.,]+(?:%| ?m?s)?|n\/a|unknown|)$/.test(stripVTControlCharacters(cell))
  const right = header.map((_, at) => rows.every((row) => isFigure(row[at])))
  const line = (cells: string[]): string =>
    cells
      .map((cell, at) => {
        const gap = ' '.repeat((widths[at] ?? 0) - width(cell))
        return right[at] ? gap + cell : cell + gap
      })
      .join('  ')
      .trimEnd()
  return [colors.dim(line(header)), ...rows.map(line)].join('\n')
}
