import { now, rounded } from '../host/node/clock.js'
import { type RunPlan, runPlan } from '../plan/run-plan.js'
import { applyChange, assemble, blankDraft, type Draft, type DraftChange, type ListName } from '../record/draft.js'
import { locate } from '../record/location.js'
import type { Gap, RunRecord } from '../record/schema.js'
import { SharedValues } from '../record/shared-values.js'
import type { RecordSink } from '../store/record-sink.js'
import type { StoredReply } from '../store/replies.js'
import { type Actor, AGENT } from './actor.js'
import { AsyncAssertions } from './async-assertions.js'
import { Deadline } from './deadline.js'

/** Work that feeds the record while it runs, such as a streamed reply or a command. */
export interface OpenWork {
  /** Brings the record up to date with what has arrived. */
  flush(): void
  /** The attempt is over: it timed out or was cancelled for `reason`, or else it simply ended. */
  stop(reason?: Error): void
}

/** Something that makes a case an error even if its actor swallowed it, such as a replay miss. */
export interface Fault {
  error: Error
  actor: Actor
}

const NOWHERE: RecordSink = { folder: '', path: '', write() {}, writeReply() {}, finish() {} }

/** One execution of a case, and all that belongs to it. Every change is in its sink before its method returns. */
export class Attempt {
  /** The facts so far. Change them only through `set`, `add` and `update`. */
  readonly draft: Draft = blankDraft()
  readonly shared = new SharedValues((gap) => this.addGap(gap))
  readonly plan: RunPlan
  /** Where its files go, and the file of its finished record. */
  readonly folder: string
  readonly path: string
  readonly deadline = new Deadline()
  readonly open = new Set<OpenWork>()
  /** Async assertions that must settle before the attempt ends, awaited or not. */
  readonly assertions = new AsyncAssertions()
  /** What runs after the test and before its judges, such as collecting a workspace's files. */
  readonly beforeGrading: (() => Promise<void>)[] = []
  /** What runs last, such as removing a workspace. */
  readonly cleanups: (() => Promise<void>)[] = []
  readonly faults: Fault[] = []
  /** Why the attempt was stopped. The agent's model calls are refused from then on. */
  stopped: Error | undefined
  closed = false

  readonly #began = now()
  readonly #sink: RecordSink
  readonly #parts = new Map<unknown, unknown>()
  #controller: AbortController | undefined
  #held: DraftChange[] | undefined
  #skipped = 0
  #snapshot: RunRecord | undefined

  /** Without a `sink`, the record is kept in memory only. */
  constructor(fields: Partial<RunRecord>, { plan = runPlan(), sink = NOWHERE } = {}) {
    this.plan = plan
    this.folder = sink.folder
    this.path = sink.path
    this.#sink = sink
    this.set(fields)
  }

  /** The attempt's one instance of a class, such as its commands or its recordings. It is made on first use. */
  part<Part>(Class: new (attempt: Attempt) => Part): Part {
    if (!this.#parts.has(Class)) this.#parts.set(Class, new Class(this))
    return this.#parts.get(Class) as Part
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

  /** Notes a place where the agent may have done something that the record does not show. */
  addGap(gap: Gap): void {
    if (!this.draft.gaps.some(({ detail }) => detail === gap.detail)) this.add('gaps', gap)
  }

  addFault(error: Error, actor: Actor = AGENT): void {
    this.faults.push({ error, actor })
  }

  keepReply(reply: StoredReply): void {
    if (!this.closed) this.#sink.writeReply(reply)
  }

  /** The record so far. */
  snapshot(): RunRecord {
    for (const work of this.open) work.flush()
    this.#snapshot ??= locate(assemble(this.draft), this.path)
    if (!this.closed) this.#snapshot.wall_clock_ms = this.draft.wall_clock_ms ?? rounded(now() - this.#began)
    return this.#snapshot
  }

  /** Fixes `wall_clock_ms`, so that judges and clean-up are not the case's time. */
  stopClock(): void {
    this.draft.wall_clock_ms = rounded(now() - this.#began)
  }

  /** Ends the agent's open calls and commands, keeping what they had given. */
  stop(reason: Error): void {
    this.stopped ??= reason
    for (const work of this.open) work.stop(reason)
    this.#controller?.abort(reason)
  }

  /** Hands the finished record to the sink. Later changes are dropped. It throws if anything was not stored. */
  close(ending: Pick<RunRecord, 'status' | 'error'> & Partial<RunRecord>): RunRecord {
    // An agent that nobody awaited may have made a call while the judges were at work.
    for (const work of this.open) work.stop()
    const record = locate({ ...this.snapshot(), ...ending }, this.path)
    applyChange(this.draft, { set: ending })
    this.#snapshot = record
    this.closed = true
    this.#sink.finish(record, this.shared)
    return record
  }

  /** Makes a change, which may be one that was made in a subprocess. */
  apply(change: DraftChange): void {
    if (this.closed) return
    applyChange(this.draft, change)
    // A verdict changes nothing else, and each matcher asks for the record again.
    const last = 'add' in change && change.add === 'assertions' ? this.#snapshot : undefined
    this.#snapshot = last && locate({ ...last, assertions: [...this.draft.assertions] }, this.path)
    if (this.#held) this.#held.push(change)
    else this.#sink.write([change], this.shared)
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
      if (held.length > 0) this.#sink.write(held, this.shared)
    }
  }
}
