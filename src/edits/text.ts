// Makes a text edit's changes in a text that may have moved on since it was recorded, as a template's does.
import { mostAlike } from './similarity.js'
import type { LineChange, TextEdit, WordChange } from './types.js'

/** For each line of `recorded`, where it is in `lines`: the same line, or else a new one that is like it. */
function locator(recorded: readonly string[], lines: readonly string[]): (at: number) => number | undefined {
  const known = new Set(recorded)
  const places = lines.map((_, at) => at)
  const fresh = places.filter((at) => !known.has(lines[at] ?? ''))
  return (at) => {
    const line = recorded[at]
    if (line === undefined) return undefined
    const earlier = recorded.slice(0, at).filter((other) => other === line).length
    const same = places.filter((place) => lines[place] === line)
    return same[earlier] ?? same.at(-1) ?? mostAlike(line, fresh, (place) => lines[place] ?? '')
  }
}

/** Where lines that stood before line `at` of the recorded text go: beside the nearest line that is still there. */
function insertionPoint(
  recorded: readonly string[],
  at: number,
  locate: (at: number) => number | undefined,
  end: number,
) {
  if (at === 0 || at === recorded.length) return at && end
  for (let away = 0; away < 4; away++) {
    // An empty line is too common to go by.
    const [above, below] = [at - 1 - away, at + away].map((line) => (recorded[line]?.trim() ? locate(line) : undefined))
    if (above !== undefined) return Math.min(end, above + 1 + away)
    if (below !== undefined) return Math.max(0, below - away)
  }
  return undefined
}

/** The words are known by both neighbours, or else by one, since the other may be what varies. */
function withWordsUndone(line: string, { removed, added, lead, trail }: WordChange): string {
  // The line breaks stand for the line's ends.
  const [framed, before, after] = [`\n${line}\n`, lead || '\n', trail || '\n']
  const sides: [string, string][] = [
    [before, after],
    [before, ''],
    ['', after],
  ]
  const [start, end] = sides.find(([start, end]) => framed.includes(start + added + end)) ?? []
  return start === undefined ? line : framed.replace(start + added + end, () => start + removed + end).slice(1, -1)
}

function changedLine(line: string, { put, words }: LineChange, recorded: string | undefined): string[] {
  if (line === recorded || words.length === 0) return put
  return [words.reduce(withWordsUndone, line)]
}

/** A text with an edit's changes made. All are placed first, so that one change never moves another. */
export function editText(text: string, { sent, changes }: TextEdit): string {
  const [recorded, lines] = [sent.split('\n'), text.split('\n')]
  const locate = text === sent ? (at: number) => at : locator(recorded, lines)
  const replaced = lines.map((line) => [line])
  const inserted = Array.from({ length: lines.length + 1 }, (): string[] => [])
  for (const change of changes) {
    const { at, count, put } = change
    const place = count > 0 ? locate(at) : text === sent ? at : insertionPoint(recorded, at, locate, lines.length)
    if (place === undefined) continue
    if (count === 0) inserted[place]?.push(...put)
    else replaced[place] = changedLine(lines[place] ?? '', change, recorded[at])
    for (let more = 1; more < count; more++)
      if (lines[place + more] === recorded[at + more]) replaced[place + more] = []
  }
  return inserted.flatMap((before, at) => [...before, ...(replaced[at] ?? [])]).join('\n')
}
