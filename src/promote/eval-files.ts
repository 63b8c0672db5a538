// A recording is found by its case's id, which holds the eval file's path and the suites around `test.cases`. Both are
// read off the source, since loading an eval file runs the user's code, and fails while its dataset is missing.
import { existsSync } from 'node:fs'
import { dirname, extname, join, resolve } from 'node:path'
import fastGlob from 'fast-glob'
import { UserError } from '../errors/user-error.js'
import { fromRoot, isInside } from '../paths/paths.js'
import { fileStem } from '../record/case-id.js'
import { readIfThere } from '../store/files.js'
import { placeOf } from '../text/read-file.js'
import { closingBracket, codeOnly, stringsIn } from '../text/source-code.js'

/** One `test.cases` of a dataset. The id of a row's case is `prefix`, a slash, and the row's id. */
export interface DatasetUse {
  /** From the project's root. */
  file: string
  prefix: string
}

/** A call in source code, by the offsets of its brackets. */
type CallSpan = { open: number; close: number }

/** A source file's text; empty if it is missing. */
export const sourceOf = (path: string): string => readIfThere(path)?.toString() ?? ''

function callsOf(code: string, callee: RegExp): CallSpan[] {
  return [...code.matchAll(callee)].map(({ 0: found, index }) => {
    let open = index + found.length - 1
    // `describe.skipIf(…)(…)` and `describe.each(…)(…)` get the name in their second call.
    while (code[closingBracket(code, open) + 1] === '(') open = closingBracket(code, open) + 1
    return { open, close: closingBracket(code, open) }
  })
}

/** Whether a path, folder or glob, as `dataset()` takes them, includes a file. */
function includes(pattern: string, base: string, file: string): boolean {
  if (!fastGlob.isDynamicPattern(pattern)) return resolve(base, pattern) === dirname(file)
  if (existsSync(file))
    return fastGlob.sync(pattern, { cwd: base, suppressErrors: true }).some((found) => resolve(base, found) === file)
  const folder = resolve(base, fastGlob.generateTasks(pattern)[0]?.base ?? '.')
  const isThere = pattern.includes('**') ? isInside(folder, file) : folder === dirname(file)
  return isThere && (pattern.endsWith('/*') || pattern.endsWith(`*${extname(file)}`))
}

/** The offsets at which a source names a dataset: by its path, or by a variable that was made from that. */
function mentionsOf(source: string, bases: readonly string[], dataset: string): number[] {
  const code = codeOnly(source)
  const found = stringsIn(source).flatMap(({ at, text }) => {
    if (!text || text.length > 500 || text.includes('\0')) return []
    const isArgument = /\bdataset(?:<[^()]*>)?\(\s*$/.test(code.slice(Math.max(0, at - 200), at))
    // The first folder that has the path wins, as in `dataset()`.
    const base = bases.find((one) => existsSync(resolve(one, text)))
    const fits = (one: string): boolean =>
      resolve(one, text) === dataset || (isArgument && includes(text, one, dataset))
    return (base ? [base] : bases).some(fits) ? at : []
  })
  const mentions = new Set(found)
  for (const at of mentions) {
    const before = code.slice(Math.max(0, at - 300), at)
    const name = /\b(?:const|let|var)\s+(\w+)[^=\n]*=\s*(?:[\w.<> ]+\(\s*(?:[\w.]+,\s*)*)*$/.exec(before)?.[1]
    if (name) for (const { index } of code.matchAll(new RegExp(`(?<![\\w.])${name}\\b`, 'g'))) mentions.add(index)
  }
  return [...mentions]
}

/** The names of the suites around an offset; undefined if one is computed. */
function suitesAround(source: string, at: number): string[] | undefined {
  const [code, strings] = [codeOnly(source), stringsIn(source)]
  const around = callsOf(code, /(?<![\w$])(?:describe|suite)(?:\.\w+)*\s*\(/g).filter(
    ({ open, close }) => open < at && at < close,
  )
  const names = around.map(({ open }) => {
    const name = strings.find((one) => one.at > open && one.at < code.indexOf(',', open))
    const isTemplate = code[open - 1] === ')' && /[%$]/.test(name?.text ?? '')
    return /^\(\s*,/.test(code.slice(open)) && !isTemplate ? name?.text : undefined
  })
  return names.every((name) => name !== undefined) ? names.filter(Boolean) : undefined
}

/** What the user says about the eval file, where the source does not. */
export interface UseHints {
  file?: string
  suites: readonly string[]
}

/** The use of a dataset that a file makes within these suites. */
export const useIn = (file: string, suites: readonly string[]): DatasetUse => ({
  file,
  prefix: [fileStem(file), ...suites].join('/'),
})

/** Each use of a dataset in the project's eval files. */
export function findUses(root: string, runsDir: string, dataset: string, hints: UseHints): DatasetUse[] {
  const ignore = ['**/node_modules/**', ...(isInside(root, runsDir) ? [`${fromRoot(root, runsDir)}/**/cases/**`] : [])]
  const files = hints.file
    ? [fromRoot(root, resolve(hints.file))].filter((file) => existsSync(join(root, file)))
    : fastGlob.sync('**/*.eval.test.?(c|m)[jt]s?(x)', {
        cwd: root,
        ignore,
        suppressErrors: true,
        followSymbolicLinks: false,
      })
  const uses = files.sort().flatMap((file) => {
    const path = join(root, file)
    const source = sourceOf(path)
    const mentions = mentionsOf(source, [dirname(path), root], dataset)
    if (mentions.length === 0 && !hints.file) return []
    if (hints.suites.length > 0) return useIn(file, hints.suites)
    const all = callsOf(codeOnly(source), /\.cases\s*\(/g)
    const own = all.filter(({ open, close }) => mentions.some((at) => open < at && at < close))
    if (all.length === 0 && hints.file) return useIn(file, [])
    return (own.length > 0 ? own : all).map(({ open }) => {
      const suites = suitesAround(source, open)
      if (suites) return useIn(file, suites)
      throw new UserError(
        `${placeOf(path, source.slice(0, open).split('\n').length)}: the name of a describe around these cases is computed. ` +
          'Give each name, outermost first: --describe <name>.',
      )
    })
  })
  return [...new Map(uses.map((use) => [use.prefix, use])).values()]
}
