// Users' text, shortened until asked for, and only ever as text.
import type { ComponentChildren, JSX } from 'preact'
import { useState } from 'preact/hooks'
import { printable } from '../../../src/text/format.js'
import { count } from './format.js'
import { useFirst } from './parts.js'

/** A stretch of a text, by offsets. */
export type TextSpan = [start: number, end: number]

const MOST_LINES = 24

function firstCut(text: string, limit: number, marks: readonly TextSpan[]): number {
  const lines = text.slice(0, limit).split('\n', MOST_LINES).join('\n').length
  const cut = Math.max(lines, Math.min(marks.at(-1)?.[1] ?? 0, limit * 4))
  return text.length - cut < 80 ? text.length : cut
}

/** A block of text. `marks` are in order and do not overlap. */
export function Text({
  text,
  code,
  limit = 2000,
  marks = [],
}: {
  text: string
  code?: boolean
  limit?: number
  marks?: readonly TextSpan[]
}): JSX.Element {
  const [extra, setExtra] = useState(0)
  const end = Math.min(text.length, firstCut(text, limit, marks) + extra)
  const pieces: ComponentChildren[] = []
  let at = 0
  for (const [from, to] of marks.filter(([from]) => from < end)) {
    pieces.push(printable(text.slice(at, from)), <mark>{printable(text.slice(from, Math.min(to, end)))}</mark>)
    at = Math.min(to, end)
  }
  return (
    <div class={code ? 'text code' : 'text'}>
      {pieces}
      {printable(text.slice(at, end))}
      {end < text.length && (
        <button type="button" class="more" onClick={() => setExtra(extra * 2 + 200_000)}>
          Show more ({count(text.length - end)} characters left)
        </button>
      )}
    </div>
  )
}

/** A line with a run of spaces inside it is a row of a table. */
const TABLE_ROW = /^ .*\S {2,}\S/m

/** A failure's message. Its sentences wrap, and its tables keep their columns and scroll sideways. */
export function Message({ text }: { text: string }): JSX.Element {
  const table = text.search(TABLE_ROW)
  if (table === -1) return <Text code text={text} />
  const end = `${text}\n\n`.indexOf('\n\n', table)
  return (
    <div>
      <Text code text={text.slice(0, table)} />
      <div class="columns scrolls">
        <Text code limit={8000} text={text.slice(table, end)} />
      </div>
      {end < text.length && <Text code text={text.slice(end + 1)} />}
    </div>
  )
}

const LINE_KINDS = new Map([
  ['+', 'added'],
  ['-', 'removed'],
  ['@', 'hunk'],
])

/** A diff: from its first hunk, or `whole`. */
export function Patch({ patch, whole }: { patch: string; whole?: boolean }): JSX.Element {
  const [lines, more] = useFirst(
    patch
      .slice(whole ? 0 : Math.max(0, patch.search(/^@@/m)))
      .trimEnd()
      .split('\n'),
    200,
  )
  return (
    <div class="patch">
      {lines.map((line, at) => (
        <div key={at} class={LINE_KINDS.get(line.charAt(0))}>
          {printable(line) || ' '}
        </div>
      ))}
      {more}
    </div>
  )
}
