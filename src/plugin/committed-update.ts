// Keeps the recordings in git in step with a run, as Vitest does its snapshots.
import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import fastGlob from 'fast-glob'
import { requestText } from '../answers/request-view.js'
import { argumentsText } from '../answers/tool-pool.js'
import { catchUserError } from '../errors/user-error.js'
import { nearPath } from '../paths/paths.js'
import type { RunPlan } from '../plan/run-plan.js'
import { CALL_LISTS } from '../record/call-lists.js'
import { matchUp } from '../record/match-up.js'
import {
  type CommittedAttempt,
  type CommittedCase,
  committedPath,
  promotedToolCalls,
  readCommitted,
  removeCommitted,
  writeCommitted,
} from '../store/committed.js'
import { type AnsweredCall, readCalls, writeCalls } from '../store/committed-calls.js'
import { answeredCalls, type FreshRecord } from '../store/replay-cache.js'
import { readReplies } from '../store/replies.js'
import { type ToolRecording, toolRecordingsIn } from '../store/tool-recordings.js'
import { firstFew, oneLine, plural } from '../text/format.js'

const SHOWN = 10

/**
 * The entries of a new recording, each replaced by an old one that is the same to replay, so that no byte changes
 * for nothing. Unused old ones stay if the attempt was cut short before it could use them.
 */
function merge<Entry>(old: Entry[], fresh: Entry[], keyOf: (entry: Entry) => string, keepsUnused: boolean): Entry[] {
  const unused = old.map((entry) => ({ entry, key: keyOf(entry) }))
  const kept = matchUp(fresh.map(keyOf), unused, (key, others) => others.find((one) => one.key === key))
  const merged = fresh.map((entry, at) => kept[at]?.entry ?? entry)
  // Calls made side by side may come in another order each time.
  if (kept.every(Boolean) && (keepsUnused || unused.length === 0)) return old
  return keepsUnused ? [...merged, ...unused.map(({ entry }) => entry)] : merged
}

function attemptOf(
  { record, folder }: FreshRecord,
  before: CommittedCase | undefined,
  plan: RunPlan,
): CommittedAttempt {
  const { trial, attempt, own_services, status } = record
  const { ignore } = plan.answers.recordings
  const old = before?.attempts.find((one) => one.trial === trial && one.attempt === attempt)
  const isCutShort = status !== 'passed' && status !== 'failed'
  const replies = readReplies(folder)
  const lists = CALL_LISTS.map((list) => {
    const fresh = answeredCalls({ record, replies }, list)
    const keyOf = ({ call, reply }: AnsweredCall): string => requestText(call, ignore) + reply.body.toString('latin1')
    return [list, writeCalls(merge(readCalls(old?.[list] ?? []), fresh, keyOf, isCutShort))] as const
  })
  // A live tool's result may differ each time. That matters only if a model was shown the new one.
  const isModelNew = record.llm_calls.some(({ replayed }) => !replayed)
  const toolKey = ({ name, arguments: first, more_arguments, by_test, ...answer }: ToolRecording): string =>
    `${by_test} ${name}` +
    argumentsText({ name, arguments: first, more_arguments }, ignore, record.llm_calls[0]) +
    (isModelNew ? JSON.stringify(answer) : '')
  const tools = toolRecordingsIn(replies, folder).filter(({ as_sent, unusable }) => !as_sent && !unusable)
  const all = [
    ['own_services', own_services],
    ...lists,
    ['tool_calls', merge(old?.tool_calls ?? [], tools, toolKey, isCutShort)],
  ] as const
  return { trial, attempt, ...Object.fromEntries(all.filter(([, list]) => list.length > 0)) }
}

/** What a run does to its `replay.dir`. */
export class CommittedUpdate {
  readonly #plan: RunPlan
  readonly #dir: string
  readonly #isUpdating: boolean
  #written = 0
  #removed = 0

  /** Unless it `isUpdating`, as under `-u`, it only reports. */
  constructor(plan: RunPlan, dir: string, isUpdating: boolean) {
    this.#plan = plan
    this.#dir = dir
    this.#isUpdating = isUpdating
  }

  /** Takes all the attempts of one case. */
  addCase(stored: readonly FreshRecord[]): void {
    const [first] = stored
    if (!first || !this.#isUpdating) return
    const { case_id, file, annotations } = first.record
    const path = committedPath(this.#dir, case_id)
    const before = readCommitted(path)
    const fresh = stored.map((one) => attemptOf(one, before, this.#plan))
    // Trials that did not get to run keep what they had.
    const isWhole = stored.every(({ record }) => record.status === 'passed' || record.status === 'failed')
    const ran = new Set(fresh.map(({ trial, attempt }) => `${trial}.${attempt}`))
    const kept = isWhole ? [] : (before?.attempts.filter(({ trial, attempt }) => !ran.has(`${trial}.${attempt}`)) ?? [])
    const attempts = [...fresh, ...kept]
      .filter((one) => Object.keys(one).length > 2)
      .sort((a, b) => a.trial - b.trial || a.attempt - b.attempt)
    // The file of a renamed row's old id is obsolete, and its answers cannot be recorded again.
    const given_tool_calls = before?.given_tool_calls ?? promotedToolCalls(this.#dir, annotations)
    const isSame = JSON.stringify(attempts) === JSON.stringify(before?.attempts ?? [])
    if (isSame && given_tool_calls === before?.given_tool_calls && (!before || before.file === file)) return
    if (attempts.length === 0 && !given_tool_calls) {
      removeCommitted(this.#dir, path)
      this.#removed++
    } else {
      writeCommitted(this.#dir, { case_id, file, given_tool_calls, attempts })
      this.#written++
    }
  }

  /** Files of cases that their eval file no longer has. Another suite's files, and any that are not recordings, are left alone. */
  #obsolete({ cases, files }: WholeRun): string[] {
    const known = new Set(cases.map((id) => committedPath(this.#dir, id)))
    const others = fastGlob.sync('**/*.json', { cwd: this.#dir, followSymbolicLinks: false }).sort()
    return others
      .map((name) => join(this.#dir, name))
      .filter((path) => {
        const file = known.has(path) ? undefined : catchUserError(() => readCommitted(path))?.file
        return typeof file === 'string' && (files.includes(file) || !existsSync(resolve(this.#plan.root, file)))
      })
  }

  /** Ends the run, and gives the lines that say what changed. Only a `whole` run can tell what is obsolete. */
  finish(whole: WholeRun | undefined): string[] {
    const obsolete = whole ? this.#obsolete(whole) : []
    if (!this.#isUpdating) {
      if (obsolete.length === 0) return []
      const names = obsolete.map((path) => oneLine(nearPath(path), 200))
      return [`${plural(obsolete.length, 'obsolete file')}, which \`vitest -u\` removes:`, ...firstFew(names, SHOWN)]
    }
    for (const path of obsolete) removeCommitted(this.#dir, path)
    return [`${this.#written} written, ${this.#removed + obsolete.length} removed, in ${nearPath(this.#dir)}`]
  }
}

/** The case ids and the eval files of a run that left nothing out. */
interface WholeRun {
  cases: string[]
  files: readonly string[]
}
