// The ways to write a stored file: whole, appended to, in pieces, as a stream, or as a copy. Each takes credentials out.

import { appendFileSync, closeSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { inFolder, temporaryName, writeAtomic, writeFailure } from './files.js'
import { chunksOf } from './lines.js'
import { findSecrets, lookForSecrets, redact, withoutSecrets } from './redact.js'

const HELD_CHARACTERS = 1 << 17
/** Longer than any credential. */
const HELD_BYTES = 8192

/** A text as a stored file would hold it, to compare it with one that was stored, or to print it. */
export function asStored(text: string): string {
  return withoutSecrets(text)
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
  /** Bytes and characters written so far. */
  size = 0
  #fd: number | undefined

  constructor(path: string) {
    this.path = path
  }

  /** Adds text that ends where no credential can go on, such as whole lines. */
  append(text: string): void {
    this.appendStored(redact(text))
  }

  /** Adds data that needs no cleaning: it was read from the store, or is this package's own. */
  appendStored(data: string | Uint8Array): void {
    if (data.length === 0) return
    try {
      this.#fd ??= inFolder(this.path, () => openSync(this.path, 'a'))
      this.size += data.length
      writeFileSync(this.#fd, data)
    } catch (error) {
      throw writeFailure(this.path, error)
    }
  }

  /** Gives the file another name, under which it goes on growing. */
  moveTo(path: string): void {
    this.close()
    try {
      if (this.size > 0) inFolder(path, () => renameSync(this.path, path))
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

/** `writeText` for a text that comes in parts, each ending where no credential can go on, or as stored bytes. */
export function writeParts(path: string, parts: Iterable<string | Uint8Array>): void {
  const file = new GrowingFile(temporaryName(path))
  try {
    for (const part of parts) typeof part === 'string' ? file.append(part) : file.appendStored(part)
    file.moveTo(path)
  } catch (error) {
    file.remove()
    throw error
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
    writeParts(this.#path, this.#parts(head, tail))
    this.#waiting.remove()
  }

  *#parts(head: string, tail: string): Generator<string | Buffer> {
    yield head
    if (this.#waiting.size > 0) yield* chunksOf(this.#waiting.path)
    yield this.#held + tail
  }
}

/** Output that is cut anywhere. The end of an unfinished line is held back, since a credential may go on in the next chunk. */
export class CleanStream {
  readonly #sink: (clean: Buffer) => void
  /** One character a byte. */
  #held = ''

  constructor(sink: (clean: Buffer) => void) {
    this.#sink = sink
  }

  write(chunk: Buffer): void {
    const text = this.#held + chunk.toString('latin1')
    lookForSecrets(text)
    const end = Math.max(text.lastIndexOf('\n') + 1, text.length - HELD_BYTES)
    const across = text[end - 1] === '\n' ? undefined : findSecrets(text).find((found) => found.end > end)
    this.#letOut(text, Math.min(end, across?.start ?? end))
  }

  /** Lets out what was held back. */
  end(): void {
    this.#letOut(this.#held, this.#held.length)
  }

  #letOut(text: string, end: number): void {
    this.#held = text.slice(end)
    if (end > 0) this.#sink(Buffer.from(withoutSecrets(text.slice(0, end)), 'latin1'))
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
