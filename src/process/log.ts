import { closeSync, mkdirSync, openSync, renameSync } from 'node:fs'
import { dirname } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { writeAll, writeFailure } from '../store/files.js'

/** A file that is written as a command prints. It appears with its first byte. */
export class LogFile {
  path: string
  written = false
  readonly #attempt: Attempt
  #fd: number | undefined
  #failed = false

  constructor(attempt: Attempt, path: string) {
    this.#attempt = attempt
    this.path = path
  }

  write(data: string | Buffer): void {
    if (data.length === 0 || this.#failed) return
    try {
      if (!this.written) mkdirSync(dirname(this.path), { recursive: true })
      this.#fd ??= openSync(this.path, 'a')
      this.written = true
      writeAll(this.#fd, data)
    } catch (error) {
      // A full disk must not change what the agent does, so the case fails when it ends.
      this.#failed = true
      this.#attempt.fault ??= writeFailure(this.path, error)
    }
  }

  moveTo(path: string): void {
    if (this.written) {
      this.close()
      mkdirSync(dirname(path), { recursive: true })
      renameSync(this.path, path)
    }
    this.path = path
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd)
    this.#fd = undefined
  }
}
