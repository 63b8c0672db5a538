import { UserError } from '../errors/user-error.js'
import { jsonFault } from '../host/node/json-error.js'
import { isTooDeep, MAX_JSON_DEPTH, stringEnd } from '../json/raw.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { linesOf, MAX_TRACE_LINE, tooLong } from './lines.js'

/** How many more brackets a line opens than it closes; NaN if it ends inside a string, as no line of JSON does. */
function opened(line: string): number {
  let depth = 0
  let quoted = false
  for (let at = 0; at < line.length; at++) {
    const char = line[at]
    if (char === '"') quoted = !quoted
    else if (quoted) at += char === '\\' ? 1 : 0
    else if (char === '{' || char === '[') depth++
    else if (char === '}' || char === ']') depth--
  }
  return quoted ? Number.NaN : depth
}

/** JSON as Python writes it, with null in place of each `NaN` and `Infinity`. */
export function withoutNaN(json: string): string {
  if (!/NaN|Infinity/.test(json)) return json
  const token = /"|NaN|-?Infinity/g
  let [clean, from] = ['', 0]
  for (let found = token.exec(json); found; found = token.exec(json)) {
    if (found[0] === '"') token.lastIndex = stringEnd(json, found.index)
    else [clean, from] = [`${clean}${json.slice(from, found.index)}null`, token.lastIndex]
  }
  return clean + json.slice(from)
}

/** Inspect's logs begin so, and have NaN for a metric or a score that is missing. */
const INSPECT_LOG = /^\{[^{]{0,200}"eval"\s*:\s*\{/

/**
 * Streams the values of a file to `take`: JSON Lines, or indented JSON values.
 * If the last one was cut off it gives the line and the error; any other bad JSON is thrown as a `UserError`.
 */
export async function readJsonValues(
  file: string,
  take: (event: unknown, text: string, line: number) => void,
): Promise<{ line: number; error: UserError } | undefined> {
  let number = 0
  let taken = false
  // Once a value has fitted on one line the file is JSON Lines, where an open bracket is damage.
  let isJsonLines = false
  let held: string[] = []
  let [start, size, depth] = [0, 0, 0]
  let bad: { line: number; error: UserError } | undefined

  const parse = (): void => {
    const written = held.join('\n')
    const text = INSPECT_LOG.test(written) ? withoutNaN(written) : written
    const isOneLine = held.length === 1
    held = []
    if (isTooDeep(text)) {
      throw new UserError(`${placeOf(file, start)}: JSON nests deeper than the limit of ${MAX_JSON_DEPTH} levels.`)
    }
    let value: unknown
    try {
      value = JSON.parse(text)
    } catch (error) {
      const { isCut, reason, position = isCut ? text.trimEnd().length : 0 } = jsonFault(error)
      const line = start + text.slice(0, position).split('\n').length - 1
      const advice = isOneLine ? 'Repair or remove that line.' : `Repair the value that starts at line ${start}.`
      const refusal = new UserError(`${placeOf(file, line)}: not valid JSON (${oneLine(reason)}). ${advice}`)
      // An open bracket swallows the lines after it, so only a fault at the very end can be a cut.
      if (!isOneLine && position < text.trimEnd().lastIndexOf('\n') && !isCut) throw refusal
      // Nor was a line cut if it closes all that it opens.
      if (isOneLine && /^[{[]/.test(text) && opened(text) === 0) throw refusal
      bad = { line: start, error: refusal }
      return
    }
    taken = true
    isJsonLines ||= isOneLine
    take(value, text, start)
  }

  for await (const lines of linesOf(file)) {
    for (const untrimmed of lines) {
      number++
      const line = untrimmed.trim()
      if (held.length === 0) {
        if (line === '') continue
        if (bad) throw bad.error
        ;[start, size, depth] = [number, 0, 0]
      }
      held.push(line)
      size += line.length + 1
      if (size > MAX_TRACE_LINE + 1) throw tooLong(file, start)
      if (!isJsonLines) depth += opened(line)
      if (!(depth > 0) || depth > MAX_JSON_DEPTH) parse()
    }
  }
  if (held.length > 0) parse()
  if (bad && !taken) throw bad.error
  return bad
}
