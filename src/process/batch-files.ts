// Which of a batch's files belong to which row.
import { posix } from 'node:path'
import type { RecordedFile } from '../record/schema.js'
import { plural } from '../text/format.js'

/** One row's share of the files. */
export interface Share {
  artifacts: RecordedFile[]
  modified_files: RecordedFile[]
}

/** `{id}` is a row's id, and `{n}` its position from 1, which `{n:03d}` pads with zeros. */
const PLACEHOLDER = /\{id\}|\{n(?::0(\d)d?)?\}/g

/** The index of the longest prefix that starts the outermost part of the path that any does, or -1. `row-1` is no prefix of `row-10`. */
function ownerOf(path: string, prefixes: readonly string[]): number {
  const starts = path.split('/').map((_, at, parts) => parts.slice(at).join('/'))
  const isWord = (char = ''): boolean => /[\p{L}\p{N}]/u.test(char)
  for (const rest of starts) {
    let owner = -1
    for (const [at, prefix] of prefixes.entries()) {
      const fits = rest.startsWith(prefix) && !(isWord(prefix.at(-1)) && isWord(rest[prefix.length]))
      if (fits && prefix.length > (prefixes[owner]?.length ?? 0)) owner = at
    }
    if (owner !== -1) return owner
  }
  return -1
}

/** A file's path from its `outputs` folder. */
function belowOutput({ path, output }: RecordedFile): string {
  return output === null || output === path ? posix.basename(path) : posix.relative(output, path)
}

/** Numbers the files by their first name below the output, or else by a numbered prefix such as `RFE-001`. */
function byPosition(files: readonly RecordedFile[], rows: number): number[] | undefined {
  const tops = files.map((file) => belowOutput(file).split('/')[0] ?? '')
  for (const names of [tops, tops.map((top) => /^\D*\d+/.exec(top)?.[0] ?? top)]) {
    const groups = [...new Set(names)].sort(new Intl.Collator('en', { numeric: true }).compare)
    // With one missing, every later row would be judged on its neighbour's file.
    if (groups.length === rows) return names.map((name) => groups.indexOf(name))
  }
  return undefined
}

/** Gives each row its files: by `pattern`, or else by its id as a prefix, or else by position. */
export function shareFiles(
  all: Share,
  ids: readonly string[],
  pattern?: string,
): { shares: Share[]; warnings: string[] } {
  if (pattern === '*') return { shares: ids.map(() => all), warnings: [] }
  const prefixes = ids.map((id, at) =>
    (pattern ?? '{id}').replace(PLACEHOLDER, (token, width) =>
      token === '{id}' ? id : String(at + 1).padStart(Number(width ?? 0), '0'),
    ),
  )
  const owners = new Map<RecordedFile, number>()
  for (const output of new Set(all.artifacts.map((file) => file.output))) {
    const files = all.artifacts.filter((file) => file.output === output)
    for (const file of files) owners.set(file, ownerOf(pattern ? file.path : belowOutput(file), prefixes))
    if (pattern || files.some((file) => owners.get(file) !== -1)) continue
    const positions = byPosition(files, ids.length)
    for (const [at, file] of files.entries()) owners.set(file, positions?.[at] ?? -1)
  }
  // A workspace's own files can start with a row's id by chance, so only a pattern gives an edit to one row.
  for (const file of all.modified_files) owners.set(file, pattern ? ownerOf(file.path, prefixes) : -1)
  const shares = ids.map((_, at) => ({
    artifacts: all.artifacts.filter((file) => owners.get(file) === at),
    // An edit that is no row's own may be the doing of any.
    modified_files: all.modified_files.filter((file) => owners.get(file) === at || owners.get(file) === -1),
  }))
  const stray = all.artifacts.filter((file) => owners.get(file) === -1)
  const warning =
    `The batch left ${plural(stray.length, 'artifact')} for no row, such as ${stray[0]?.path}. ` +
    "Start each name with its row's id, or give test.batch a pattern."
  return { shares, warnings: stray.length > 0 ? [warning] : [] }
}
