// An attempt's changes, one JSON line each, written before the agent goes on. The journal is removed once
// record.json is written, so one that is still there belongs to an attempt that is running or was killed.
import { closeSync, mkdirSync, openSync, unlinkSync } from 'node:fs'
import { join } from 'node:path'
import { FORMAT_VERSION } from '../record/blank.js'
import { applyChange, assemble, blankDraft, type Change } from '../record/draft.js'
import { type PackedCall, packCall, type SharedValues, unpackCall } from '../record/pack.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { redact, redactBytes } from '../record/secrets.js'
import { checkVersion, writeAll } from './files.js'
import { frame, type RawReply, REPLIES_FILE } from './replies.js'

/** The file in an attempt's folder. */
export const JOURNAL_FILE = 'journal.jsonl'

type Line = Change & { format_version?: number; shared?: unknown[] }

const addsCall = (change: Change): change is { add: 'llm_calls' | 'judge_calls'; value: unknown } =>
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

  write(change: Change): void {
    let line: Line = this.#started ? change : { format_version: FORMAT_VERSION, ...change }
    if (addsCall(change)) {
      const value = packCall(change.value as LlmCall, this.#shared)
      line = { ...line, value, shared: this.#shared.values.slice(this.#sharedWritten) }
      this.#sharedWritten = this.#shared.values.length
    }
    this.#started = true
    writeAll(this.#fd, `${redact(JSON.stringify(line))}\n`)
  }

  writeReply({ body, ...head }: RawReply): void {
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

/** The record that a journal holds; undefined if not even its first line was written. A torn last line is dropped. */
export function replayJournal(bytes: Buffer, path: string): RunRecord | undefined {
  const draft = blankDraft()
  const shared: unknown[] = []
  const lines = bytes.toString().split('\n').slice(0, -1)
  for (const [index, text] of lines.entries()) {
    let line: Line | undefined
    try {
      line = JSON.parse(text) as Line
      for (const value of line.shared ?? []) shared.push(value)
      if (addsCall(line)) line.value = unpackCall(line.value as PackedCall, shared)
      applyChange(draft, line)
    } catch {
      // Later lines refer to entries by position, so they cannot be trusted past a lost one.
      draft.warnings.push(`Line ${index + 1} of ${JOURNAL_FILE} is damaged, so this record ends there.`)
      if (index > 0) break
    }
    if (index === 0) checkVersion(line?.format_version, path)
  }
  return lines.length === 0 ? undefined : assemble(draft)
}
