import { StringDecoder } from 'node:string_decoder'
import { CleanStream } from '../store/write.js'
import type { LogFile } from './log.js'

/** The record keeps this much of the start of stdout or stderr, and as much of the end. */
const KEPT_BYTES = 512 * 1024

/** A command's stdout or stderr: all of it goes to the log, and a bounded part stays in memory. */
export class CommandOutput {
  readonly log: LogFile | undefined
  bytes = 0
  readonly #stream = new CleanStream((clean) => this.#take(clean))
  readonly #onData: ((clean: Buffer) => void) | undefined
  readonly #head: Buffer[] = []
  #tail: Buffer[] = []
  #tailBytes = 0

  constructor(log: LogFile | undefined, onData?: (clean: Buffer) => void) {
    this.log = log
    this.#onData = onData
  }

  /** How many bytes `text` is made from. */
  get keptBytes(): number {
    return Math.min(this.bytes, 2 * KEPT_BYTES)
  }

  push(chunk: Buffer): void {
    this.#stream.write(chunk)
  }

  /** Lets out an unfinished last line. */
  end(): void {
    this.#stream.end()
    this.log?.close()
  }

  text(): string {
    const [head, tail] = [Buffer.concat(this.#head), Buffer.concat(this.#tail).subarray(-KEPT_BYTES)]
    const missing = this.bytes - head.length - tail.length
    if (missing === 0) return Buffer.concat([head, tail]).toString()
    // The cuts may fall inside characters.
    const [start, end] = [new StringDecoder().write(head), tail.toString().replace(/^\ufffd{1,3}/, '')]
    return `${start}\n[${missing} bytes are only in the log]\n${end}`
  }

  #take(clean: Buffer): void {
    const room = Math.max(0, KEPT_BYTES - this.bytes)
    this.bytes += clean.length
    if (room > 0) this.#head.push(clean.subarray(0, room))
    if (clean.length > room) {
      this.#tail.push(clean.subarray(room))
      this.#tailBytes += clean.length - room
    }
    if (this.#tailBytes > 8 * KEPT_BYTES) {
      this.#tail = [Buffer.concat(this.#tail).subarray(-KEPT_BYTES)]
      this.#tailBytes = KEPT_BYTES
    }
    this.log?.appendStored(clean)
    this.#onData?.(clean)
  }
}
