// The limits are those of MLflow's `utils/validation.py`.
import { sha256 } from '../../../src/json/hash.js'
import { shorten } from '../../../src/text/format.js'

const MOST_KEY = 250
const MOST_REQUEST_BYTES = 1_000_000
const MOST_IN_BATCH = { params: 100, tags: 100, metrics: 1000 }

/** A tag's value may be 8,000 characters long, and a parameter's 6,000. */
export const fitValue = (text: string): string => shorten(text.replaceAll('\0', ''), 6000)

/** A key from its parts. A part that MLflow would refuse is respelt, and a hash keeps it apart from others. */
export function keyOf(...parts: string[]): string {
  // Keys are file names in MLflow's file store, so a slash or dots alone would change the path.
  const plain = parts.map((part) => part.replace(/[^\w .-]/g, '_').replace(/^\.*$/, '_'))
  const key = plain.join('/')
  if (key.length <= MOST_KEY && plain.every((part, at) => part === parts[at])) return key
  const hash = sha256(JSON.stringify(parts.slice(0, 2))).slice(0, 8)
  const named = Math.min(1, plain.length - 1)
  return plain.map((part, at) => (at === named ? `${part.slice(0, 160)}-${hash}` : part)).join('/')
}

/** The entries in lists that each fit one `log-batch` request. */
export function* batches<Entry>(kind: keyof typeof MOST_IN_BATCH, entries: readonly Entry[]): Generator<Entry[]> {
  const envelope = 200
  let batch: Entry[] = []
  let bytes = envelope
  for (const entry of entries) {
    const size = Buffer.byteLength(JSON.stringify(entry)) + 1
    if (batch.length === MOST_IN_BATCH[kind] || bytes + size > MOST_REQUEST_BYTES) {
      yield batch
      ;[batch, bytes] = [[], envelope]
    }
    batch.push(entry)
    bytes += size
  }
  if (batch.length > 0) yield batch
}
