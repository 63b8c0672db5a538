// The ways to write a stored file: whole, appended to, in pieces, as a stream, or as a copy. Each takes credentials out.
import { appendFileSync, closeSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { redact, redactBytes } from './credentials.js'
import { temporaryName, writeAtomic, writeFailure } from './files.js'
import { chunksOf } from './lines.js'

const HELD_CHARACTERS = 1 << 17
/** Longer than any credential. */
const HELD_BYTES = 8192

/** A text as a stored file would hold it, to compare it with one that was stored, or to print it. */
export function asStored(text: string): string {
  return redact(text)
}

/** Writes a whole file. Readers, and a kill at any moment, find the old content or the new, never a part. */
export function writeText(path: string, text: string): void {
  writeAtomic(path, redact(text))
}

/** `writeText` for a JSON document. */
export function writeJson(path: string, value: unknown, indent: number | string = 2): void {
  writeText(path, `${JSON.stringify(value, null, indent)}\n`)
}

/** Adds rows to a JSONL file, in a folder that exists. */
export function appendRows(path: string, rows: readonly object[]): void {
  try {
    appendFileSync(path, redact(rows.map((row) => `${JSON.stringify(row)}\n`).join('')))
  } catch (error) {
    throw writeFailure(path, error)
  }
}

/** A file that grows. It appears with its first byte, and stays open until `close`. */
export class GrowingFile {
  path: string
  /** Bytes written so far. */
  size = 0
  #fd: number | undefined

  constructor(path: string) {
    this.path = path
  }

  /** Adds text that ends where no credential can go on, such as whole lines. */
  append(text: string): void {
    this.appendStored(Buffer.from(redact(text)))
  }

  /** Adds bytes that need no cleaning: they were read from the store, or are this package's own. */
  appendStored(bytes: Uint8Array): void {
    if (bytes.length === 0) return
    try {
      if (this.size === 0) mkdirSync(dirname(this.path), { recursive: true })
      this.#fd ??= openSync(this.path, 'a')
      this.size += bytes.length
      writeFileSync(this.#fd, bytes)
    } catch (error) {
      throw writeFailure(this.path, error)
    }
  }

  /** Gives the file another name, under which it goes on growing. */
  moveTo(path: string): void {
    this.close()
    try {
      if (this.size > 0) mkdirSync(dirname(path), { recursive: true })
      if (this.size > 0) renameSync(this.path, path)
    } catch (error) {
      throw writeFailure(path, error)
    }
    this.path = path
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd)
    this.#fd = undefined
  }

  /** Leaves nothing behind. */
  remove(): void {
    this.close()
    if (this.size > 0) rmSync(this.path, { force: true })
  }
}

/** The end of a file whose start is known only later. It waits on disk, so memory stays flat. */
export class Spool {
  isEmpty = true
  readonly #path: string
  readonly #waiting: GrowingFile
  #held = ''

  constructor(path: string) {
    this.#path = path
    this.#waiting = new GrowingFile(`${path}.part`)
  }

  /** Adds whole lines. */
  add(lines: string): void {
    this.isEmpty = false
    this.#held += lines
    if (this.#held.length < HELD_CHARACTERS) return
    this.#waiting.append(this.#held)
    this.#held = ''
  }

  /** Writes the file, whole or not at all: `head`, all that was added, then `tail`. */
  finish(head: string, tail = ''): void {
    const file = new GrowingFile(temporaryName(this.#path))
    try {
      file.append(head)
      if (this.#waiting.size > 0) for (const chunk of chunksOf(this.#waiting.path)) file.appendStored(chunk)
      file.append(this.#held + tail)
      file.moveTo(this.#path)
    } catch (error) {
      file.remove()
      throw error
    }
    this.#waiting.remove()
  }
}

/** Where a stream's bytes go once they are clean. */
type Sink = (clean: Buffer) => void

/** Output that is cut anywhere. The end of an unfinished line is held back, since a credential may go on in the next chunk. */
export class CleanStream {
  readonly #sink: Sink
  #held: Buffer = Buffer.alloc(0)

  constructor(sink: Sink) {
    this.#sink = sink
  }

  write(chunk: Buffer): void {
    const clean = redactBytes(Buffer.concat([this.#held, chunk]))
    const end = Math.max(clean.lastIndexOf(0x0a) + 1, clean.length - HELD_BYTES)
    this.#held = clean.subarray(end)
    if (end > 0) this.#sink(clean.subarray(0, end))
  }

  /** Lets out what was held back. */
  end(): void {
    const rest = redactBytes(this.#held)
    this.#held = Buffer.alloc(0)
    if (rest.length > 0) this.#sink(rest)
  }
}

/** Copies a file of any size into the store. A link is not followed. */
export function copyIn(from: string, to: string): void {
  const file = new GrowingFile(to)
  const stream = new CleanStream((clean) => file.appendStored(clean))
  writeAtomic(to, '')
  try {
    for (const chunk of chunksOf(from)) stream.write(chunk)
    stream.end()
  } finally {
    file.close()
  }
}
