import { readFileSync, readlinkSync, type Stats } from 'node:fs'
import { join } from 'node:path'
import { structuredPatch } from 'diff'
import { orUndefined } from '../errors/or-undefined.js'
import { sha256 } from '../json/hash.js'
import { textIfAny } from '../text/decode.js'
import { isExecutable, type Original } from './fixture-copy.js'
import { hashOfFile } from './tree-files.js'

const LARGEST_DIFFED_BYTES = 2 ** 20
/** Bounds the time that one diff takes. Past it the whole file is shown as replaced. */
const MOST_EDITS = 2000

/** Whether the entry at `file` is what it was. */
export function isUnchanged(original: Original, file: string, stats: Stats): boolean {
  if (original.link !== undefined) return stats.isSymbolicLink() && readlinkSync(file) === original.link
  const { bytes, executable } = original
  return (
    stats.isFile() && stats.size === bytes && isExecutable(stats) === executable && hashOfFile(file) === original.sha256
  )
}

/** The text that a path had; null if it was not text, is too large, or the fixture no longer has it. */
export function textBefore(original: Original, fixture: string, path: string): string | null {
  if (original.link !== undefined) return original.link
  const bytes = original.bytes <= LARGEST_DIFFED_BYTES && orUndefined(() => readFileSync(join(fixture, path)))
  return bytes && sha256(bytes) === original.sha256 ? (textIfAny(bytes) ?? null) : null
}

/** The text of a file, or the target of a link; null if it is not text or is too large. */
export function textNow(file: string, stats: Stats): string | null {
  if (stats.isSymbolicLink()) return readlinkSync(file)
  return stats.size <= LARGEST_DIFFED_BYTES ? (textIfAny(readFileSync(file)) ?? null) : null
}

/** A unified diff. A side is undefined where the file does not exist. */
export function unifiedDiff(path: string, before: string | undefined, after: string | undefined): string {
  const linesOf = (text = ''): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []
  const signed = (sign: string, text?: string): string[] =>
    linesOf(text).map(
      (line) => sign + (line.endsWith('\n') ? line.slice(0, -1) : `${line}\n\\ No newline at end of file`),
    )
  const patch = structuredPatch('', '', before ?? '', after ?? '', '', '', { context: 3, maxEditLength: MOST_EDITS })
  const hunks = patch?.hunks ?? [
    {
      oldStart: 1,
      oldLines: linesOf(before).length,
      newStart: 1,
      newLines: linesOf(after).length,
      lines: [...signed('-', before), ...signed('+', after)],
    },
  ]
  // An empty range is numbered by the line before it.
  const range = (start: number, count: number): string => `${count === 0 ? start - 1 : start},${count}`
  return [
    `--- ${before === undefined ? '/dev/null' : `a/${path}`}`,
    `+++ ${after === undefined ? '/dev/null' : `b/${path}`}`,
    ...hunks.flatMap((hunk) => [
      `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
      ...hunk.lines,
    ]),
    '',
  ].join('\n')
}
