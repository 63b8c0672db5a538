// Vertex can stream a call's arguments as values at JSON paths. No text of the whole object ever crosses the wire,
// so it is put together here, with each number as it was written.
import { MAX_JSON_DEPTH } from '../../json/raw.js'
import { asString, type Fields } from '../fields.js'

/** An object, or with numbers for keys an array. A leaf is JSON text. */
export type ArgumentTree = Map<string | number, ArgumentTree | { json: string } | { text: string }>

const STEP = /\.([^.[]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]/gy

/** Adds one of `partialArgs` to the tree. Returns false if its path cannot be followed. */
export function addPartialArg(tree: ArgumentTree, arg: Fields, rawNumber: () => string): boolean {
  const path = asString(arg.jsonPath).slice(1)
  const matches = [...path.matchAll(STEP)]
  if (matches.length > MAX_JSON_DEPTH || matches.map(([step]) => step).join('') !== path) return false
  const steps = matches.map(([, dotted, index, single, double]) => dotted ?? single ?? double ?? Number(index))
  const key = steps.pop()
  if (key === undefined) return false
  let node = tree
  for (const step of steps) {
    const found = node.get(step)
    const child: ArgumentTree = found instanceof Map ? found : new Map()
    node.set(step, child)
    node = child
  }
  const before = node.get(key)
  if (typeof arg.stringValue === 'string') {
    node.set(key, { text: (before && 'text' in before ? before.text : '') + arg.stringValue })
  } else if (typeof arg.numberValue === 'number') node.set(key, { json: rawNumber() })
  else if (typeof arg.boolValue === 'boolean') node.set(key, { json: String(arg.boolValue) })
  else if ('nullValue' in arg) node.set(key, { json: 'null' })
  return true
}

/** The tree as JSON text. */
export function treeText(tree: ArgumentTree): string {
  const isArray = typeof tree.keys().next().value === 'number'
  const members = [...tree].map(([key, node]) => {
    const value = node instanceof Map ? treeText(node) : 'json' in node ? node.json : JSON.stringify(node.text)
    return isArray ? value : `${JSON.stringify(String(key))}:${value}`
  })
  return isArray ? `[${members.join(',')}]` : `{${members.join(',')}}`
}
