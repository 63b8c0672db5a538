// Parsing a year of items whole takes longer than a trend may. Rows of one run differ mostly in their ids and
// outputs, so each row is cut at its keys and the part that repeats is parsed once. Inside a JSON string every
// quote is escaped, so `,"key":` can only be a key.
import { isObject, tryParse } from '../../record/raw-json.js'
import { linesOf } from '../../store/lines.js'
import type { Item } from '../../store/schema.js'

/** The fields that say how an item was made and graded. */
export type Head = Pick<Item, 'grader' | 'dataset_version' | 'generator' | 'judge' | 'served_models' | 'grader_sha256'>

type Take = ((output: string) => void) | undefined

const MOST_HEADS = 1000
/** A row as we write it. The groups are the five stretches of a `Head`, with the output and the probe among them. */
const CUTS = [
  [',"grader":', ',"graded_at":'],
  [',"dataset_version":', ',"tags":'],
  [',"generator":', ',"input_sha256":'],
  [',"output_text":', ',"output_tokens":'],
  [',"injection_probe":', ',"record":'],
  [',"served_models":', ',"cost_usd":'],
  [',"grader_sha256":', ',"weight":'],
] as const

function cut(line: string): string[] | undefined {
  const parts: string[] = []
  let end = 0
  for (const [from, to] of CUTS) {
    // Searching is fastest for a rare first character, so the comma and quote are checked afterwards.
    const start = find(line, from, end)
    end = start === -1 ? -1 : find(line, to, start + from.length)
    if (end === -1) return undefined
    parts.push(line.slice(start, end))
  }
  return parts
}

function find(line: string, key: string, from: number): number {
  return line.indexOf(key, from)
}

const isHead = (row: unknown): row is Head & Partial<Item> =>
  isObject(row) && typeof row.grader === 'string' && isObject(row.generator)

/**
 * Goes through an items file, without its probes and damaged rows. `onHead` is told of each distinct head at least
 * once, and gives the function that takes the outputs of the rows that have it.
 */
export function skimItems(path: string, onHead: (head: Head) => Take): void {
  const known = new Map<string, Take>()
  for (const line of linesOf(path)) {
    const [grader, dataset, makers, output = '', probe, models, definition] = cut(line) ?? []
    if (grader === undefined) {
      const row = tryParse(line)
      if (!isHead(row) || row.injection_probe) continue
      const take = onHead(row)
      if (typeof row.output_text === 'string') take?.(row.output_text)
      continue
    }
    if (!probe?.endsWith(':null')) continue
    const key = `${grader}${dataset}${makers}${models}${definition}`
    if (!known.has(key)) {
      if (known.size === MOST_HEADS) known.clear()
      const head = tryParse(`{${key.slice(1)}}`)
      known.set(key, isHead(head) ? onHead(head) : undefined)
    }
    const take = known.get(key)
    const text = take && tryParse(output.slice(CUTS[3][0].length))
    if (typeof text === 'string') take?.(text)
  }
}
