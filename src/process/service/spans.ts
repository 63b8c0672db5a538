// The spans that a service exports, each read into the record of the case whose trace it is in.
import type { Scope } from '../../attempt/scope.js'
import { isoNow, sleep } from '../../host/node/clock.js'
import { hexId, rawSpans, withExactTimes } from '../../traces/otlp/spans.js'
import { LiveTrace } from '../live-trace.js'
import { Mirror } from '../mirror.js'
import { addEvidence } from '../step-record.js'
import type { Visit, Visits } from './visits.js'

/** One trace's share of a record. */
class VisitTrace {
  readonly live = new LiveTrace('otlp')
  /** The requests whose own span has not arrived. A server's span for a request ends after those inside it. */
  readonly due = new Map<string, AbortController>()
  readonly #scope: Scope
  readonly #mirror: Mirror

  constructor(scope: Scope, traceId: string) {
    const step = { id: traceId.slice(0, 8), started_at_ms: scope.attempt.now(), epoch: Date.parse(isoNow()) }
    this.#scope = scope
    this.#mirror = new Mirror(scope, step)
  }

  /** Brings the record up to date. It says whether the spans show a model call. */
  sync(): boolean {
    const { attempt, command } = this.#scope
    const record = this.live.record()
    if (!record) return false
    const { llm_calls, tool_calls } = attempt.draft
    const wire = command?.calls ?? []
    const known = {
      llm_calls: new Map([...llm_calls.entries()].filter(([at]) => wire.includes(at))),
      tool_calls: new Map([...tool_calls.entries()].filter(([, call]) => wire.includes(call.llm_call ?? -1))),
    }
    this.#mirror.sync(record, known, true)
    addEvidence(attempt, record.evidence)
    for (const warning of record.warnings) attempt.warn(warning)
    if (wire.length === 0) for (const gap of record.gaps) attempt.addGap(gap)
    return record.llm_calls.length > 0
  }
}

/** Sorts the exports of one service by trace id. Spans of any other trace, such as those of real users, are dropped. */
export class ServiceSpans {
  /** Whether its spans have ever shown a model call. */
  showsModelCalls = false
  readonly #visits: Visits
  readonly #traces = new Map<string, VisitTrace>()

  constructor(visits: Visits) {
    this.#visits = visits
  }

  /** Expects the spans of a request. It gives a way to wait for them, which says whether they came in time. */
  expect(scope: Scope, { traceId, spanId }: Visit): (timeout: number) => Promise<boolean> {
    const trace = this.#traces.get(traceId) ?? new VisitTrace(scope, traceId)
    const arrived = new AbortController()
    this.#traces.set(traceId, trace)
    trace.due.set(spanId, arrived)
    scope.attempt.cleanups.push(async () => void this.#traces.delete(traceId))
    return async (timeout) => {
      const resume = scope.attempt.deadline.pause()
      if (!arrived.signal.aborted) await sleep(timeout, arrived.signal)
      resume()
      return arrived.signal.aborted
    }
  }

  /** Takes one export, which was `bytes` long. */
  push(event: unknown, text: string, bytes: number): void {
    const spans = rawSpans(withExactTimes(event, text))
    const touched = new Set<VisitTrace>()
    for (const { resource, span } of spans) {
      const traceId = hexId(span.traceId ?? span.trace_id) ?? ''
      const trace = this.#traces.get(traceId)
      const cases = new Set(this.#visits.inTrace(traceId)?.map(({ scope }) => scope?.attempt))
      if (!trace || cases.size !== 1) continue
      const parentId = hexId(span.parentSpanId ?? span.parent_span_id) ?? ''
      const arrived = trace.due.get(parentId)
      // The parent of a request's own span is ours, and is in no export.
      const own = arrived ? { ...span, parentSpanId: undefined, parent_span_id: undefined } : span
      trace.live.push({ resourceSpans: [{ resource, scopeSpans: [{ spans: [own] }] }] }, '', bytes / spans.length)
      arrived?.abort()
      touched.add(trace)
    }
    for (const trace of touched) {
      if ([...trace.due.values()].every(({ signal }) => signal.aborted) && trace.sync()) this.showsModelCalls = true
    }
  }

  /** An export could not be read, and may have held spans of any running case. */
  lose(): void {
    for (const trace of this.#traces.values()) trace.live.lose()
  }
}
