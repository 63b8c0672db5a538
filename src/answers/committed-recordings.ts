import type { Attempt } from '../attempt/attempt.js'
import { isUserError } from '../errors/user-error.js'
import { blankRecord } from '../record/blank.js'
import { CALL_LISTS } from '../record/call-lists.js'
import {
  type CommittedAttempt,
  type CommittedCase,
  committedPath,
  promotedToolCalls,
  readCommitted,
} from '../store/committed.js'
import { readCalls } from '../store/committed-calls.js'
import type { Recording } from '../store/replay-cache.js'
import type { ToolRecording } from '../store/tool-recordings.js'

/** What git holds for an attempt's case. */
export class CommittedRecordings {
  /** Why its file cannot be read. Nothing may then go live in its place, since the file may hold the answer. */
  readonly problem: string | undefined
  readonly #case: CommittedCase | undefined
  readonly #given: ToolRecording[] | undefined
  readonly #own: CommittedAttempt | undefined

  constructor({ draft, plan }: Attempt) {
    const { committed, promoted } = plan.answers.recordings
    const dir = committed ?? promoted
    try {
      this.#case = dir === undefined ? undefined : readCommitted(committedPath(dir, draft.case_id))
      if (dir !== undefined) this.#given = this.#case?.given_tool_calls ?? promotedToolCalls(dir, draft.annotations)
    } catch (error) {
      if (!isUserError(error)) throw error
      this.problem = error.message
    }
    // Only `replay.dir` says that what a run recorded there may answer.
    if (this.#case && committed === null) this.#case.attempts = []
    this.#own = this.#case?.attempts.find(({ trial, attempt }) => trial === draft.trial && attempt === draft.attempt)
  }

  /** The model calls of this trial and attempt. */
  models(): Recording | undefined {
    if (!this.#own) return undefined
    const record = blankRecord({ own_services: this.#own.own_services ?? [] })
    const replies = CALL_LISTS.flatMap((list) =>
      readCalls(this.#own?.[list] ?? []).map(({ call, reply }) => ({
        ...reply,
        list,
        call: record[list].push(call) - 1,
      })),
    )
    return { record, replies }
  }

  /** The tool calls of each attempt, beginning with this one's. */
  tools(): ToolRecording[][] {
    const others = this.#case?.attempts.filter((one) => one !== this.#own) ?? []
    return [...[this.#own, ...others].map((one) => one?.tool_calls ?? []), this.#given ?? []]
  }
}
