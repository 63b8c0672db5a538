// A report's data is a row of inert script elements. None can hold a `<`, so no text of a user's is ever markup.

import { promisify } from 'node:util'
import { deflateRaw } from 'node:zlib'
import { temporaryName } from '../../src/store/files.js'
import { GrowingFile } from '../../src/store/write.js'

/** Below this, deflating saves too little to be worth starting zlib. */
const SMALL = 1 << 16
const MOST_PENDING = 2

const inert = (value: object): string => JSON.stringify(value).replaceAll('<', '\\u003c')

/** A report being written. It takes its name only once it is whole. */
export class PartsFile extends GrowingFile {
  readonly #path: string
  readonly #pending: [attributes: string, body: Buffer | Promise<Buffer>][] = []

  constructor(path: string) {
    super(temporaryName(path))
    this.#path = path
  }

  /** Adds a part that the page can read at once. */
  addJson(name: string, value: object): void {
    this.append(`<script type="application/json" data-part="${name}">${inert(value)}</script>\n`)
  }

  /** Adds a block of frames in base64. `keys` tells the page what it holds without inflating it. */
  async addRecords(block: Buffer, keys: readonly string[]): Promise<void> {
    const holds = `data-part="records" data-keys="${Buffer.from(JSON.stringify(keys)).toString('base64')}"`
    if (block.length < SMALL) this.#pending.push([holds, block])
    // With room for all its output, zlib's thread never waits for this one, which is reading the next block.
    else
      this.#pending.push([
        `${holds} data-deflated`,
        promisify(deflateRaw)(block, { level: 1, chunkSize: block.length }),
      ])
    await this.drain(MOST_PENDING)
  }

  /** Writes the blocks that are being deflated, but for the last `keep`. */
  async drain(keep = 0): Promise<void> {
    for (const [attributes, body] of this.#pending.splice(0, this.#pending.length - keep)) {
      const base64 = (await body).toString('base64')
      this.appendStored(
        Buffer.from(`<script type="application/octet-stream" ${attributes}>${base64}</script>\n`, 'latin1'),
      )
    }
  }

  /** Moves the file into place. */
  finish(): void {
    this.moveTo(this.#path)
  }
}
