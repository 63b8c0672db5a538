import { readTextFile } from '../text/read-file.js'
import { parseJson } from './json.js'
import { type DatasetFile, errorAt, MAX_BYTES } from './source.js'
import { parseYaml } from './yaml.js'

/** Parsed YAML takes many times its size in memory. */
const MAX_YAML_BYTES = 16 * 2 ** 20

/** Whether a file is JSON or JSONL by its name. */
export function isJsonFile(path: string): boolean {
  return /\.(?:json[lc]?|ndjson)$/i.test(path)
}

/** A file's text with `\n` for every line ending, without the end-of-file mark of DOS or a Markdown fence around it. */
export function readLines(path: string, maxBytes = MAX_BYTES): string {
  const text = readTextFile(path, { maxBytes }).replace(/\r\r\n|\r\n?/g, '\n')
  const bare = text.endsWith('\x1a') ? text.slice(0, -1) : text
  // The opening fence leaves its line behind, so that line numbers hold.
  return /^```\w*(\n[\s\S]*\n)```\s*$/.exec(bare)?.[1] ?? bare
}

/** Every top-level value of a file: JSON by its name, YAML otherwise. */
export function readDocuments(path: string): DatasetFile[] {
  return isJsonFile(path)
    ? parseJson(readLines(path), (line, problem) => errorAt(path, line, problem))
    : parseYaml(readLines(path, MAX_YAML_BYTES), path)
}

/** The one value of a JSON or YAML file; null if it is empty. Integers too big for a number are kept as text. */
export function readDocument(path: string): DatasetFile {
  const [first, second] = readDocuments(path)
  if (second) throw errorAt(path, second.lineOf([]), 'a second document starts here. Put everything in one.')
  return first ?? { value: null, lineOf: () => null, spellingOf: () => undefined }
}
