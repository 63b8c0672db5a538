// Keeps what a handler answered, for replay.
import { firstLoss, recordError } from '../answers/tool-values.js'
import type { ToolQuestion } from '../attempt/answer.js'
import { UserError } from '../errors/user-error.js'
import { settingOf } from '../plan/tool-policies.js'
import { toRestorable } from '../record/storable.js'
import { type ToolRecording, toolReply } from '../store/tool-recordings.js'
import { oneLine } from '../text/format.js'
import type { CallOutcome } from './when-done.js'

/** The record has the result too, and a suite that never replays its tools should not store a large one twice. */
const MOST_UNASKED_BYTES = 64 * 1024
const TOO_LARGE = `Its answer was over ${MOST_UNASKED_BYTES / 1024} KB, which is kept only for a tool that has a policy.`

/** The recording of one run of a handler. */
export class ToolRecorder {
  readonly #question: ToolQuestion
  readonly #order: number
  readonly #yields: unknown[] = []
  #loss: string | undefined

  /** `order` is the run's place among the attempt's others. */
  constructor(question: ToolQuestion, order: number) {
    this.#question = question
    this.#order = order
  }

  /** Copies a streamed value before the agent can change it. */
  readonly onYield = (value: unknown): void => {
    this.#yields.push(this.#copy(value, `yields[${this.#yields.length}]`))
  }

  end(ending: CallOutcome): void {
    const { attempt, call } = this.#question
    // What a tool gives once its case has gone wrong is not its usual answer.
    if (attempt.stopped || attempt.faults.length > 0) return
    const { stream } = ending
    const answer =
      'error' in ending
        ? { error: recordError(ending.error) }
        : { result: this.#copy(stream ? stream.returned : ending.result, 'result') }
    const inner_error = 'error' in ending ? null : attempt.draft.handler_runs[this.#order]?.error
    const recording: ToolRecording = {
      ...call,
      ...(ending.sync && { sync: true }),
      ...(stream && { yields: this.#yields }),
      ...answer,
      ...(inner_error && { inner_error }),
    }
    if (stream?.abandoned) this.#keep({ ...call, unusable: 'The agent stopped reading its stream before the end.' })
    else if (this.#loss) this.#refuse(this.#loss)
    else this.#keep(recording)
  }

  #copy(value: unknown, path: string): unknown {
    const { value: stored, restorable } = toRestorable(value)
    if (!restorable) this.#loss ??= firstLoss(value, path)
    return stored
  }

  #refuse(loss: string): void {
    const { attempt, call } = this.#question
    const unusable = `The answer of the tool "${oneLine(call.name)}" cannot be recorded: ${oneLine(loss, 200)}. Return plain data, or mock the tool.`
    const policy = settingOf(attempt.plan.answers.tools.policies, call.name)?.policy ?? 'live'
    if (policy !== 'live') attempt.addFault(new UserError(unusable))
    this.#keep({ ...call, unusable })
  }

  #keep(recording: ToolRecording): void {
    const { attempt, call } = this.#question
    const { tools, recordings } = attempt.plan.answers
    const reply = toolReply(recording, this.#order)
    const isKept =
      reply.body.length <= MOST_UNASKED_BYTES || recordings.committed || settingOf(tools.policies, call.name)
    attempt.keepReply(
      isKept ? reply : toolReply({ name: call.name, arguments: null, unusable: TOO_LARGE }, this.#order),
    )
  }
}
