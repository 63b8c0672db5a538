// The recordings that may answer one attempt's calls. Each is read only when the newer ones have no answer.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { RecordedReply } from '../attempt/answer.js'
import type { Attempt } from '../attempt/attempt.js'
import { groupBy } from '../json/maps.js'
import type { RecordingPlan } from '../plan/answer-plan.js'
import { CALL_LISTS, type CallList } from '../record/call-lists.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { attemptFolder } from '../store/folders.js'
import { readRecord } from '../store/record-file.js'
import {
  type AttemptKey,
  answeredCalls,
  cachedRecordings,
  KEPT_RECORDINGS,
  promptKey,
  promptKeys,
  type Recording,
  type StoredRecording,
} from '../store/replay-cache.js'
import { readReplies } from '../store/replies.js'
import { CommittedRecordings } from './committed-recordings.js'
import { requestText } from './request-view.js'

/** A recording that has been parsed. */
class OpenedRecording {
  readonly record: RunRecord
  readonly #usable: RecordedReply[]
  readonly prompts: string[]
  /** By request text, in the order they were asked for. */
  #answers: Map<string, RecordedReply[]> | undefined

  constructor(recording: Recording) {
    this.record = recording.record
    this.#usable = CALL_LISTS.flatMap((list) => answeredCalls(recording, list))
    this.prompts = promptKeys(this.#usable.map(({ call }) => call))
  }

  /** Its answers to a request. */
  answersTo(request: string, ignore: RecordingPlan['ignore']): RecordedReply[] {
    this.#answers ??= groupBy(this.#usable, (answer) => requestText(answer.call, ignore))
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

/** A recording that has been found. `opened` is null if it turned out to be missing or damaged. */
type FoundRecording = StoredRecording & { opened?: OpenedRecording | null }

/** One attempt's recordings. A live run is its own recording, and other runs' are in the cache. */
export class Recordings {
  /** What was wrong with the last one that could not be read. */
  problem: string | undefined
  readonly #plan: RecordingPlan
  readonly #unread: Iterator<StoredRecording, undefined>
  readonly #found: FoundRecording[] = []
  /** How often this attempt has sent each request. */
  readonly #sent = new Map<string, number>()

  constructor(attempt: Attempt) {
    this.#plan = attempt.plan.answers.recordings
    this.#unread = this.#newestFirst(attempt.draft, attempt.part(CommittedRecordings))
  }

  /** The calls of the newest one that has any, as a skipped case's has not. */
  newestCalls(list: CallList): LlmCall[] {
    return this.#first((one) => (this.#open(one)?.record[list].length ? one.opened?.record[list] : undefined)) ?? []
  }

  /** The paths at which the user's own service answered in the newest one. */
  ownServices(): string[] {
    return this.#first((one) => this.#open(one))?.record.own_services ?? []
  }

  /** The newest answer to a request. A repeat gets the next answer, never the same one. */
  next(call: LlmCall, request: string): { found: RecordedReply | undefined; isRepeat: boolean } {
    const nth = this.#sent.get(request) ?? 0
    this.#sent.set(request, nth + 1)
    const { ignore } = this.#plan
    // After an edit to the prompt no recording has an answer, which the prompt alone tells far sooner.
    const key = ignore.length === 0 ? promptKey(call) : undefined
    const found = this.#first((one) =>
      key !== undefined && !(one.prompts ?? this.#open(one)?.prompts)?.includes(key)
        ? undefined
        : this.#orProblem(() => this.#open(one)?.answersTo(request, ignore)[nth]),
    )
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

  /** What `look` first finds in them, from the newest on. */
  #first<Value>(look: (one: FoundRecording) => Value | undefined): Value | undefined {
    for (let at = 0; ; at++) {
      const one = this.#found[at] ?? this.#unread.next().value
      if (!one) return undefined
      this.#found[at] = one
      const value = look(one)
      if (value !== undefined) return value
    }
  }

  #open(one: FoundRecording): OpenedRecording | undefined {
    if (one.opened === undefined) {
      const recording = this.#orProblem(one.open)
      one.opened = (recording && this.#orProblem(() => new OpenedRecording(recording))) ?? null
    }
    return one.opened ?? undefined
  }
}
