// Parsing a year of items whole takes longer than a trend may. Rows of one run differ mostly in their ids and
// outputs, so each row is cut at its keys, and the stretches that repeat are parsed once. Inside a JSON string
// every quote is escaped, so `,"key":` can only be a key. A row that is laid out otherwise is parsed whole.
import { isObject, tryParse } from '../../json/raw.js'
import { blocksOf } from '../../store/lines.js'
import type { Item } from '../../store/schema.js'

/** The fields that say how an item was made and graded. */
export type ItemHead = Pick<
  Item,
  'grader' | 'dataset_version' | 'generator' | 'judge' | 'served_models' | 'grader_sha256'
>

/** Takes a row's output, which is decoded only if it is asked for. */
type Take = ((output: () => unknown) => void) | undefined

/** Each stretch runs from one key up to another. The first is the grader. */
const STRETCHES = [
  [',"grader":', ',"graded_at":'],
  [',"dataset_version":', ',"tags":'],
  [',"generator":', ',"input_sha256":'],
  [',"output_text":', ',"output_tokens":'],
  [',"injection_probe":', ',"record":'],
  [',"served_models":', ',"cost_usd":'],
  [',"grader_sha256":', ',"weight":'],
] as const
const OUTPUT = 3

/** A grader's last row: its stretches but the output, and who takes the outputs of rows like it. */
interface Last {
  stretches: string[]
  take: Take
}

/** Cuts a row, trying first whether each stretch is as in its grader's last row. Undefined if a key is missing. */
function cut(line: string, lastRows: Map<string, Last>) {
  const stretches: string[] = []
  let last: Last | undefined
  let [end, outputStart, outputEnd, repeats] = [0, 0, 0, true]
  for (let at = 0; at < STRETCHES.length; at++) {
    const [from, to] = STRETCHES[at] as (typeof STRETCHES)[number]
    const start = line.indexOf(from, end)
    if (start === -1) return undefined
    const known = last?.stretches[at]
    // A known stretch ends with the next key, so that a longer value cannot pass for it.
    if (known && line.slice(start, start + known.length) === known) {
      end = start + known.length - to.length
      stretches.push(known)
      continue
    }
    end = line.indexOf(to, start)
    if (end === -1) return undefined
    stretches.push(at === OUTPUT ? '' : line.slice(start, end + to.length))
    if (at === OUTPUT) [outputStart, outputEnd] = [start + from.length, end]
    else if (at > 0) repeats = false
    else last = lastRows.get(stretches[0] as string)
  }
  return { stretches, outputStart, outputEnd, same: repeats ? last : undefined }
}

function parseHead(stretches: string[]): unknown {
  const fields = stretches.map((text, at) => text.slice(0, text.length - (STRETCHES[at]?.[1].length ?? 0)))
  return tryParse(Buffer.from(`{${fields.join('').slice(1)}}`, 'latin1').toString())
}

/**
 * Goes through an items file, without its probes and damaged rows. `onHead` is told of each distinct head at least
 * once, and gives the function that takes the outputs of the rows that have it.
 */
export function skimItems(path: string, onHead: (head: ItemHead) => Take): void {
  const takerOf = (row: unknown): Take =>
    isObject(row) && typeof row.grader === 'string' && isObject(row.generator) && !row.injection_probe
      ? onHead(row as ItemHead)
      : undefined
  const lastRows = new Map<string, Last>()
  for (const block of blocksOf(path, 1 << 16)) {
    // One character a byte, so that a place in the text is a place in the block.
    const text = block.toString('latin1')
    for (let start = 0, end = text.indexOf('\n'); end !== -1; start = end + 1, end = text.indexOf('\n', start)) {
      const row = cut(text.slice(start, end), lastRows)
      if (!row) {
        const whole = tryParse(block.toString('utf8', start, end))
        takerOf(whole)?.(() => (whole as Item).output_text)
        continue
      }
      const { stretches, outputStart, outputEnd, same } = row
      const take = same ? same.take : takerOf(parseHead(stretches))
      if (!same) lastRows.set(stretches[0] as string, { stretches, take })
      take?.(() => tryParse(block.toString('utf8', start + outputStart, start + outputEnd)))
    }
  }
}
