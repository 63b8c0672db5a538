// The recordings that may answer one attempt's tool calls: those of its case, whichever trial or run made them.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { canonicalJson } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import { fitsTool } from '../plan/tool-policies.js'
import type { LlmCall } from '../record/schema.js'
import { messageOf } from '../record/storable.js'
import { attemptFolder, caseFolder } from '../store/folders.js'
import { IN_ATTEMPT } from '../store/layout.js'
import { readReplies } from '../store/replies.js'
import { runDirsIn, type ToolRecording, toolRecordingsIn } from '../store/tool-recordings.js'
import { attemptFoldersOf } from '../store/walk.js'
import { CommittedRecordings } from './committed-recordings.js'
import { comparedText } from './request-view.js'

/** A run passes on the recordings that it used, so older runs are needed only for calls that are rarely made. */
const MOST_RUNS = 100
const REQUEST_PARTS = ['endpoint', 'model', 'system', 'tools', 'messages']

/** What tells one tool call from another. */
export type ToolCallKey = Pick<ToolRecording, 'name' | 'arguments' | 'more_arguments' | 'by_test'>

const withoutUndefined = (_: string, value: unknown): unknown =>
  isObject(value) && value.$type === 'undefined' ? undefined : value

/**
 * A call's arguments as they are compared. A path in `ignore` starts at the arguments or at the tool's name. One that
 * names a part of the model's `request`, such as `temperature`, is not meant for an argument of the same name.
 */
export function argumentsText(call: ToolCallKey, ignore: readonly (string | RegExp)[], request?: LlmCall): string {
  const parts = ignore.flatMap((part): (string | RegExp)[] => {
    if (typeof part !== 'string') return [part]
    const [first = '', ...rest] = part.split('.')
    const own = rest.length > 0 && fitsTool(first, call.name) ? [`*.${rest.join('.')}`] : []
    const key = first.replace(/\[.*/, '')
    const isRequests = REQUEST_PARTS.includes(key) || Object.hasOwn(request?.settings ?? {}, key)
    return isRequests ? own : [`*.${part}`, ...own]
  })
  const given = JSON.parse(JSON.stringify([call.arguments, ...(call.more_arguments ?? [])], withoutUndefined))
  return canonicalJson(JSON.parse(comparedText(given, parts)))
}

// Every case of a worker looks in the same runs.
let listed: { key: string; dirs: string[] } | undefined

function runDirsOf({ plan }: Attempt): string[] {
  if (plan.answers.storedRun !== null) return [plan.answers.storedRun]
  const { runs, suiteFolder } = plan.answers.recordings
  const key = `${plan.runDir}\n${suiteFolder}`
  if (suiteFolder !== null && listed?.key !== key) listed = { key, dirs: runDirsIn(suiteFolder) }
  const ofSuite = suiteFolder === null ? [] : (listed?.dirs ?? [])
  return [...new Set([plan.runDir, ...ofSuite, ...runs.map(({ dir }) => dir)])].filter((dir) => dir !== '')
}

/** One attempt's pool. A stored attempt is read only when those before it have no answer. */
export class ToolPool {
  /** What was wrong with the last stored attempt that could not be read. */
  problem: string | undefined
  readonly #attempt: Attempt
  readonly #unread: Iterator<ToolRecording[], undefined>
  readonly #opened: { recording: ToolRecording; text?: string }[][] = []
  /** How often this attempt has made each call. */
  readonly #made = new Map<string, number>()

  constructor(attempt: Attempt) {
    this.#attempt = attempt
    this.#unread = this.#inOrder()
  }

  textOf(call: ToolCallKey): string {
    const { plan, draft } = this.#attempt
    return argumentsText(call, plan.answers.recordings.ignore, draft.llm_calls[0])
  }

  /**
   * The answer to a call. A repeat gets the next answer, never the same one. `sent` are the arguments as the model
   * sent them, by which a transcript's recordings go.
   */
  next(call: ToolCallKey, sent: unknown = call.arguments): { found: ToolRecording | undefined; nth: number } {
    const text = this.textOf(call)
    const sentText = this.textOf({ name: call.name, arguments: sent })
    const key = `${call.by_test} ${call.name}${text}`
    const nth = this.#made.get(key) ?? 0
    this.#made.set(key, nth + 1)
    let found: ToolRecording | undefined
    for (let at = 0; (!found || found.unusable) && (at < this.#opened.length || this.#openNext()); at++) {
      const same = this.#opened[at]?.filter((entry) => {
        if (entry.recording.name !== call.name || entry.recording.by_test !== call.by_test) return false
        entry.text ??= this.textOf(entry.recording)
        return entry.text === (entry.recording.as_sent ? sentText : text)
      })
      found = same?.[nth]?.recording ?? found
    }
    return { found, nth }
  }

  /** Every recording that has been read, which after a miss is all of them. */
  seen(): ToolRecording[] {
    return this.#opened.flat().map(({ recording }) => recording)
  }

  #openNext(): boolean {
    const recordings = this.#unread.next().value
    if (recordings) this.#opened.push(recordings.map((recording) => ({ recording })))
    return recordings !== undefined
  }

  #read(folder: string): ToolRecording[] {
    try {
      return toolRecordingsIn(readReplies(folder), join(folder, IN_ATTEMPT.replies))
    } catch (error) {
      this.problem = messageOf(error)
      return []
    }
  }

  /** The same trial comes first, since a replayed model expects the results that it got then. */
  *#inOrder(): Generator<ToolRecording[], undefined> {
    const { draft, plan } = this.#attempt
    yield* this.#attempt.part(CommittedRecordings).tools()
    const dirs: string[] = []
    for (const dir of runDirsOf(this.#attempt)) {
      if (!existsSync(join(dir, caseFolder(draft.case_id)))) continue
      if (dir !== plan.runDir) yield this.#read(join(dir, attemptFolder(draft)))
      if (dirs.push(dir) > MOST_RUNS) break
    }
    for (const dir of dirs) {
      for (const folder of attemptFoldersOf(join(dir, caseFolder(draft.case_id))))
        if (folder !== join(dir, attemptFolder(draft))) yield this.#read(folder)
    }
  }
}
