// Which case each request to a service came from, and so whose model call the service is making.
import { randomBytes } from 'node:crypto'
import type { Attempt } from '../../attempt/attempt.js'
import type { Context, Scope } from '../../attempt/scope.js'
import { carriesInput } from '../../boundary/sightings.js'

/** Version, trace id, parent id and flags, as in https://www.w3.org/TR/trace-context/#traceparent-header. */
const TRACEPARENT = /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-([\da-f]{16})-[\da-f]{2}/

/** One request to a service. */
export interface Visit {
  /** Undefined if no one running case sent it. */
  scope: Scope | undefined
  traceparent: string
  traceId: string
  spanId: string
}

/** The requests of a service's running cases. */
export class Visits {
  /** Those that the service has not yet answered, also if their case is over. */
  readonly open = new Set<Visit>()
  /** The latest request of each running case. */
  readonly #latest = new Map<Attempt, Scope>()
  readonly #byTrace = new Map<string, Visit[]>()
  #previous: Scope | undefined

  /** The running cases that have used the service. */
  get attempts(): Attempt[] {
    return [...this.#latest.keys()]
  }

  /** Notes a request. It keeps a `traceparent` that the request has, so that the user's own trace stays whole. */
  add(scope: Scope | undefined, given: unknown): Visit {
    const fresh = `00-${randomBytes(16).toString('hex')}-${randomBytes(8).toString('hex')}-01`
    const traceparent = typeof given === 'string' && TRACEPARENT.test(given) ? given : fresh
    const [, traceId = '', spanId = ''] = TRACEPARENT.exec(traceparent) ?? []
    const visit: Visit = { scope, traceparent, traceId, spanId }
    this.open.add(visit)
    this.#byTrace.set(traceId, [...(this.#byTrace.get(traceId) ?? []), visit])
    if (!scope) return visit
    this.#latest.set(scope.attempt, scope)
    scope.attempt.cleanups.push(async () => {
      if (this.#latest.delete(scope.attempt)) this.#previous = scope
      // The id stays known, so that a late call with it is not taken for the next case's.
      const others = this.#byTrace.get(traceId)?.filter((one) => one !== visit)
      this.#byTrace.set(traceId, others ?? [])
    })
    return visit
  }

  /** The requests that a trace stands for; undefined if it is none of theirs. */
  inTrace(traceId: string | undefined): Visit[] | undefined {
    return this.#byTrace.get(traceId ?? '')
  }

  /** Whose a model call is, and whether its `traceparent` said so. */
  ownerOf(traceparent: unknown, body: Buffer): { context: Context; isTraced: boolean } {
    const traced = this.inTrace(TRACEPARENT.exec(String(traceparent))?.[1])
    const scopes = traced?.map(({ scope }) => scope) ?? [
      ...[...this.open].map(({ scope }) => scope),
      ...this.#latest.values(),
    ]
    const isTraced = traced !== undefined
    if (scopes.includes(undefined) || (!traced && scopes.length === 0)) return { context: undefined, isTraced }
    const owners = [...new Map((scopes as Scope[]).map((scope) => [scope.attempt, scope])).values()]
    const [only] = owners
    if (!only || owners.length > 1) return { context: owners, isTraced }
    // The service may still be at work, in the background, for the case before.
    const [before, text] = [traced ? undefined : this.#previous, body.toString()]
    const isLeftOver = before && carriesInput(before.attempt, text) && !carriesInput(only.attempt, text)
    return { context: isLeftOver ? owners : only, isTraced }
  }
}
