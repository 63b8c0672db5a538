import { appendFileSync, closeSync, openSync, rmSync } from 'node:fs'
import { redact } from '../../src/store/credentials.js'
import { writeAll, writeAtomic } from '../../src/store/files.js'
import { linesOf } from '../../src/store/lines.js'

const HELD_CHARACTERS = 1 << 17

/** The per-case end of a file whose start is known only when the run ends. It waits on disk, so memory stays flat. */
export class Spool {
  readonly #path: string
  #held = ''
  isEmpty = true

  constructor(path: string) {
    this.#path = path
  }

  /** Adds whole lines. */
  add(lines: string): void {
    this.isEmpty = false
    this.#held += lines
    if (this.#held.length < HELD_CHARACTERS) return
    appendFileSync(`${this.#path}.part`, redact(this.#held))
    this.#held = ''
  }

  /** Writes the file: `head`, all that was added, then `tail`. */
  finish(head: string, tail = ''): void {
    writeAtomic(this.#path, (temporary) => {
      const fd = openSync(temporary, 'w')
      try {
        let block = redact(head)
        for (const line of linesOf(`${this.#path}.part`)) {
          block += `${line}\n`
          if (block.length < HELD_CHARACTERS) continue
          writeAll(fd, block)
          block = ''
        }
        writeAll(fd, block + redact(this.#held) + tail)
      } finally {
        closeSync(fd)
      }
    })
    rmSync(`${this.#path}.part`, { force: true })
  }
}
