import { existsSync, readdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { basename, dirname, join, resolve } from 'node:path'
import type FastGlob from 'fast-glob'
import { didYouMean, UserError } from '../errors/user-error.js'
import { statOf } from '../paths/look.js'
import { withSlashes } from '../paths/paths.js'
import { byteSize, placeOf } from '../text/read-file.js'
import { errorAt, MAX_BYTES } from './source.js'

const CASE_FILE = /\.(?:json[lc]?|ndjson|ya?ml|csv|tsv)$/i
/** Hidden files, Office's lock files, `_drafts` and `__MACOSX`. */
const IGNORED = /^(?:[._]|~\$|node_modules$)/

/** A file of cases. `alone` says that the user named it, rather than its folder or a pattern. */
export interface CaseFile {
  file: string
  alone?: boolean
  dir?: string
  annotations?: string
}

/** The files that a dataset depends on, and the folders in which a new file would add a case. */
export interface UsedFiles {
  files: string[]
  dirs: string[]
}

/** The files that a path or glob stands for, from the first of `bases` that has any. Fills `used` as it goes. */
export function findCaseFiles(pattern: string, bases: string[], used: UsedFiles): CaseFile[] {
  const paths = [...new Set(bases.map((base) => resolve(base, pattern)))]
  const path = paths.find((each) => existsSync(each))
  const isGlob = /[*?[{(]/.test(pattern)
  let found: CaseFile[] = []
  if (path) found = statOf(path)?.isDirectory() ? inFolder(path, used) : [{ file: path, alone: true }]
  else if (isGlob) for (const base of bases) if (found.length === 0) found = matching(pattern, base, used)

  if (!path && found.length === 0) {
    if (!isGlob) used.files.push(...paths)
    const near = didYouMean(
      basename(pattern),
      paths.flatMap((each) => (existsSync(dirname(each)) ? list(dirname(each)) : [])),
    )
    throw new UserError(
      `No dataset at ${paths.map((each) => placeOf(each)).join(' or ')}.${near || ' Check the path.'}`,
    )
  }
  const files = found.flatMap(({ file, annotations }) => (annotations ? [file, annotations] : [file]))
  used.files = used.files.concat(files)
  const size = files.reduce((sum, file) => sum + (statOf(file)?.size ?? 0), 0)
  if (size > MAX_BYTES) {
    const problem = `the dataset is ${byteSize(size)}, over the limit of ${byteSize(MAX_BYTES)}. Split it into several.`
    throw errorAt(path ?? pattern, null, problem)
  }
  return found
}

function inFolder(dir: string, used: UsedFiles): CaseFile[] {
  used.dirs.push(dir)
  const entries = list(dir).map((name) => join(dir, name))
  const folders = entries.filter((entry) => statOf(entry)?.isDirectory())
  const files = entries.filter((entry) => CASE_FILE.test(entry) && !statOf(entry)?.isDirectory())
  const own = caseFolder(dir)
  if (own && files.every((file) => file === own.file || file === own.annotations)) return [own]

  const cases = folders.map(caseFolder)
  if (files.length > 0 && !cases.some(Boolean)) return files.map((file) => ({ file }))
  used.dirs = used.dirs.concat(folders)
  const setAside = 'or start its name with "_" to leave it out.'
  if (files[0])
    throw errorAt(files[0], null, `this file is among case folders. Move it to <case>/input.yaml, ${setAside}`)
  if (folders.length === 0) {
    throw errorAt(dir, null, 'the folder has no cases. Add .json, .jsonl, .yaml, .csv or .tsv files, or case folders.')
  }
  return folders.map((folder, at) => {
    const found = cases[at]
    if (!found) throw errorAt(folder, null, `the case folder has no input.yaml. Add one, ${setAside}`)
    return found
  })
}

function caseFolder(dir: string): CaseFile | undefined {
  const names = list(dir)
  const [file, annotations] = [/^input\.(?:ya?ml|json)$/i, /^annotations\.(?:ya?ml|json)$/i].map((pattern) => {
    const [first, second] = names.filter((name) => pattern.test(name))
    if (second) throw errorAt(dir, null, `the folder has both ${first} and ${second}. Remove one.`)
    return first && join(dir, first)
  })
  return file ? { file, dir, annotations } : undefined
}

function matching(pattern: string, cwd: string, used: UsedFiles): CaseFile[] {
  const glob = createRequire(import.meta.url)('fast-glob') as typeof FastGlob
  const source = withSlashes(pattern)
  const options = { cwd, absolute: true, onlyFiles: false, suppressErrors: true, ignore: ['**/node_modules/**'] }
  used.dirs.push(...glob.generateTasks(source).map((task) => resolve(cwd, task.base)))
  const found = new Map<string, CaseFile>()
  for (const match of glob.sync(source, options).sort()) {
    const path = resolve(match)
    const isFolder = statOf(path)?.isDirectory()
    if (IGNORED.test(basename(path))) continue
    used.dirs.push(isFolder ? path : dirname(path))
    const folder = isFolder ? path : /^(?:input|annotations)\./i.test(basename(path)) && dirname(path)
    const own = folder ? caseFolder(folder) : undefined
    if (own && (isFolder || path === own.file || path === own.annotations)) found.set(own.file, own)
    else if (!isFolder && (CASE_FILE.test(path) || !pattern.endsWith('*'))) found.set(path, { file: path })
  }
  // Other files in a case's folder are its fixtures.
  const dirs = new Set([...found.values()].map(({ dir }) => dir))
  const inCase = (path: string): boolean => path !== dirname(path) && (dirs.has(dirname(path)) || inCase(dirname(path)))
  return [...found.values()].filter(({ file, dir }) => !inCase(dir ?? file))
}

function list(dir: string): string[] {
  try {
    return readdirSync(dir)
      .filter((name) => !IGNORED.test(name))
      .sort()
  } catch (error) {
    throw errorAt(dir, null, `the folder cannot be read (${(error as NodeJS.ErrnoException).code}).`)
  }
}
