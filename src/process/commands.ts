// The commands and the workspace of one attempt.

import { rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import { linkOrCopy } from '../store/files.js'
import { IN_ATTEMPT } from '../store/layout.js'
import { environmentFor } from './environment.js'
import { writeEvents } from './events-file.js'
import { checkRunning, execute } from './exec.js'
import type { Command, ExecResult } from './options.js'
import { type Statement, totalReported } from './reported.js'
import { noteScripts } from './scripts.js'
import { StepRecord } from './step-record.js'
import type { Workspace, WorkspaceOptions } from './workspace.js'

const STREAMS = ['stdout', 'stderr'] as const

/** Runs an attempt's commands as its steps, and keeps their logs and files. */
export class Commands {
  /** The folder of the logs. */
  home: string
  readonly #attempt: Attempt
  readonly #statements: Statement[] = []
  readonly #pending: Promise<unknown>[] = []
  #steps: StepRecord[] = []
  #workspace: Promise<Workspace> | undefined

  constructor(attempt: Attempt) {
    this.#attempt = attempt
    this.home = attempt.folder
    attempt.beforeGrading.push(() => this.finish())
  }

  /** Makes the attempt's workspace, and gives its path. */
  async workspace(fixture: string | URL, options: WorkspaceOptions | undefined): Promise<string> {
    if (this.#workspace) throw new UserError('A case has one workspace, and run.workspace() was called twice.')
    this.#workspace = import('./workspace.js').then(({ Workspace }) => {
      checkRunning(this.#attempt, 'run.workspace()')
      return Workspace.create(this.#attempt, fixture, options)
    })
    return (await this.#workspace).dir
  }

  exec(scope: Scope, command: Command): Promise<ExecResult> {
    const result = this.#exec(scope, command)
    this.#pending.push(result.catch(() => {}))
    return result
  }

  /** Brings the record's artifacts and edits up to date, and gives the workspace if there is one. */
  async collect(): Promise<Workspace | undefined> {
    const workspace = await this.#workspace?.catch(() => undefined)
    workspace?.collect()
    return workspace
  }

  /** Waits for the commands, and writes what follows from all of them. Later ones start afresh, in the case's folder. */
  async finish(): Promise<void> {
    await Promise.all(this.#pending.splice(0))
    await this.collect()
    this.#addUp()
    if (this.#steps.length > 0 && this.#attempt.plan.traces.events) writeEvents(this.home, this.#attempt.snapshot())
    this.home = this.#attempt.folder
    this.#steps = []
    this.#workspace = undefined
  }

  async #exec(scope: Scope, command: Command): Promise<ExecResult> {
    const attempt = this.#attempt
    const { options } = command
    const workspace = await this.#workspace
    checkRunning(attempt, 'run.exec()')
    const cwd = resolve(workspace?.dir ?? attempt.plan.root, options.cwd ?? '')
    const env = environmentFor(options.env, cwd, workspace?.dir)
    const step = this.#addStep(scope, command)
    noteScripts(attempt, command, cwd, workspace)
    if (attempt.draft.input === null && typeof options.input === 'string') attempt.set({ input: options.input })

    const result = await execute({ scope, command, cwd, env, step })
    // A plain command's answer is what it printed, unless it only checks the work of an agent before it.
    const { turns, llm_calls } = attempt.draft
    if (turns.length + llm_calls.length === 0 && !this.#steps.some(({ trace }) => trace))
      attempt.set({ final_message: step.entry.stdout?.trim() || null })
    else if (!step.trace && step.wire.length > 0) attempt.set({ final_message: null, output: null })
    this.#addUp()
    if (this.#steps.length > 1 && step === this.#steps.at(-1)) this.#showLogsOf(step)
    if (attempt.stopped) throw attempt.stopped
    workspace?.collect()
    return result
  }

  #addStep(scope: Scope, command: Command): StepRecord {
    const { steps } = this.#attempt.draft
    // Step ids name folders, and many file systems ignore case.
    const isTaken = (id: string): boolean => steps.some((step) => step.id.toLowerCase() === id.toLowerCase())
    let nth = steps.length + 1
    while (isTaken(`step-${nth}`)) nth++
    const id = command.options.id ?? `step-${nth}`
    if (isTaken(id)) throw new UserError(`This case already has a step "${id}". Give each run.exec() its own id.`)

    const [first, second] = this.#steps
    for (const name of first ? STREAMS : []) {
      if (first && !second) first[name].log?.moveTo(join(this.home, IN_ATTEMPT.steps, first.entry.id, IN_ATTEMPT[name]))
      rmSync(join(this.home, IN_ATTEMPT[name]), { force: true })
    }
    const logs = first ? join(this.home, IN_ATTEMPT.steps, id) : this.home
    const place = { id, logs, subagents: join(this.home, IN_ATTEMPT.subagents), traces: this.#attempt.plan.traces }
    const step = new StepRecord(scope, command, place, () => this.#addUp())
    this.#steps.push(step)
    this.#statements.push(step)
    return step
  }

  /** The case's own logs are those of its last step. */
  #showLogsOf(step: StepRecord): void {
    for (const name of STREAMS) {
      const { log } = step[name]
      if (log?.size) linkOrCopy(log.path, join(this.home, IN_ATTEMPT[name]))
    }
  }

  #addUp(): void {
    const reported = totalReported(this.#statements, this.#attempt.draft.llm_calls)
    if (reported) this.#attempt.set({ reported })
  }
}
