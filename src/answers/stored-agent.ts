// In a re-score a stored record stands in for the agent. It is let out a turn or a command at a time, so an
// assertion between two turns sees what it saw then.

import { cpSync, existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { catchUserError, UserError } from '../errors/user-error.js'
import { pick } from '../json/raw.js'
import { recordPath } from '../record/location.js'
import { replyOf } from '../record/reply.js'
import type { RunRecord, Step, Turn } from '../record/schema.js'
import { SETUP_FIELDS } from '../record/setups.js'
import { fromStorable, toStorable } from '../record/storable.js'
import { approvalAt, toolCallAt } from '../record/turn-record.js'
import { caseFolder } from '../store/folders.js'
import { COLLECTED, COMMAND_LOGS } from '../store/layout.js'
import { readRecord } from '../store/record-file.js'
import { attemptFoldersOf } from '../store/walk.js'
import { asStored } from '../store/write.js'
import { StoredGradings } from './stored-gradings.js'

/** The stored record of each trial of a case, and the reason if it cannot be re-scored from them. */
export function storedCase(runDir: string, caseId: string): { trials: RunRecord[]; refusal: string | undefined } {
  const read = () => attemptFoldersOf(join(runDir, caseFolder(caseId))).flatMap((folder) => readRecord(folder) ?? [])
  const attempts = catchUserError(read, ({ message }) => message)
  if (typeof attempts === 'string') return { trials: [], refusal: attempts }
  const trials = [...new Map(attempts.map((record) => [record.trial, record])).values()]
  return { trials, refusal: whyNotRescorable(trials) }
}

function whyNotRescorable(trials: readonly RunRecord[]): string | undefined {
  if (trials.length === 0) return 'The stored run has no record of this case.'
  for (const { turns, steps, conversations, state_reads, status } of trials) {
    if (status === 'skipped') return 'The stored run skipped this case.'
    if (turns.length + steps.length + conversations.length === 0)
      return 'It used neither run.agent nor run.exec, so there is no stored result to give it.'
    const lost = state_reads.find((read) => !read.restorable)
    if (lost)
      return `Its state "${lost.name}" does not survive storing (a class instance, a function or a cycle). Return plain data.`
    // A conversation gives the test only the text of each reply.
    const isSpoken = (at: number): boolean =>
      conversations.some((one) => at >= one.first_turn && at < one.first_turn + one.turn_count)
    if (turns.some((turn, at) => turn.duration_ms !== null && !turn.restorable && !isSpoken(at))) {
      return "Its agent's result does not survive storing (a class instance, a function or a cycle). Return plain data."
    }
  }
  return undefined
}

/** The warning on each row of a batch whose invocation threw. */
export const BATCH_FAILED = "The batch's invocation failed, so this row was not checked."

/** Answers `run.agent` and `run.exec` from a stored record. */
export class StoredAgent {
  readonly #attempt: Attempt
  readonly #stored: RunRecord
  #turns = 0
  #steps = 0
  #conversations = 0
  /** The indexes of the stored `run.state` calls that are behind us. */
  readonly #reads = new Set<number>()

  constructor(attempt: Attempt, stored: RunRecord) {
    this.#attempt = attempt
    this.#stored = stored
    attempt.part(StoredGradings).list = stored.gradings
    attempt.set({
      ...pick(stored, ['source', 'input', 'input_sha256', 'evidence', 'gaps', 'handoffs_observed']),
      ...pick(stored, SETUP_FIELDS),
    })
  }

  /** What the agent returned in its next turn. It throws what the agent threw. */
  nextTurn(input: unknown): unknown {
    const turn = this.#stored.turns[this.#turns++]
    if (!turn) throw this.#tooMany('run.agent', this.#stored.turns.length)
    if (asStored(JSON.stringify(toStorable(input))) !== JSON.stringify(turn.input))
      this.#attempt.warn('The test now gives run.agent another input than the one that its stored result answers.')
    this.#passOver(turn.started_at_ms, turn.started_at_ms + (turn.duration_ms ?? Number.POSITIVE_INFINITY))
    this.#letOut(turn.output)
    const error = turn.duration_ms === null ? { name: 'Error', message: 'The stored turn never finished.' } : turn.error
    if (error) throw Object.assign(new Error(error.message), error)
    return fromStorable(turn.output)
  }

  /** The next conversation, as it went. It throws what either side threw. */
  nextConversation(user: {
    script?: readonly unknown[]
    maxTurns: number
    about: { goal: string | null; persona: string | null }
  }): {
    history: ({ role: 'user'; content: unknown } | { role: 'assistant'; content: string })[]
    endedBy: 'user' | 'max_turns'
    reason: string | null
  } {
    const [attempt, stored] = [this.#attempt, this.#stored]
    const conversation = stored.conversations[this.#conversations++]
    if (!conversation) throw this.#tooMany('run.converse', stored.conversations.length)
    const { first_turn, turn_count, ended_by, ended_at_ms, reason, goal, persona } = conversation
    if (first_turn !== this.#turns)
      throw new UserError(
        'The test now takes other turns before run.converse than it did. Run it live once, and re-score that run.',
      )
    this.#turns += turn_count
    const turns = stored.turns.slice(first_turn, this.#turns)
    const now = [
      user.about.goal,
      user.about.persona,
      user.script?.slice(0, conversation.error ? turn_count : user.maxTurns) ?? null,
    ]
    const then = [goal, persona, conversation.user === 'script' ? turns.map((turn) => turn.input) : null]
    if (asStored(JSON.stringify(toStorable(now))) !== JSON.stringify(then))
      attempt.warn('The test now gives run.converse another user than the one in its stored conversation.')
    this.#passOver(turns[0]?.started_at_ms ?? Number.POSITIVE_INFINITY, ended_at_ms ?? Number.POSITIVE_INFINITY)
    this.#letOut(turns.at(-1)?.output ?? null)
    attempt.add('conversations', conversation)
    if (ended_by === 'user' || ended_by === 'max_turns') {
      const messagesOf = (turn: Turn) => [
        { role: 'user', content: fromStorable(turn.input) } as const,
        { role: 'assistant', content: replyOf(stored, turn).text ?? '' } as const,
      ]
      return { history: turns.flatMap(messagesOf), endedBy: ended_by, reason }
    }
    const error = Object.assign(new Error('The stored conversation never finished.'), conversation.error)
    if (ended_by === 'user_error' && conversation.user === 'simulated') attempt.addFault(error)
    throw error
  }

  /** The next value that was stored under a name. */
  nextState(name: string): unknown {
    const reads = this.#stored.state_reads
    const at = reads.findIndex((read, index) => read.name === name && !this.#reads.has(index))
    if (at === -1) throw this.#tooMany(`run.state for "${name}"`, reads.filter((read) => read.name === name).length)
    this.#letOutRead(at)
    return fromStorable(reads[at]?.value)
  }

  /** The next command, as it ran. */
  nextStep(): Step {
    const step = this.#stored.steps[this.#steps++]
    if (!step) throw this.#tooMany('run.exec', this.#stored.steps.length)
    this.#letOut(null)
    if (
      step.exit_code === null &&
      (step.signal === null || (this.#wasCutShort() && step === this.#stored.steps.at(-1)))
    )
      throw new UserError(`The stored step "${step.id}" never started, or never finished.`)
    return step
  }

  /** Lets out a row of a batch. It throws what the batch's invocation threw. */
  wholeRow(): void {
    this.#turns = this.#stored.turns.length
    this.#steps = this.#stored.steps.length
    this.#letOut(null)
    const { warnings, error } = this.#stored
    if (!warnings.includes(BATCH_FAILED) && !this.#wasCutShort()) return
    this.#attempt.warn(BATCH_FAILED)
    throw Object.assign(new Error(error?.message ?? BATCH_FAILED), error)
  }

  /** Commands that ran during a turn or a conversation, and state that was read then, are part of it. */
  #passOver(start: number, end: number): void {
    const { steps, state_reads } = this.#stored
    this.#steps = Math.max(this.#steps, steps.filter((step) => (step.started_at_ms ?? 0) < end).length)
    for (const [at, { at_ms }] of state_reads.entries()) if (at_ms > start && at_ms < end) this.#letOutRead(at)
  }

  #letOutRead(at: number): void {
    const read = this.#stored.state_reads[at]
    if (read && !this.#reads.has(at)) this.#attempt.add('state_reads', read)
    this.#reads.add(at)
  }

  #wasCutShort(): boolean {
    return this.#stored.status === 'timed_out' || this.#stored.status === 'killed'
  }

  #tooMany(method: string, stored: number): UserError {
    return new UserError(
      `The test now calls ${method} more often than the ${stored} stored. Run it live once, and re-score that run.`,
    )
  }

  #letOut(output: unknown): void {
    const [attempt, stored] = [this.#attempt, this.#stored]
    const next = [stored.turns[this.#turns], stored.steps[this.#steps]].flatMap((part) =>
      part ? (part.started_at_ms ?? 0) : [],
    )
    const isLast = next.length === 0
    const until = Math.min(...next)
    const isOut = (at: number | null | undefined): boolean => isLast || (at ?? Number.POSITIVE_INFINITY) < until
    // Nothing is spent now, so the calls count as replayed.
    for (const list of ['llm_calls', 'auxiliary_calls'] as const) {
      for (const call of stored[list].slice(attempt.draft[list].length)) {
        if (!isOut(call.started_at_ms)) break
        attempt.add(list, { ...call, replayed: true })
      }
    }
    const steps = stored.steps.slice(0, this.#steps)
    attempt.set({
      turns: stored.turns.slice(0, this.#turns),
      steps,
      tool_calls: stored.tool_calls
        .filter((call) => isOut(stored.llm_calls[call.llm_call ?? -1]?.started_at_ms ?? call.started_at_ms))
        .map((call) => toolCallAt(until, call, stored)),
      approvals: stored.approvals
        .filter((one) => isOut(one.asked_at_ms ?? one.answered_at_ms))
        .map((one) => approvalAt(until, one)),
      handoffs: stored.handoffs.filter((handoff) => isOut(handoff.at_ms)),
      threads: stored.threads.filter((thread) => isOut(thread.started_at_ms)),
      eval_values: stored.eval_values.filter((value) => isOut(value.at_ms)),
      eval_outputs: stored.eval_outputs.filter((value) => isOut(value.at_ms)),
      retrieved_doc_ids: stored.retrieved_doc_ids,
      permission_denials: isLast ? stored.permission_denials : steps.flatMap((step) => step.permission_denials),
      output: isLast ? stored.output : output,
      artifacts: stored.artifacts,
      modified_files: stored.modified_files,
      ...(isLast && { final_message: stored.final_message, reported: stored.reported }),
    })
    const from = dirname(recordPath(stored) ?? '')
    for (const name of [...COLLECTED, ...COMMAND_LOGS].flatMap((plain) => [plain, `${plain}.gz`])) {
      if (existsSync(join(from, name)))
        cpSync(join(from, name), join(attempt.folder, name), { recursive: true, force: false })
    }
  }
}
