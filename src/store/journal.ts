// An attempt's changes, one JSON line each, written before the agent goes on. The journal is removed once
// record.json is written, so one that is still there belongs to an attempt that is running or was killed.
import { closeSync, mkdirSync, openSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'
import { FORMAT_VERSION } from '../record/blank.js'
import { applyChange, assemble, blankDraft, type Draft, type DraftChange } from '../record/draft.js'
import { type PackedCall, packCall, type SharedValues, unpackCall } from '../record/pack.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { redact, redactBytes } from './credentials.js'
import { damaged, parseStored, writeAll } from './files.js'
import { frame, REPLIES_FILE, type StoredReply } from './replies.js'
import { validationError } from './shape.js'

/** The file in an attempt's folder. */
export const JOURNAL_FILE = 'journal.jsonl'

type Line = DraftChange & { format_version?: number; shared?: unknown[] }

const addsCall = (change: DraftChange): change is { add: 'llm_calls' | 'judge_calls'; value: unknown } =>
  'add' in change && (change.add === 'llm_calls' || change.add === 'judge_calls')

/** The open files of one attempt. */
export class Journal {
  readonly #folder: string
  readonly #shared: SharedValues
  readonly #fd: number
  #repliesFd: number | undefined
  #sharedWritten = 0
  #started = false

  constructor(folder: string, shared: SharedValues) {
    this.#folder = folder
    this.#shared = shared
    mkdirSync(folder, { recursive: true })
    this.#fd = openSync(join(folder, JOURNAL_FILE), 'wx')
  }

  /** Writes the changes of one step of the agent's, with one system call. */
  write(changes: readonly DraftChange[]): void {
    writeAll(this.#fd, redact(changes.map((change) => `${JSON.stringify(this.#lineOf(change))}\n`).join('')))
  }

  #lineOf(change: DraftChange): Line {
    let line: Line = this.#started ? change : { format_version: FORMAT_VERSION, ...change }
    if (addsCall(change)) {
      const value = packCall(change.value as LlmCall, this.#shared)
      line = { ...line, value, shared: this.#shared.values.slice(this.#sharedWritten) }
      this.#sharedWritten = this.#shared.values.length
    }
    this.#started = true
    return line
  }

  writeReply({ body, ...head }: StoredReply): void {
    this.#repliesFd ??= openSync(join(this.#folder, REPLIES_FILE), 'a')
    writeAll(this.#repliesFd, frame(head, redactBytes(body)))
  }

  close(): void {
    closeSync(this.#fd)
    if (this.#repliesFd !== undefined) closeSync(this.#repliesFd)
  }

  remove(): void {
    unlinkSync(join(this.#folder, JOURNAL_FILE))
  }
}

function recordOf(draft: Draft, path: string): RunRecord {
  let why: string | undefined = 'its changes do not make a record'
  try {
    const record = assemble(draft)
    why = record.case_id === '' ? 'it names no case' : validationError('record', record)
    if (why === undefined) return record
  } catch {
    // Reported below, like any other wrong shape.
  }
  throw damaged(path, why as string)
}

/**
 * The record that a journal holds; undefined if not even its first line was written. A torn last line is dropped.
 * A damaged line ends the record, and goes to `onDamage`.
 */
export function replayJournal(bytes: Buffer, path: string, onDamage?: (error: Error) => void): RunRecord | undefined {
  const draft = blankDraft()
  const shared: unknown[] = []
  const lines = bytes.toString().split('\n').slice(0, -1)
  if (lines.length === 0) return undefined
  parseStored(lines[0] as string, `${path}:1`)
  const broken = lines.findIndex((text) => {
    try {
      const line = JSON.parse(text) as Line
      for (const value of line.shared ?? []) shared.push(value)
      if (addsCall(line)) line.value = unpackCall(line.value as PackedCall, shared)
      // A change to a list or an entry that is not there would be lost without a word.
      if ('update' in line && !(line.at in draft[line.update])) return true
      if (!('set' in line || 'add' in line || 'update' in line)) return true
      applyChange(draft, line)
      return false
    } catch {
      return true
    }
  })
  const record = recordOf(draft, path)
  if (broken !== -1) {
    // Later lines refer to entries by position, so they cannot be trusted past a lost one.
    record.warnings.push(`Line ${broken + 1} of ${JOURNAL_FILE} is damaged, so this record ends there.`)
    onDamage?.(damaged(`${path}:${broken + 1}`, 'the record ends before this line'))
  }
  return record
}
