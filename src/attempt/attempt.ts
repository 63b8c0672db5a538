import { join } from 'node:path'
import type { UserError } from '../errors/user-error.js'
import { now, rounded } from '../host/node/clock.js'
import { applyChange, assemble, blankDraft, type Draft, type DraftChange, type ListName } from '../record/draft.js'
import { locate } from '../record/location.js'
import { SharedValues } from '../record/pack.js'
import type { RunRecord } from '../record/schema.js'
import { writeFailure } from '../store/files.js'
import { Journal } from '../store/journal.js'
import { RECORD_FILE, writeRecord } from '../store/record-file.js'
import type { StoredReply } from '../store/replies.js'
import { AsyncAssertions } from './async-assertions.js'

/** Work that feeds the record while it runs, such as a streamed reply or a command. */
export interface OpenWork {
  /** Brings the record up to date with what has arrived. */
  flush(): void
  /** The attempt is over: it timed out or was cancelled for `reason`, or else it simply ended. */
  stop(reason?: Error): void
}

/** Where a recorder's changes and replies go as they happen. */
export type RecordSink = Pick<Journal, 'write' | 'writeReply'> & Partial<Pick<Journal, 'close' | 'remove'>>

/** The record of one attempt while it grows. Every change is on disk before its method returns. */
export class Attempt {
  /** The facts so far. Change them only through `set`, `add` and `update`. */
  readonly draft: Draft = blankDraft()
  readonly shared = new SharedValues()
  readonly folder: string
  readonly path: string
  readonly open = new Set<OpenWork>()
  /** Async assertions that must settle before the attempt ends, awaited or not. */
  readonly assertions = new AsyncAssertions()
  /** What runs after the test and before its judges, such as collecting a workspace's files. */
  readonly beforeGrading: (() => Promise<void>)[] = []
  /** What runs last, such as removing a workspace. */
  readonly cleanups: (() => Promise<void>)[] = []
  /** Something that makes the case an error even if the agent swallowed it, such as a replay miss. */
  fault: Error | undefined
  /** Why the attempt was stopped. The agent's model calls are refused from then on. */
  stopped: Error | undefined
  closed = false
  /** Told when the attempt starts and ends a wait of our own making, which must not time it out. */
  onWait: ((waiting: boolean) => void) | undefined

  readonly #began = now()
  readonly #journal: RecordSink
  #controller: AbortController | undefined
  #held: DraftChange[] | undefined
  #skipped = 0
  #snapshot: RunRecord | undefined
  #writeFailure: UserError | undefined

  /** `outlet` stands in for the journal in a subprocess, whose record is kept by the worker. */
  constructor(folder: string, fields: Partial<RunRecord>, outlet?: RecordSink) {
    this.folder = folder
    this.path = join(folder, RECORD_FILE)
    try {
      this.#journal = outlet ?? new Journal(folder, this.shared)
    } catch (error) {
      throw writeFailure(folder, error)
    }
    this.set(fields)
  }

  /** Aborts when the attempt times out or is cancelled. */
  get signal(): AbortSignal {
    this.#controller ??= new AbortController()
    if (this.stopped) this.#controller.abort(this.stopped)
    return this.#controller.signal
  }

  /** Milliseconds since the attempt began, on the record's timeline. */
  now(): number {
    return rounded(now() - this.#began + this.#skipped)
  }

  /** Moves the timeline on, so that a replayed call takes up the time that it first took. */
  skipTo(time: number): void {
    this.#skipped += Math.max(0, time - this.now())
  }

  set(fields: Partial<RunRecord>): void {
    this.apply({ set: fields })
  }

  /** Adds an entry to a list, and gives its index. */
  add<Name extends ListName>(list: Name, value: Draft[Name][number]): number {
    this.apply({ add: list, value })
    return this.draft[list].length - 1
  }

  update<Name extends ListName>(list: Name, at: number, value: Partial<Draft[Name][number]> & object): void {
    this.apply({ update: list, at, value })
  }

  warn(message: string): void {
    if (!this.draft.warnings.includes(message)) this.add('warnings', message)
  }

  keepReply(reply: StoredReply): void {
    if (!this.closed) this.#write(() => this.#journal.writeReply(reply))
  }

  /** Gives an async assertion's promise back in a form whose failure counts even if nobody awaits it. */
  track<Value>(promise: Promise<Value>): Promise<Value> {
    return this.assertions.follow(promise)
  }

  /** The record so far. */
  snapshot(): RunRecord {
    for (const work of this.open) work.flush()
    this.#snapshot ??= locate(assemble(this.draft), this.path)
    if (!this.closed) this.#snapshot.wall_clock_ms = this.draft.wall_clock_ms ?? this.elapsed()
    return this.#snapshot
  }

  /** Milliseconds that really passed since the attempt began. */
  elapsed(): number {
    return rounded(now() - this.#began)
  }

  /** Fixes `wall_clock_ms`, so that judges and clean-up are not the case's time. */
  stopClock(): void {
    this.draft.wall_clock_ms = this.elapsed()
  }

  /** Ends the agent's open calls and commands, keeping what they had given. */
  stop(reason: Error): void {
    this.stopped ??= reason
    for (const work of this.open) work.stop(reason)
    this.#controller?.abort(reason)
  }

  /** Writes the finished record. Later changes are dropped. It throws if anything failed to reach the disk. */
  close(ending: Pick<RunRecord, 'status' | 'error'> & Partial<RunRecord>): RunRecord {
    // An agent that nobody awaited may have made a call while the judges were at work.
    for (const work of this.open) work.stop()
    const record = locate({ ...this.snapshot(), ...ending }, this.path)
    applyChange(this.draft, { set: ending })
    this.#snapshot = record
    this.closed = true
    this.#journal.close?.()
    writeRecord(this.folder, record, { shared: this.shared })
    this.#write(() => this.#journal.remove?.())
    if (this.#writeFailure) throw this.#writeFailure
    return record
  }

  /** Makes a change, which may be one that a subprocess's recorder made. */
  apply(change: DraftChange): void {
    if (this.closed) return
    applyChange(this.draft, change)
    // A verdict changes nothing else, and each matcher asks for the record again.
    const last = 'add' in change && change.add === 'assertions' ? this.#snapshot : undefined
    this.#snapshot = last && locate({ ...last, assertions: [...this.draft.assertions] }, this.path)
    if (this.#held) this.#held.push(change)
    else this.#write(() => this.#journal.write([change]))
  }

  /** Runs a step that makes several changes and calls none of the agent's code, and writes them together. */
  together<Result>(step: () => Result): Result {
    if (this.#held) return step()
    const held: DraftChange[] = []
    this.#held = held
    try {
      return step()
    } finally {
      this.#held = undefined
      if (held.length > 0) this.#write(() => this.#journal.write(held))
    }
  }

  // A full disk must not change what the agent does, so the failure waits for `close`.
  #write(write: () => void): void {
    if (this.#writeFailure) return
    try {
      write()
    } catch (error) {
      this.#writeFailure = writeFailure(this.folder, error)
    }
  }
}
