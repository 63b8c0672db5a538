import { accessSync, chmodSync, constants, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { readDocuments } from '../dataset/document.js'
import { isListKey } from '../dataset/names.js'
import { readRows } from '../dataset/rows.js'
import { errorAt, MAX_BYTES } from '../dataset/source.js'
import { readTable } from '../dataset/table.js'
import { isUserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { realPath } from '../paths/paths.js'
import { readIfThere, writeAtomic } from '../store/files.js'
import { encodingOf } from '../text/decode.js'
import { encodeText } from '../text/encode.js'
import { readTextFile, refuserOf } from '../text/read-file.js'
import { appendJson, appendJsonLines } from './append/json.js'
import { appendTable } from './append/table.js'
import type { Appender, NewRow } from './append/types.js'
import { appendYaml } from './append/yaml.js'

const FORMATS: [name: RegExp, append: Appender][] = [
  [/\.ya?ml$/i, appendYaml],
  [/\.jsonc?$/i, appendJson],
  [/\.(?:jsonl|ndjson)$/i, appendJsonLines],
  [/\.[ct]sv$/i, appendTable],
]

type DatasetRow = Record<string, unknown>

const rowsIn = (path: string): DatasetRow[] => readRows(path).map(({ value }) => value)

function holdsNoCase(value: unknown): boolean {
  if (isObject(value)) return Object.keys(value).some((key) => isListKey(key) && holdsNoCase(value[key] ?? []))
  return Array.isArray(value) && value.length === 0
}

/** A dataset's file, which need not exist yet. */
export class DatasetTarget {
  readonly path: string
  readonly rows: DatasetRow[] = []
  /** Whether each value is a cell of text. */
  readonly isTable: boolean
  readonly text: string = ''
  readonly #bytes: Buffer = Buffer.alloc(0)
  readonly #append: Appender

  constructor(path: string) {
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats?.isDirectory())
      throw errorAt(path, null, '--to names a folder. Name a file in it, such as promoted.yaml.')
    const append = FORMATS.find(([name]) => name.test(path))?.[1]
    if (!append) throw errorAt(path, null, 'rows can be added to .yaml, .json, .jsonl, .csv and .tsv files. Name one.')
    this.path = path
    this.#append = append
    this.isTable = append === appendTable
    if (!stats) return
    this.text = readTextFile(path, { maxBytes: MAX_BYTES })
    this.#bytes = readIfThere(path) ?? this.#bytes
    const isEmpty = this.isTable
      ? readTable(path, []).length === 0
      : readDocuments(path).every(({ value }) => holdsNoCase(value))
    if (!isEmpty) this.rows = rowsIn(path)
  }

  /** Checks that the file can take these rows, and gives the function that writes them. */
  prepare(rows: readonly NewRow[]): () => void {
    const { insertions, written } = this.#append(this.text, rows, this.path)
    const encoding = encodingOf(this.#bytes, refuserOf(this.path))
    const lacks = (char: string): Error =>
      errorAt(this.path, null, `the file is in Windows-1252, which has no "${char}". Save it as UTF-8.`)
    const encode = (text: string): Buffer => encodeText(text, encoding, lacks)
    const newline = /\r\n?|\n/.exec(this.text)?.[0] ?? '\n'
    let [bytes, copied] = [this.#bytes.subarray(0, this.#bytes.length - encode(this.text).length), 0]
    for (const { at, text, removes = 0 } of [...insertions, { at: this.text.length, text: '' }]) {
      bytes = Buffer.concat([bytes, encode(this.text.slice(copied, at) + text.replaceAll('\n', newline))])
      copied = at + removes
    }
    this.#check(bytes, written)
    const path = realPath(this.path)
    const mode = statSync(path, { throwIfNoEntry: false })?.mode
    if (mode !== undefined) accessSync(path, constants.W_OK)
    return () =>
      writeAtomic(path, (temporary) => {
        writeFileSync(temporary, bytes)
        if (mode !== undefined) chmodSync(temporary, mode)
      })
  }

  #check(bytes: Buffer, written: readonly DatasetRow[]): void {
    const folder = mkdtempSync(join(tmpdir(), 'runrecord-promote-'))
    const draft = join(folder, basename(this.path))
    let why = 'A row would be read differently.'
    try {
      writeFileSync(draft, bytes)
      const read = rowsIn(draft)
      const wanted = [...this.rows, ...written]
      const fits = (row: DatasetRow, at: number): boolean =>
        Object.keys(row).every((key) => isDeepStrictEqual(read[at]?.[key], row[key]))
      if (read.length === wanted.length && wanted.every(fits)) return
    } catch (error) {
      if (!isUserError(error)) throw error
      why = `With them: ${error.message.replace(draft, basename(draft))}`
    } finally {
      rmSync(folder, { recursive: true, force: true })
    }
    throw errorAt(this.path, null, `rows cannot be added to this file as it is. Promote to a new file. ${why}`)
  }
}
