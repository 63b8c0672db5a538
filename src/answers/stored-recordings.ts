// The recordings that may answer one attempt's calls. Each is read only when the newer ones have no answer.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { RecordedReply } from '../attempt/answer.js'
import type { Attempt } from '../attempt/attempt.js'
import { senderOf } from '../coding-agents/stable.js'
import type { RecordingPlan } from '../plan/answer-plan.js'
import { CALL_LISTS, type CallList } from '../record/call-lists.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { attemptFolder } from '../store/folders.js'
import { readRecord } from '../store/record-file.js'
import {
  type AttemptKey,
  cachedRecordings,
  KEPT_RECORDINGS,
  type Recording,
  type StoredRecording,
} from '../store/replay-cache.js'
import { readReplies } from '../store/replies.js'
import { asStored } from '../store/write.js'
import { asText } from '../text/format.js'
import { CommittedRecordings } from './committed-recordings.js'
import { requestText } from './request-view.js'

/** A coding agent's system prompt differs in every run, so only its whole request can tell. */
const systemOf = (call: LlmCall): string => senderOf(call)?.name ?? asStored(asText(call.system))

/** A recording that has been parsed. */
class OpenedRecording {
  readonly record: RunRecord
  readonly #usable: RecordedReply[]
  readonly #systems: Set<string>
  /** By request text, in the order they were asked for. */
  #answers: Map<string, RecordedReply[]> | undefined

  constructor({ record, replies }: Recording) {
    const lastReplies = new Map(replies.map((reply) => [`${reply.list}${reply.call}`, reply]))
    this.record = record
    this.#usable = CALL_LISTS.flatMap((list) =>
      record[list].flatMap((call, index) => {
        const reply = lastReplies.get(`${list}${index}`)
        return reply && call.error === null && !call.undecoded ? { call, reply } : []
      }),
    )
    // Calls that share a system prompt hold the same value.
    this.#systems = new Set([...new Map(this.#usable.map(({ call }) => [call.system, call])).values()].map(systemOf))
  }

  /** Its answers to a request. After an edit to the prompt it has none, which the prompt alone tells far sooner. */
  answersTo(call: LlmCall, request: string, ignore: RecordingPlan['ignore']): RecordedReply[] {
    if (!this.#answers && ignore.length === 0 && !this.#systems.has(systemOf(call))) return []
    if (!this.#answers) {
      this.#answers = new Map()
      for (const answer of this.#usable) {
        const text = requestText(answer.call, ignore)
        this.#answers.set(text, [...(this.#answers.get(text) ?? []), answer])
      }
    }
    return this.#answers.get(request) ?? []
  }
}

function inFolder(folder: string, startedAt: string): StoredRecording {
  const open = (): ReturnType<StoredRecording['open']> => {
    const record = readRecord(folder, { quickly: true })
    return record && { record, replies: readReplies(folder) }
  }
  return { startedAt, open }
}

/** One attempt's recordings. A live run is its own recording, and other runs' are in the cache. */
export class Recordings {
  /** What was wrong with the last one that could not be read. */
  problem: string | undefined
  readonly #plan: RecordingPlan
  readonly #unread: Iterator<StoredRecording, undefined>
  readonly #opened: OpenedRecording[] = []
  /** How often this attempt has sent each request. */
  readonly #sent = new Map<string, number>()

  constructor(attempt: Attempt) {
    this.#plan = attempt.plan.answers.recordings
    this.#unread = this.#newestFirst(attempt.draft, attempt.part(CommittedRecordings))
  }

  /** The calls of the newest one that has been opened and has any, as a skipped case's has not. */
  newestCalls(list: CallList): LlmCall[] {
    return this.#opened.find(({ record }) => record[list].length > 0)?.record[list] ?? []
  }

  /** The paths at which the user's own service answered in the newest one. */
  ownServices(): string[] {
    if (this.#opened.length === 0) this.#openNext()
    return this.#opened[0]?.record.own_services ?? []
  }

  /** The newest answer to a request. A repeat gets the next answer, never the same one. */
  next(call: LlmCall, request: string): { found: RecordedReply | undefined; isRepeat: boolean } {
    const nth = this.#sent.get(request) ?? 0
    this.#sent.set(request, nth + 1)
    let found: RecordedReply | undefined
    for (let at = 0; !found && (at < this.#opened.length || this.#openNext()); at++)
      found = this.#orProblem(() => this.#opened[at]?.answersTo(call, request, this.#plan.ignore)[nth])
    return { found, isRepeat: nth > 0 }
  }

  /** One damaged recording must not hide the others. */
  #orProblem<Value>(read: () => Value): Value | undefined {
    try {
      return read()
    } catch (error) {
      this.problem = messageOf(error)
      return undefined
    }
  }

  *#newestFirst(key: AttemptKey, committed: CommittedRecordings): Generator<StoredRecording, undefined> {
    yield { startedAt: '', open: () => committed.models() }
    const cached: StoredRecording[] = []
    for (const cache of this.#plan.caches) {
      this.#orProblem(() => {
        for (const stored of cachedRecordings(cache, key)) cached.push(stored)
      })
    }
    let read = 0
    for (const { dir, started_at } of this.#plan.runs) {
      const folder = join(dir, attemptFolder(key))
      if (!existsSync(folder)) continue
      while (cached[0] && cached[0].startedAt > started_at) yield cached.shift() as StoredRecording
      yield inFolder(folder, started_at)
      if (++read === KEPT_RECORDINGS) break
    }
    yield* cached
  }

  /** Opens the newest one that can be read; false if none is left. */
  #openNext(): boolean {
    const stored = this.#unread.next().value
    if (!stored) return false
    const opened = this.#orProblem(() => {
      const recording = stored.open()
      return recording && new OpenedRecording(recording)
    })
    if (!opened) return this.#openNext()
    this.#opened.push(opened)
    return true
  }
}
