import type { Attempt } from '../attempt/attempt.js'
import { writeFailure } from '../store/files.js'
import { GrowingFile } from '../store/write.js'

/** A file that is written as a command prints. A full disk must not change what the agent does, so the case fails when it ends. */
export class LogFile extends GrowingFile {
  readonly #attempt: Attempt
  #failed = false

  constructor(attempt: Attempt, path: string) {
    super(path)
    this.#attempt = attempt
  }

  override appendStored(data: string | Uint8Array): void {
    try {
      if (!this.#failed) super.appendStored(data)
    } catch (error) {
      this.#failed = true
      this.#attempt.addFault(writeFailure(this.path, error))
    }
  }
}
