// Writes one command into the record while it runs.

import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Attempt } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { clearRealTimeout, isoNow, now, realTimeout } from '../host/node/clock.js'
import { sha256 } from '../json/hash.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { Evidence, Reported, RunRecord, Step } from '../record/schema.js'
import { isSafeName } from '../store/folders.js'
import { IN_ATTEMPT } from '../store/layout.js'
import { keepsTotals } from '../traces/claude-code/result.js'
import { subagentOf } from '../traces/claude-code/transcript.js'
import { keepsStreamTools, reportedOf } from './agents.js'
import { LiveTrace } from './live-trace.js'
import { LogFile } from './log.js'
import { Mirror } from './mirror.js'
import type { Command } from './options.js'
import { CommandOutput } from './output.js'
import type { Statement } from './reported.js'

/** How Claude Code and Codex are told to go on with a session. Other programs use the short flags for other things. */
const RESUME = /^(?:--resume(?:=.*)?|--continue|resume)$/

/** A step's name, and where its files go. */
export interface StepPlace {
  id: string
  logs: string
  subagents: string
  traces: RunPlan['traces']
}

/** Notes that the record can now give these kinds of evidence. */
export function addEvidence(attempt: Attempt, kinds: readonly Evidence[]): void {
  const { evidence } = attempt.draft
  for (const kind of kinds) if (!evidence.includes(kind)) attempt.add('evidence', kind)
}

/** A step's entry, and the calls that its output and its spans show. */
export class StepRecord implements Statement {
  readonly stdout: CommandOutput
  readonly stderr: CommandOutput
  readonly printed: LiveTrace
  readonly spans = new LiveTrace('otlp')
  /** The indexes of the model calls that came through the proxy. */
  wire: readonly number[] = []
  calls: readonly number[] = []
  reported: Reported | null = null
  /** What its stdout amounts to, or else its spans. */
  trace: RunRecord | undefined
  readonly resumes: boolean
  readonly #attempt: Attempt
  readonly #place: StepPlace
  readonly #at: number
  readonly #keepsStreamTools: boolean
  readonly #sources: { live: LiveTrace; mirror: Mirror; record?: RunRecord }[]
  readonly #onReported: () => void
  readonly #journalled = { stdout: 0, stderr: 0 }
  #timer: NodeJS.Timeout | undefined
  #restUntil = 0

  constructor(scope: Scope, given: Command, place: StepPlace, onReported: () => void) {
    const { command, args, options } = given
    const { attempt } = scope
    const { id, logs, traces } = place
    const logOf = (name: 'stdout' | 'stderr'): LogFile | undefined =>
      traces[name] ? new LogFile(attempt, join(logs, IN_ATTEMPT[name])) : undefined
    const started_at_ms = attempt.now()
    const step = { id, started_at_ms, epoch: Date.parse(isoNow()) }
    this.#attempt = attempt
    this.#place = place
    this.#keepsStreamTools = keepsStreamTools(given)
    this.resumes = args.some((arg) => RESUME.test(arg) || (command.endsWith('claude') && /^-[cr]$/.test(arg)))
    this.#onReported = onReported
    this.printed = new LiveTrace(options.format, (event, line) => this.#keepSubagentLine(event, line))
    this.stdout = new CommandOutput(logOf('stdout'), (clean) => this.printed.write(clean))
    this.stderr = new CommandOutput(logOf('stderr'))
    this.#sources = [this.printed, this.spans].map((live) => ({ live, mirror: new Mirror(scope, step) }))
    this.#at = attempt.add('steps', {
      id,
      command,
      args,
      exit_code: null,
      signal: null,
      timed_out: false,
      started_at_ms,
      duration_ms: null,
      stdout: traces.stdout ? '' : null,
      stderr: traces.stderr ? '' : null,
      stdout_bytes: 0,
      stderr_bytes: 0,
      reported: null,
      permission_denials: [],
    })
  }

  get session(): string | null {
    const isPerProcess = this.trace?.source === 'claude-code' && !keepsTotals(this.trace.agent_version)
    return isPerProcess || this.printed.format === 'otlp' ? null : this.printed.conversationId
  }

  get entry(): Step {
    return this.#attempt.draft.steps[this.#at] as Step
  }

  update(fields: Partial<Step>): void {
    const changed = Object.entries(fields).filter(([key, value]) => !isDeepStrictEqual(this.entry[key as 'id'], value))
    if (changed.length > 0) this.#attempt.update('steps', this.#at, Object.fromEntries(changed))
  }

  /** Records what has arrived: at once, unless that would take over a tenth of the worker's time. */
  arrived(): void {
    if (this.#timer) return
    const record = (): void => {
      const began = now()
      this.#timer = undefined
      this.#readTraces(false)
      // Each update repeats the text so far, so past a first megabyte one is due only when the text has grown by a share.
      for (const name of ['stdout', 'stderr'] as const)
        if (this.#journalled[name] < 2 ** 20 + 4 * this[name].keptBytes) this.#readOutput(name)
      this.#restUntil = now() + 10 * (now() - began)
    }
    if (now() >= this.#restUntil) record()
    else this.#timer = realTimeout(record, this.#restUntil - now())
  }

  /** Brings the record up to date. `whole` says that nothing more will come. */
  flush(whole: boolean): void {
    clearRealTimeout(this.#timer)
    this.#timer = undefined
    if (whole) {
      this.stdout.end()
      this.stderr.end()
      this.printed.endLine()
    }
    this.#readTraces(whole)
    this.#readOutput('stdout')
    this.#readOutput('stderr')
  }

  #readOutput(name: 'stdout' | 'stderr'): void {
    const output = this[name]
    if (output.bytes === this.entry[`${name}_bytes`]) return
    this.#journalled[name] += output.keptBytes + 100
    this.update({ [name]: this.#place.traces[name] ? output.text() : null, [`${name}_bytes`]: output.bytes })
  }

  #readTraces(whole: boolean): void {
    if (!whole && !this.#sources.some(({ live }) => live.changed)) return
    const attempt = this.#attempt
    const { draft } = attempt
    const calls = new Set(this.wire)
    const tools = new Set(
      draft.tool_calls.flatMap((call, at) => (calls.has(call.llm_call ?? -1) && !call.withdrawn ? at : [])),
    )
    const entries = <Entry>(list: Entry[], indexes: Set<number>): Map<number, Entry> =>
      new Map([...indexes].map((at) => [at, list[at] as Entry]))
    for (const source of this.#sources) {
      if (source.live.changed) source.record = source.live.record()
      const { record, mirror } = source
      if (!record) continue
      const replacesTools = this.#keepsStreamTools && source.live === this.printed
      if (replacesTools) {
        for (const at of tools) attempt.update('tool_calls', at, { withdrawn: true })
        tools.clear()
      }
      const known = {
        llm_calls: entries(draft.llm_calls, replacesTools ? new Set() : calls),
        tool_calls: entries(draft.tool_calls, tools),
      }
      mirror.sync(record, known, whole)
      for (const at of mirror.own('llm_calls')) calls.add(at)
      for (const at of mirror.own('tool_calls')) tools.add(at)
      addEvidence(attempt, record.evidence)
      // A warning about a trace that is still coming may not hold for the whole.
      if (whole) for (const warning of record.warnings) attempt.warn(warning)
      // The proxy sees the calls that a trace leaves out.
      if (whole && (replacesTools || this.wire.length === 0)) for (const gap of record.gaps) attempt.addGap(gap)
    }
    this.calls = [...calls]
    const before = this.trace
    this.trace = this.#sources.find(({ record }) => record)?.record
    if (this.trace) this.#readFacts(this.trace, before)
  }

  #readFacts(trace: RunRecord, before: RunRecord | undefined): void {
    const { draft } = this.#attempt
    const { agent, agent_version, final_message, output, permission_denials } = trace
    if (agent !== null && (agent !== before?.agent || agent_version !== before.agent_version))
      this.#attempt.set({ agent, agent_version })
    if (final_message !== before?.final_message || !isDeepStrictEqual(output, before.output))
      this.#attempt.set({ final_message, output })
    if (draft.input === null && trace.input !== null) this.#attempt.set({ input: trace.input })
    const reported = reportedOf(trace)
    this.update({ permission_denials, reported: this.#place.traces.metrics ? reported : null })
    if (isDeepStrictEqual(reported, this.reported)) return
    this.reported = reported
    this.#onReported()
  }

  #keepSubagentLine(event: unknown, line: string): void {
    const thread = this.printed.format === 'claude-code' && this.#place.traces.stdout ? subagentOf(event) : null
    if (thread === null) return
    const name = isSafeName(thread) ? thread : sha256(thread).slice(0, 16)
    const log = new LogFile(this.#attempt, join(this.#place.subagents, `${name}.jsonl`))
    log.append(`${line}\n`)
    log.close()
  }
}
