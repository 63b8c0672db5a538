import { orUndefined } from '../../src/errors/or-undefined.js'
import { stringEnd } from '../../src/json/raw.js'

const NUMBER = /[-+.\deE]+/y
const BEFORE_COLON = /\s*:/y

/** Whether a text is a JSON object, array or string. */
export function isJson(text: string): boolean {
  // A parse that fails costs far more than this look at both ends.
  const bare = text.trim()
  if (!['{}', '[]', '""'].includes(bare.charAt(0) + bare.slice(1).slice(-1))) return false
  return orUndefined(() => JSON.parse(text)) !== undefined
}

/**
 * JSON text with each key, string and number put through `change`. All else stays byte for byte, and a number that
 * changes becomes a string. `name` is the key of the value, or the `--flag` before it in a list.
 */
export function mapJsonText(json: string, change: (text: string, name: string | undefined) => string): string {
  const next = /["\d{}[\],-]/g
  let [result, copied] = ['', 0]
  let name: string | undefined
  let flag: string | undefined
  for (let match = next.exec(json); match; match = next.exec(json)) {
    const { 0: first, index: start } = match
    if ('{}[],'.includes(first)) {
      name = first === ',' ? flag : undefined
      flag = undefined
      continue
    }
    NUMBER.lastIndex = start
    const end = first === '"' ? stringEnd(json, start) : start + (NUMBER.exec(json)?.[0].length ?? 1)
    next.lastIndex = BEFORE_COLON.lastIndex = end
    const token = json.slice(start, end)
    const text: string = first === '"' ? JSON.parse(token) : token
    const isKey = BEFORE_COLON.test(json)
    const changed = change(text, isKey ? undefined : name)
    name = isKey ? text : undefined
    flag = !isKey && /^--[\w-]+$/.test(text) ? text : undefined
    if (changed === text) continue
    result += json.slice(copied, start) + JSON.stringify(changed)
    copied = end
  }
  return result + json.slice(copied)
}
