// The changes of a worker's attempts, one JSON line each, written before the agent goes on. All attempts share one
// file, since making and removing a file costs more than all of an attempt's lines. A file that has grown large takes
// no new attempts, and is removed once each attempt in it has its record.json.

import { randomBytes } from 'node:crypto'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { FORMAT_VERSION } from '../record/blank.js'
import { addsCall, type DraftChange } from '../record/draft.js'
import { packCall } from '../record/pack.js'
import type { LlmCall } from '../record/schema.js'
import type { SharedValues } from '../record/shared-values.js'
import { IN_RUN } from './layout.js'
import { GrowingFile } from './write.js'

const FULL_CHARACTERS = 2 ** 20

/** One change of the attempt numbered `of`. An attempt's first line names its folder, from the run's root. */
export type JournalLine = DraftChange & { of?: number; format_version?: number; folder?: string; shared?: unknown[] }

/** One attempt's part of a journal. */
export interface JournalEntry {
  /** Writes the changes of one step of the agent's, with one system call. */
  write(changes: readonly DraftChange[], shared: SharedValues): void
  /** Call it once the attempt's record is stored. */
  end(): void
}

interface JournalFile {
  log: GrowingFile
  unfinished: number
}

/** One worker's journal in a run. */
export class Journal {
  readonly runDir: string
  #current: JournalFile | undefined
  #attempts = 0

  constructor(runDir: string) {
    this.runDir = runDir
  }

  /** Starts the entry of the attempt in `folder`, which is from the run's root. */
  begin(folder: string): JournalEntry {
    this.#current ??= this.#newFile()
    const [file, of] = [this.#current, ++this.#attempts]
    let head = JSON.stringify({ of, format_version: FORMAT_VERSION, folder }).slice(0, -1)
    let sharedWritten = 0
    file.unfinished++
    return {
      write: (changes, shared) => {
        let text = ''
        for (const change of changes) {
          let line: JournalLine = change
          if (addsCall(change)) {
            const value = packCall(change.value as LlmCall, shared)
            line = { add: change.add, value, shared: shared.values.slice(sharedWritten) }
            sharedWritten = shared.values.length
          }
          text += `${head},${JSON.stringify(line).slice(1)}\n`
          head = `{"of":${of}`
        }
        file.log.append(text)
        if (this.#current === file && file.log.size >= FULL_CHARACTERS) this.#current = undefined
      },
      end: () => {
        file.unfinished--
        if (file !== this.#current) removeIfDone(file)
      },
    }
  }

  /** Removes the journal, unless an attempt in it is unfinished. */
  close(): void {
    if (this.#current) removeIfDone(this.#current)
    this.#current = undefined
  }

  #newFile(): JournalFile {
    const path = join(this.runDir, IN_RUN.journals, `${randomBytes(6).toString('hex')}.jsonl`)
    return { log: new GrowingFile(path), unfinished: 0 }
  }
}

function removeIfDone({ log, unfinished }: JournalFile): void {
  if (unfinished === 0) log.remove()
}

/** Removes a run's journals. Call it when no worker is left and each attempt has its record. */
export function removeJournals(runDir: string): void {
  rmSync(join(runDir, IN_RUN.journals), { recursive: true, force: true })
}
