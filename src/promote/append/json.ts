import { parseTree } from 'jsonc-parser'
import { isListKey } from '../../dataset/names.js'
import { errorAt } from '../../dataset/source.js'
import { type Appender, type Insertion, linesAt, withOffer } from './types.js'

/** Adds rows to a list in brackets. Its last entry, or else its opening bracket, ends at `after`. */
export function intoBrackets(
  text: string,
  list: { first: number | undefined; after: number; closing: number; comment: RegExp },
  rows: readonly unknown[],
): Insertion[] {
  const { first, after, closing, comment } = list
  const indentAt = (at: number): string => /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', at) + 1, at + 1))?.[0] ?? ''
  const outer = indentAt(closing)
  const inner = first !== undefined && indentAt(first).length > outer.length ? indentAt(first) : `${outer}  `
  const between = text.slice(after, closing)
  const hasComma = between.replace(comment, '').includes(',')
  const entries = rows.map((row) =>
    `\n${JSON.stringify(row, null, inner.slice(outer.length))}`.replaceAll('\n', `\n${inner}`),
  )
  const end = /[\r\n]/.test(between.slice(between.trimEnd().length)) ? '' : `\n${outer}`
  return [
    { at: after, text: first === undefined || hasComma ? '' : ',' },
    { at: after + between.trimEnd().length, text: `${entries.join(',')}${hasComma ? ',' : ''}${end}` },
  ]
}

/** JSON Lines. */
export const appendJsonLines: Appender = (text, rows) => {
  const written = rows.map(withOffer)
  return {
    written,
    insertions: [linesAt(text, text.length, written.map((row) => `${JSON.stringify(row)}\n`).join(''))],
  }
}

/** A JSON list, at the top or under `inputs` or `cases`. */
export const appendJson: Appender = (text, rows, file) => {
  const written = rows.map(withOffer)
  const root = parseTree(text, [], { allowTrailingComma: true })
  if (!root) return { written, insertions: [linesAt(text, text.length, `${JSON.stringify(written, null, 2)}\n`)] }
  const list =
    root.type === 'array'
      ? root
      : root.children?.find((one) => isListKey(String(one.children?.[0]?.value)))?.children?.[1]
  if (list?.type !== 'array')
    throw errorAt(file, null, 'the file is not a list of cases. Put [ and ] around its cases.')
  const last = list.children?.at(-1)
  const place = {
    first: list.children?.[0]?.offset,
    after: last ? last.offset + last.length : list.offset + 1,
    closing: list.offset + list.length - 1,
    comment: /\/\/.*|\/\*[\s\S]*?\*\//g,
  }
  return { written, insertions: intoBrackets(text, place, written) }
}
