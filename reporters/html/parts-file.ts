// A report's data is a row of inert script elements, each deflated and in base64, so no text of a user's is ever markup.
import { closeSync, mkdirSync, openSync, renameSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { deflateRaw, deflateRawSync } from 'node:zlib'
import { writeAll } from '../../src/store/files.js'

/** Below this, handing the work to another thread takes longer than doing it. */
const SMALL = 1 << 16
const MOST_PENDING = 3

function deflated(bytes: Buffer): Buffer | Promise<Buffer> {
  if (bytes.length < SMALL) return deflateRawSync(bytes, { level: 1 })
  // With room for all its output, a thread finishes without waiting for this one, which is reading the next block.
  const options = { level: 1, chunkSize: bytes.length }
  return new Promise((resolve, reject) =>
    deflateRaw(bytes, options, (error, result) => (error ? reject(error) : resolve(result))),
  )
}

/** A report being written. It takes its name only once it is whole. */
export class PartsFile {
  /** Bytes written so far. */
  size = 0
  readonly #path: string
  readonly #temporary: string
  readonly #pending: [attributes: string, body: Buffer | Promise<Buffer>][] = []
  #fd: number | undefined

  constructor(path: string) {
    this.#path = path
    this.#temporary = `${path}.${process.pid}.tmp`
  }

  /** Opens the file with the page's own markup. */
  start(html: string): void {
    mkdirSync(dirname(this.#path), { recursive: true })
    this.#fd = openSync(this.#temporary, 'w')
    this.#write(html)
  }

  /** Adds a part. `keys` tells the page what a block of records holds without inflating it. */
  async add(name: string, body: Buffer | object, keys?: readonly string[]): Promise<void> {
    const holds = keys ? ` data-keys="${Buffer.from(JSON.stringify(keys)).toString('base64')}"` : ''
    const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body))
    this.#pending.push([`data-part="${name}"${holds}`, deflated(bytes)])
    await this.#drain(MOST_PENDING - 1)
  }

  /** Writes what is pending and moves the file into place. */
  async finish(): Promise<void> {
    await this.#drain(0)
    this.#close()
    renameSync(this.#temporary, this.#path)
  }

  /** Leaves nothing behind. */
  abandon(): void {
    this.#close()
    if (this.size > 0) rmSync(this.#temporary, { force: true })
  }

  async #drain(keep: number): Promise<void> {
    for (const [attributes, body] of this.#pending.splice(0, this.#pending.length - keep)) {
      this.#write(`<script type="application/octet-stream" ${attributes}>${(await body).toString('base64')}</script>\n`)
    }
  }

  #write(ascii: string): void {
    this.size += ascii.length
    writeAll(this.#fd as number, Buffer.from(ascii, 'latin1'))
  }

  #close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd)
    this.#fd = undefined
  }
}
