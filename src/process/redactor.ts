import { redactBytes } from '../store/credentials.js'

/** Longer than any credential. */
const HELD_BYTES = 8192
const NOTHING: Buffer = Buffer.alloc(0)

/** Takes credentials out of a stream. The end of an unfinished line is held back, since one may go on in the next chunk. */
export class Redactor {
  #held = NOTHING

  /** What can be written now. */
  push(chunk: Buffer): Buffer {
    const clean = redactBytes(this.#held.length === 0 ? chunk : Buffer.concat([this.#held, chunk]))
    const end = Math.max(clean.lastIndexOf(0x0a) + 1, clean.length - HELD_BYTES)
    this.#held = Buffer.from(clean.subarray(end))
    return clean.subarray(0, end)
  }

  /** What was held back. */
  end(): Buffer {
    const rest = redactBytes(this.#held)
    this.#held = NOTHING
    return rest
  }
}
