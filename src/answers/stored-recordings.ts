// The recordings that may answer one attempt's calls. Each is read when it is reached, and parsed when it may help.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { RunPlan } from '../plan/run-plan.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { readStored } from '../store/files.js'
import { attemptFolder } from '../store/folders.js'
import { parseRecord, RECORD_FILE, readRecord } from '../store/record-file.js'
import { type AttemptKey, cachedRecordings, KEPT_RECORDINGS, type StoredRecording } from '../store/replay-cache.js'
import { readReplies, type StoredReply } from '../store/replies.js'
import { requestText } from './request-view.js'

/** A stored answer, with the call as it was first recorded. */
export interface RecordedReply {
  call: LlmCall
  reply: StoredReply
}

interface Opened {
  record: RunRecord
  /** By request text, in the order they were asked for. */
  answers: Map<string, RecordedReply[]>
}

function inFolder(folder: string, startedAt: string): StoredRecording {
  const path = join(folder, RECORD_FILE)
  const bytes = readStored(path)
  return {
    startedAt,
    bytes,
    open() {
      const record = bytes ? parseRecord(bytes, path) : readRecord(folder)
      return record && { record, replies: readReplies(folder) }
    },
  }
}

/** One attempt's recordings. A live run is its own recording, and other runs' are in the cache. */
export class Recordings {
  /** What was wrong with the last one that could not be read. */
  problem: string | undefined
  readonly #ignore: RunPlan['replayIgnore']
  readonly #unread: Iterator<StoredRecording, undefined>
  readonly #read: StoredRecording[] = []
  readonly #opened = new Map<StoredRecording, Opened | undefined>()

  constructor(key: AttemptKey, { replaySource, replayIgnore }: RunPlan) {
    this.#ignore = replayIgnore
    this.#unread = this.#newestFirst(key, replaySource)
  }

  /** The calls of the newest one that `find` has opened and that has any, as a skipped case's has not. */
  newestCalls(list: StoredReply['list']): LlmCall[] {
    return [...this.#opened.values()].find((opened) => opened?.record[list].length)?.record[list] ?? []
  }

  /** The newest answer to the `nth` sending of a request. A record that lacks the text `needle` is passed over. */
  find(request: string, nth: number, needle?: Buffer): RecordedReply | undefined {
    for (let at = 0; ; at++) {
      const stored = this.#read[at] ?? this.#unread.next().value
      if (!stored) return undefined
      this.#read[at] = stored
      if (needle && stored.bytes?.includes(needle) === false) continue
      if (!this.#opened.has(stored))
        this.#opened.set(
          stored,
          this.#orProblem(() => this.#open(stored)),
        )
      const answer = this.#opened.get(stored)?.answers.get(request)?.[nth]
      if (answer) return answer
    }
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

  *#newestFirst(key: AttemptKey, { runs, caches }: RunPlan['replaySource']): Generator<StoredRecording, undefined> {
    const cached: StoredRecording[] = []
    for (const cache of caches) {
      this.#orProblem(() => {
        for (const stored of cachedRecordings(cache, key)) cached.push(stored)
      })
    }
    let read = 0
    for (const { dir, started_at } of runs) {
      const folder = join(dir, attemptFolder(key))
      if (!existsSync(folder)) continue
      while (cached[0] && cached[0].startedAt > started_at) yield cached.shift() as StoredRecording
      const stored = this.#orProblem(() => inFolder(folder, started_at))
      if (stored) yield stored
      if (++read === KEPT_RECORDINGS) break
    }
    yield* cached
  }

  #open(stored: StoredRecording): Opened | undefined {
    const recording = stored.open()
    if (!recording) return undefined
    const { record, replies } = recording
    const answers: Opened['answers'] = new Map()
    const lastReplies = new Map(replies.map((reply) => [`${reply.list}${reply.call}`, reply]))
    for (const list of ['llm_calls', 'judge_calls'] as const) {
      for (const [index, call] of record[list].entries()) {
        const reply = lastReplies.get(`${list}${index}`)
        if (!reply || call.error !== null || call.undecoded) continue
        const text = requestText(call, this.#ignore)
        answers.set(text, [...(answers.get(text) ?? []), { call, reply }])
      }
    }
    return { record, answers }
  }
}
