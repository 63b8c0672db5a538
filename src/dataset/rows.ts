import { basename, parse } from 'node:path'
import { isObject, valueAt } from '../json/raw.js'
import { asText, oneLine } from '../text/format.js'
import { isJsonFile, readDocument, readDocuments } from './document.js'
import { type CaseFile, findCaseFiles, type UsedFiles } from './files.js'
import { fold, isListKey, nameFinder, RESERVED } from './names.js'
import { type DatasetFile, errorAt, MAX_CASES, type Path, type RawRow, TOO_MANY } from './source.js'
import { readTable } from './table.js'

/** Where to look for rows, and what to expect in them. */
export interface RowOptions {
  /** The folders from which a relative path is tried, in order. Default: the working folder. */
  bases?: string[]
  /** Field names besides the reserved ones. Headers and keys that differ only in case or spacing are given these. */
  keys?: string[]
  /** Filled with what was looked at, also when reading fails. */
  used?: UsedFiles
}

/** The rows of a file, folder or glob, each with its file and line. No rows at all is a `UserError`. */
export function readRows(pattern: string, options: RowOptions = {}): RawRow[] {
  const { bases = [process.cwd()], keys = [], used = { files: [], dirs: [] } } = options
  const nameOf = nameFinder(keys)
  let count = 0
  return findCaseFiles(pattern, bases, used).flatMap((found) => {
    const { file } = found
    const isDocument = isJsonFile(file) || /\.ya?ml$/i.test(file)
    if (!isDocument && !/\.(?:csv|tsv|tab|txt|xlsx?|ods)$/i.test(file)) {
      throw errorAt(file, null, 'the name gives no known format. Use .json, .jsonl, .yaml, .csv or .tsv.')
    }
    const rows = isDocument ? documentRows(found).map((row) => renamed(row, nameOf)) : readTable(file, keys)
    if (rows.length === 0) throw errorAt(file, 1, 'the file has no cases. Add at least one.')
    count += rows.length
    if (count > MAX_CASES) throw errorAt(file, null, TOO_MANY)
    return rows
  })
}

/** The rows of an array that was made in code. They are taken as they are. */
export function arrayRows(list: readonly unknown[]): RawRow[] {
  if (list.length === 0) throw errorAt('dataset(rows)', null, 'the array has no cases. Add at least one.')
  if (list.length > MAX_CASES) throw errorAt('dataset(rows)', null, TOO_MANY)
  const texts = list.every((value) => typeof value === 'string')
  return Array.from(list, (value, at) => {
    const source = { value: texts ? { input: value } : value, lineOf: () => null, spellingOf: () => undefined }
    return { ...toRow(source, `dataset(rows)[${at}]`), format: 'code' }
  })
}

function documentRows({ file, alone, dir, annotations }: CaseFile): RawRow[] {
  if (dir) return [folderRow(file, dir, annotations)]
  const documents = readDocuments(file)
  const oneALine = /\.(?:jsonl|ndjson)$/i.test(file)
  const sources = documents.flatMap((document) => {
    if (documents.length > 1 && isJsonFile(file)) return document
    const path = listPath(document, file, alone === true && !oneALine && documents.length === 1)
    if (!path) return document
    const list = valueAt(document.value, path) as unknown[]
    if (list.length > MAX_CASES) throw errorAt(file, null, TOO_MANY)
    return list.map((_, at) => inside(document, [...path, at]))
  })
  const name = !alone && !oneALine && sources.length === 1 && sources[0] === documents[0] ? parse(file).name : undefined
  // A list of nothing but texts is a list of inputs.
  const texts = (oneALine || sources[0] !== documents[0]) && sources.every(({ value }) => typeof value === 'string')
  return sources.map((source) => ({
    ...toRow(texts ? { ...source, value: { input: source.value } } : source, file),
    name,
  }))
}

/** Where a document keeps its list of cases; undefined if it is itself a case. */
function listPath({ value, lineOf }: DatasetFile, file: string, wholeDataset: boolean): Path | undefined {
  if (Array.isArray(value)) return []
  if (!isObject(value)) return undefined
  const keys = Object.keys(value)
  const list = keys.find((key) => isListKey(key) && Array.isArray(value[key] ?? []))
  const field = keys.find((key) => RESERVED.includes(fold(key)))
  if (list && (wholeDataset || !field)) {
    const stray = keys.find((key) => fold(key) !== 'id' && RESERVED.includes(fold(key)))
    if (stray)
      throw errorAt(file, lineOf([stray]), `"${stray}" beside "${list}" applies to no case. Move it into each.`)
    if (value[list] === null) throw errorAt(file, lineOf([list]), 'the file has no cases. Add at least one.')
    return [list]
  }
  const values = Object.values(value)
  const holdsCases = values.every(isObject) || values.some((each) => Array.isArray(each) && each.some(isObject))
  if (wholeDataset && !field && holdsCases) {
    const found = keys.length > 0 ? `the keys ${oneLine(keys.join(', '))}` : 'an empty object'
    throw errorAt(file, lineOf([]), `expected a list of cases, at the top or under "inputs", but found ${found}.`)
  }
  return undefined
}

function folderRow(file: string, dir: string, annotations: string | undefined): RawRow {
  const source = readDocument(file)
  const bare = source.value !== null && !isObject(source.value)
  const row = {
    ...toRow(bare ? { ...source, value: { input: source.value } } : source, file),
    dir,
    name: basename(dir),
  }
  const notes = annotations ? readDocument(annotations) : undefined
  if (!annotations || !notes || notes.value === null) return row
  if (!isObject(notes.value)) throw errorAt(annotations, notes.lineOf([]), 'annotations must be `name: value` pairs.')
  if (row.value.annotations != null) {
    throw errorAt(file, row.lineOf(['annotations']), `annotations are also in ${basename(annotations)}. Keep one set.`)
  }
  return {
    ...row,
    value: { ...row.value, annotations: notes.value },
    spellingOf: (path) => (path[0] === 'annotations' ? notes.spellingOf(path.slice(1)) : row.spellingOf(path)),
  }
}

function inside(source: DatasetFile, prefix: Path): DatasetFile {
  return {
    value: valueAt(source.value, prefix),
    lineOf: (path) => source.lineOf([...prefix, ...path]),
    spellingOf: (path) => source.spellingOf([...prefix, ...path]),
  }
}

function toRow({ value, lineOf, spellingOf }: DatasetFile, file: string): RawRow {
  const line = lineOf([])
  if (!isObject(value) || Object.keys(value).length === 0) {
    const found = value === null || value === undefined ? 'nothing' : `\`${oneLine(asText(value), 40)}\``
    throw errorAt(file, line, `a case must be an object with fields such as "id" and "input", but found ${found}.`)
  }
  return { value, lineOf, spellingOf, file, line, format: isJsonFile(file) ? 'json' : 'yaml' }
}

/** The row with keys such as `ID` under the names that they stand for. */
function renamed(row: RawRow, nameOf: (written: string) => string | undefined): RawRow {
  if (Object.keys(row.value).every((key) => (nameOf(key) ?? key) === key)) return row
  const written = new Map<string | number, string>()
  const entries = Object.entries(row.value).map(([key, value]) => {
    const name = nameOf(key)
    if (name === undefined || Object.hasOwn(row.value, name) || written.has(name)) return [key, value]
    written.set(name, key)
    return [name, value]
  })
  const original = (path: Path) => path.map((key, at) => (at === 0 && written.get(key)) || key)
  return {
    ...row,
    value: Object.fromEntries(entries),
    lineOf: (path) => row.lineOf(original(path)),
    spellingOf: (path) => row.spellingOf(original(path)),
  }
}
