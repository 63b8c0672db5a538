// Two versions of a text, as changes of one line each.
import { diffArrays } from 'diff'
import { likeness, tokensOf } from '../../edits/similarity.js'
import type { LineChange, WordChange } from '../../edits/types.js'

/** One line that was added, removed or reworded. */
export interface LineEdit {
  removed: string | null
  added: string | null
  words: Pick<WordChange, 'removed' | 'added'>[]
  /** What a reworded line kept. */
  kept: string
  /** How to undo it in the newer text. */
  undo: LineChange
}

/** Past this many pairs, the lines of a block are paired in order and not by likeness. */
const MOST_PAIRS = 10_000

type LinePair = [old: string | undefined, current: string | undefined]

const isBlank = (line: string | undefined): boolean => !line?.trim()

/** Pairs the lines of a replaced block: the most alike first, and the rest in order. */
function pairLines(old: string[], current: string[]): LinePair[] {
  let best = { score: 0.2, from: -1, to: -1 }
  for (const [from, line] of old.length * current.length <= MOST_PAIRS ? old.entries() : []) {
    for (const [to, other] of current.entries()) {
      const score = isBlank(line) ? 0 : likeness(line, other)
      if (score > best.score) best = { score, from, to }
    }
  }
  const { from, to } = best
  if (from === -1)
    return Array.from({ length: Math.max(old.length, current.length) }, (_, at) => [old[at], current[at]])
  return [
    ...pairLines(old.slice(0, from), current.slice(0, to)),
    [old[from], current[to]],
    ...pairLines(old.slice(from + 1), current.slice(to + 1)),
  ]
}

function reworded(old: string, current: string, at: number): LineEdit {
  const parts = diffArrays(tokensOf(old), tokensOf(current), { maxEditLength: 400 }) ?? []
  const words: WordChange[] = []
  let [kept, lead] = ['', '']
  let open: WordChange | undefined
  for (const [nth, { value, added, removed }] of parts.entries()) {
    const text = value.join('')
    // A space between two changed words does not part them.
    if (!added && !removed && !(open && isBlank(text) && nth < parts.length - 1)) {
      if (open) open.trail = value.slice(0, 2).join('')
      open = undefined
      kept += text
      lead = value.slice(-2).join('')
      continue
    }
    if (!open) {
      open = { removed: '', added: '', lead, trail: '' }
      words.push(open)
    }
    if (!added) open.removed += text
    if (!removed) open.added += text
  }
  return {
    removed: old,
    added: current,
    words: parts.length > 0 ? words : [{ removed: old, added: current }],
    kept,
    undo: { at, count: 1, put: [old], words },
  }
}

function editOf([old, current]: LinePair, at: number): LineEdit {
  if (old !== undefined && current !== undefined) return reworded(old, current, at)
  return {
    removed: old ?? null,
    added: current ?? null,
    words: [{ removed: old ?? '', added: current ?? '' }],
    kept: '',
    undo: { at, count: current === undefined ? 0 : 1, put: old === undefined ? [] : [old], words: [] },
  }
}

/** An empty line that came or went beside another such line is part of that edit. */
function joinEmptyLines(edits: LineEdit[]): LineEdit[] {
  const joined: LineEdit[] = []
  for (const edit of edits) {
    const last = joined.at(-1)
    const bothAre = (side: 'removed' | 'added'): boolean => last?.[side] === null && edit[side] === null
    const isEmpty = ({ removed, added }: LineEdit): boolean => isBlank(removed ?? added ?? '')
    if (!last || !(bothAre('removed') || bothAre('added')) || !(isEmpty(last) || isEmpty(edit))) {
      joined.push(edit)
      continue
    }
    const { at, count, put } = last.undo
    const undo = { at, count: count + edit.undo.count, put: [...put, ...edit.undo.put], words: [] }
    joined[joined.length - 1] = { ...(isEmpty(edit) ? last : edit), undo }
  }
  return joined
}

/** The edits that lead from one text to another. Undoing all of them gives the old text back exactly. */
export function lineEdits(old: string | null, current: string): LineEdit[] {
  const [before, after] = [old?.split('\n') ?? [], current.split('\n')]
  const parts = diffArrays(before, after)
  const edits: LineEdit[] = []
  let at = 0
  for (let nth = 0; nth < parts.length; ) {
    const block = { removed: [] as string[], added: [] as string[] }
    for (let part = parts[nth]; part?.added || part?.removed; part = parts[++nth]) {
      block[part.added ? 'added' : 'removed'].push(...part.value)
    }
    const pairs = pairLines(block.removed, block.added)
    edits.push(...joinEmptyLines(pairs.map((pair) => editOf(pair, pair[1] === undefined ? at : at++))))
    at += parts[nth++]?.value.length ?? 0
  }
  return edits
}
