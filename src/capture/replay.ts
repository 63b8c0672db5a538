import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { LlmCall } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { attemptFolder } from '../store/folders.js'
import { readRecord } from '../store/record-file.js'
import { cachedRecordings, KEPT_RECORDINGS, type Recording } from '../store/replay-cache.js'
import { type RawReply, readReplies } from '../store/replies.js'
import type { ModelCall } from './model-call.js'
import type { Recorder } from './recorder.js'
import { firstDifference, requestText } from './request-view.js'
import { worker } from './scope.js'
import type { Session } from './session.js'

/** A stored answer, with the call as it was first recorded. */
export interface Answer {
  call: LlmCall
  reply: RawReply
}

/** One recording's answers by request text, in the order they were asked for. */
type Answers = Map<string, Answer[]>

interface Source {
  unread: Iterator<Recording | Error>
  read: { answers: Answers; record: Recording['record'] }[]
  /** How often this attempt has sent each request. A repeat gets the next answer, never the same one. */
  asked: Map<string, number>
  problem?: string
}
const sources = new WeakMap<Recorder, Source>()

/** An attempt's recordings, newest first. A live run is its own recording, and other runs' are in the cache. */
function* recordingsFor(
  { draft }: Recorder,
  { replaySource: { runs, caches } }: Session,
): Generator<Recording | Error> {
  const place = attemptFolder(draft)
  const cached = (function* () {
    for (const cache of caches) yield* cachedRecordings(cache, draft)
  })()
  const attempt = <Value>(read: () => Value): Value | Error => {
    try {
      return read()
    } catch (error) {
      return error as Error
    }
  }
  const nextCached = (): Recording | Error | undefined => attempt(() => cached.next().value ?? undefined)
  let waiting = nextCached()
  let read = 0
  for (const { dir, started_at } of runs) {
    if (read === KEPT_RECORDINGS || !existsSync(join(dir, place))) continue
    for (
      ;
      waiting instanceof Error || (waiting && (waiting.record.started_at ?? '') > started_at);
      waiting = nextCached()
    )
      yield waiting
    const found = attempt(() => readRecord(join(dir, place)))
    if (found)
      yield found instanceof Error ? found : attempt(() => ({ record: found, replies: readReplies(join(dir, place)) }))
    read++
  }
  for (; waiting; waiting = nextCached()) yield waiting
}

function answersOf({ record, replies }: Recording, session: Session): Answers {
  const answers: Answers = new Map()
  const lastReplies = new Map(replies.map((reply) => [`${reply.list}${reply.call}`, reply]))
  for (const list of ['llm_calls', 'judge_calls'] as const) {
    for (const [index, call] of record[list].entries()) {
      const reply = lastReplies.get(`${list}${index}`)
      if (!reply || call.error !== null || call.undecoded) continue
      const text = requestText(call, session.replayIgnore)
      answers.set(text, [...(answers.get(text) ?? []), { call, reply }])
    }
  }
  return answers
}

function lookUp(source: Source, text: string, nth: number, session: Session): Answer | undefined {
  for (let at = 0; ; at++) {
    while (at === source.read.length) {
      const next = source.unread.next()
      if (next.done) return undefined
      // One damaged recording must not hide the others.
      if (next.value instanceof Error) source.problem = next.value.message
      else source.read.push({ answers: answersOf(next.value, session), record: next.value.record })
    }
    const answer = source.read[at]?.answers.get(text)?.[nth]
    if (answer) return answer
  }
}

function explainMiss(call: ModelCall, source: Source, text: string, nth: number, session: Session): string {
  const newest = source.read[0]?.record[call.list]
  const recorded = newest?.[call.index] ?? newest?.at(-1)
  const before = recorded && requestText(recorded, session.replayIgnore)
  let why = 'Nothing is recorded for this case, trial and attempt, and errors are not replayed.'
  if (source.problem) why = source.problem
  else if (before === text && recorded?.error)
    why = `The recorded call failed (${recorded.error}), and errors are not replayed.`
  else if (before === text || nth > 0) why = 'The same request was recorded fewer times than it was sent now.'
  else if (before) why = `The request first differs from the recorded one at ${firstDifference(before, text)}`
  return (
    `Replay has no answer for ${call.list === 'llm_calls' ? 'model' : 'judge'} call ${call.index + 1} of ${call.recorder.draft.case_id}. ${why}\n` +
    'Record it with RUNRECORD_MODE=auto, or name a part that varies in evals({ replay: { ignore } }).'
  )
}

/** Why a model call outside any case may not go out; undefined if it may. */
export function refusalOutsideCase(): string | undefined {
  const { session } = worker
  if (!session || (session.mode !== 'replay' && session.rescoreFrom === null)) return undefined
  return 'A model call was made outside a test, where nothing is recorded, so it cannot be replayed. Move it into a test.'
}

/** The stored answer to a call, or why the call may not go out; undefined if it should go out. */
export function findAnswer(call: ModelCall): Answer | string | undefined {
  const { session } = worker
  const { recorder } = call
  if (session?.rescoreFrom && call.list === 'llm_calls') {
    return "A re-score makes no model calls but a judge's. Move this call inside run.agent(), whose stored result is used."
  }
  if (!session || session.mode === 'live') return undefined
  const source: Source = sources.get(recorder) ?? {
    unread: recordingsFor(recorder, session),
    read: [],
    asked: new Map(),
  }
  sources.set(recorder, source)
  const text = requestText(call.entry, session.replayIgnore)
  const nth = source.asked.get(text) ?? 0
  let answer: Answer | undefined
  try {
    answer = lookUp(source, text, nth, session)
  } catch (error) {
    source.problem = messageOf(error)
  }
  if (source.problem) recorder.warn(source.problem)
  // A retry of a call that went out is the same call, not a repeat.
  if (call.entry.retries > 0 && session.mode === 'auto') return undefined
  source.asked.set(text, nth + 1)
  return answer ?? (session.mode === 'replay' ? explainMiss(call, source, text, nth, session) : undefined)
}
