import { isMap, isNode, isScalar, isSeq, parseAllDocuments, stringify, type YAMLSeq } from 'yaml'
import { isListKey } from '../../dataset/names.js'
import { escapedForYaml } from '../../text/escapes.js'
import { intoBrackets } from './json.js'
import { type Appender, type Insertion, linesAt, type NewRow, withOffer } from './types.js'

const OFFER = 'What the agent did, which may be wrong. Correct it, then take the # off the lines below.'

/** Every text is quoted, so none can turn into a number, and none has lines that a later row could join. */
const asYaml = (value: unknown): string =>
  escapedForYaml(
    stringify(value, {
      defaultStringType: 'QUOTE_DOUBLE',
      defaultKeyType: 'PLAIN',
      doubleQuotedAsJSON: true,
      aliasDuplicateObjects: false,
      lineWidth: 0,
    }),
  )

function asMapping({ offered, ...row }: NewRow): string {
  return `${asYaml(row)}# ${OFFER}\n${asYaml({ expected: offered }).replace(/^(?=.)/gm, '# ')}`
}

function asItems(rows: readonly NewRow[], indent: number): string {
  const items = rows.map((row) => `- ${asMapping(row).replace(/\n(?=.)/g, '\n  ')}`)
  return items.join('').replace(/^(?=.)/gm, ' '.repeat(indent))
}

/** The start of the first line after `at` that is not a comment inside an entry whose dash is at `indent`. */
function endOfEntry(text: string, at: number, indent: number): number {
  if (text.slice(at).replace(/#.*/g, '').trim() === '') return text.length
  const restOfLine = text[at - 1] === '\n' ? '' : String.raw`.*\r?\n`
  const own = new RegExp(String.raw`^${restOfLine}(?:(?:[ \t]*\r?\n)* {${indent + 1},}#.*\r?\n)*`)
  return at + (own.exec(text.slice(at))?.[0].length ?? 0)
}

function intoFlow(text: string, { items, range }: YAMLSeq, rows: readonly unknown[]): Insertion[] {
  const ranges = items.flatMap((item) => (isNode(item) && item.range ? [item.range] : []))
  const [start = 0, end = 0] = range ?? []
  const place = { first: ranges[0]?.[0], after: ranges.at(-1)?.[1] ?? start + 1, closing: end - 1, comment: /#.*/g }
  return intoBrackets(text, place, rows)
}

/** A YAML list, at the top or under `inputs` or `cases`, or one document a case. */
export const appendYaml: Appender = (text, rows) => {
  const written = rows.map(({ offered, ...row }) => row)
  const documents = parseAllDocuments(text, { schema: 'failsafe', uniqueKeys: false })
  const top = documents.map(({ contents }) => contents).findLast((node) => isMap(node) || isSeq(node))
  if (!top) return { written, insertions: [linesAt(text, text.length, asItems(rows, 0))] }
  const list = isMap(top) ? top.items.find(({ key }) => isScalar(key) && isListKey(String(key.value)))?.value : top
  const [start = 0, end = 0] = list?.range ?? []
  if (isSeq(list) && !list.flow) {
    const indent = start - text.lastIndexOf('\n', start) - 1
    return { written, insertions: [linesAt(text, endOfEntry(text, end, indent), asItems(rows, indent))] }
  }
  if (isSeq(list) && (list.items.length > 0 || (top !== list && top.flow) || text.slice(start, end).includes('#')))
    return { written: rows.map(withOffer), insertions: intoFlow(text, list, rows.map(withOffer)) }
  if (isSeq(list) || (isScalar(list) && list.value === '')) {
    const items = linesAt(text, endOfEntry(text, end, 0), asItems(rows, top === list ? 0 : 2))
    return { written, insertions: [{ at: start, text: '', removes: end - start }, items] }
  }
  return { written, insertions: [linesAt(text, text.length, rows.map((row) => `---\n${asMapping(row)}`).join(''))] }
}
