// One service, from its start to the end of its file.
import type { IncomingMessage } from 'node:http'
import { basename, join, resolve } from 'node:path'
import type { Attempt } from '../../attempt/attempt.js'
import type { EvalFile } from '../../attempt/eval-file.js'
import { type Context, currentContext, rootScope, runningAttempts, type Scope } from '../../attempt/scope.js'
import { drainLink } from '../../boundary/link-server.js'
import { forgetServer, isInSight } from '../../boundary/notes.js'
import { isToolWork } from '../../boundary/sightings.js'
import { currentSite } from '../../boundary/site.js'
import { whyNotUnseen } from '../../boundary/tool-reach.js'
import { UserError } from '../../errors/user-error.js'
import { sleep } from '../../host/node/clock.js'
import { isObject } from '../../json/raw.js'
import { declaredHost } from '../../plan/sight.js'
import { messageOf } from '../../record/storable.js'
import { IN_RUN, serviceLog } from '../../store/layout.js'
import { oneLine } from '../../text/format.js'
import { directToLoopback } from '../../transports/loopback.js'
import { proxiedUnlessNode } from '../../transports/proxied.js'
import { TOKEN_HEADER } from '../../transports/route.js'
import { environmentFor } from '../environment.js'
import { RecordingProxy } from '../proxy.js'
import { receiveSpans } from '../receiver.js'
import { scriptsOf } from '../scripts.js'
import { openFront, type Passage } from './front.js'
import type { ServiceSpec } from './options.js'
import { portFor, ServerProcess } from './server.js'
import { ServiceSpans } from './spans.js'
import { TurnTaking } from './turn-taking.js'
import { type Visit, Visits } from './visits.js'

const SPANS_MS = 10_000
/** A server's connections break a little before we hear that it has exited. */
const EXIT_MS = 2000

/** A service that its cases can reach. If it could not start, each case that tries is told why. */
export class RunningService {
  url = ''
  readonly #spec: ServiceSpec
  readonly #file: EvalFile
  readonly #title: string
  readonly #visits = new Visits()
  readonly #turns = new TurnTaking(() => [...this.#visits.open].some(({ scope }) => scope))
  readonly #spans = new ServiceSpans(this.#visits)
  readonly #closers: (() => unknown)[] = []
  #sources: Record<string, string> = {}
  #server: ServerProcess | undefined
  #address: URL | Error = new Error('The service has not started.')
  /** How its model calls reach us, besides its spans. */
  #seenBy: 'link' | 'proxy' | undefined
  #hasUsedProxy = false

  constructor(spec: ServiceSpec, file: EvalFile) {
    this.#spec = spec
    this.#file = file
    this.#title = `The service "${oneLine(spec.name, 200)}"`
  }

  async start(): Promise<void> {
    const front = await openFront((request) => this.#admit(request))
    this.#closers.push(front.close)
    this.url = `http://127.0.0.1:${front.port}${this.#spec.url?.pathname.replace(/\/$/, '') ?? ''}`
    try {
      const env = await this.#listenForSpans()
      this.#address = this.#spec.url ?? (await this.#launch(env))
      void this.#server?.ended.then((error) => this.#lose(error))
    } catch (error) {
      this.#address = error instanceof UserError ? error : new UserError(`${this.#title}: ${messageOf(error)}`)
    }
  }

  async stop(): Promise<void> {
    this.#file.queues.delete(this.#turns.enter)
    await this.#server?.stop()
    for (const close of this.#closers.splice(0)) close()
  }

  get #otlp(): { port?: number; host?: string; timeout?: number } {
    return isObject(this.#spec.options.otlp) ? this.#spec.options.otlp : {}
  }

  async #listenForSpans(): Promise<Record<string, string>> {
    if (!this.#spec.options.otlp) return {}
    const onExport = (problem?: string): void => {
      if (problem) for (const attempt of this.#visits.attempts) attempt.warn(problem)
    }
    const receiver = await receiveSpans(this.#spans, onExport, this.#otlp)
    this.#closers.push(receiver.close)
    return receiver.env
  }

  async #launch(spansEnv: Record<string, string>): Promise<URL> {
    const { plan, path, queues } = this.#file
    const { options } = this.#spec
    const cwd = resolve(plan.root, options.cwd ?? '')
    const port = await portFor(this.#spec)
    const given = Object.entries(options.env ?? {}).map(([name, value]) => [
      name,
      value?.replaceAll('{port}', `${port}`),
    ])
    // Python holds back what it prints to a pipe, and the end of a log is what explains a death.
    const own = environmentFor({ PORT: `${port}`, PYTHONUNBUFFERED: '1', ...Object.fromEntries(given) }, cwd, undefined)
    const proxy = new RecordingProxy((headers, body) => this.#ownerOf(headers.traceparent, body))
    this.#closers.push(
      () => proxy.close(),
      () => forgetServer(plan.sight, port),
    )
    const upstreams = options.proxy ?? true
    if (upstreams) await proxy.open(upstreams, own, cwd)
    const direct = { ...own, ...(isObject(upstreams) && upstreams) }
    const env = {
      ...own,
      ...spansEnv,
      ...directToLoopback(own),
      ...(upstreams && proxiedUnlessNode(proxy.env, direct)),
    }
    this.#sources = scriptsOf(this.#spec, cwd, undefined)
    const logPath = join(plan.runDir, IN_RUN.services, serviceLog(basename(path), port))
    this.#server = new ServerProcess(this.#spec, { port, cwd, env, logPath, traces: plan.traces })
    const address = await this.#server.ready()
    // The prompts that it read as it started count for every case.
    await drainLink()
    this.#seenBy = isInSight(plan.sight, address) ? 'link' : upstreams ? 'proxy' : undefined
    if (this.#seenBy === 'proxy' && !this.#callsNoModel) queues.add(this.#turns.enter)
    return address
  }

  get #callsNoModel(): boolean {
    const { url, command } = this.#spec
    const { sight } = this.#file.plan
    return (url ? declaredHost(sight, url) : sight.programs[basename(command)]) === 'no-model'
  }

  #lose(error: Error): void {
    this.#address = error
    this.#file.queues.delete(this.#turns.enter)
    for (const attempt of this.#visits.attempts) attempt.addFault(error)
  }

  #ownerOf(traceparent: unknown, body: Buffer): Context {
    const { context, isTraced } = this.#visits.ownerOf(traceparent, body)
    const owners = [context ?? []].flat()
    // What it calls as it starts says nothing of how it handles a request.
    if (owners.length === 0) return context
    this.#hasUsedProxy = true
    this.#turns.note(isTraced)
    for (const { attempt } of owners) {
      this.#closeGap(attempt, this.#unseen)
      if (!isTraced && this.#turns.hasHeldBack)
        attempt.warn(
          `${this.#title} does not pass the traceparent header on to its model calls, so its cases take turns.`,
        )
    }
    return context
  }

  /** The gap of a case whose request may have led to model calls that did not reach us. */
  get #unseen(): string {
    const { url, options } = this.#spec
    if (this.#seenBy === 'proxy')
      return `${this.#title} has sent no model call through our proxy, so it may reach a model another way. It must take its provider's base URL from the environment.`
    if (options.otlp)
      return `${this.#title} sent no spans that show its model calls for a request of this case. It must continue the request's traceparent, and export its spans over OTLP/HTTP.`
    return `${this.#title} makes its model calls where we cannot see them. ${url ? 'Have it send its spans, with otlp: { port }' : 'Set its option proxy or otlp'}.`
  }

  #closeGap(attempt: Attempt, detail: string): void {
    const gaps = attempt.draft.gaps.filter((gap) => gap.detail !== detail)
    if (gaps.length < attempt.draft.gaps.length) attempt.set({ gaps })
  }

  #admit(request: IncomingMessage): Passage {
    const context = currentContext()
    const given = Array.isArray(context) || context?.attempt.closed ? undefined : context
    const scope = given && { ...given, command: { calls: [], programs: [] } }
    const senders = scope ? [scope] : [...runningAttempts].map((attempt) => rootScope(attempt))
    // A plain read by the test, and what a tool asks of the service, are not the agent's own work.
    const isWork = (one: Scope): boolean =>
      one.actor.kind === 'agent' && !isToolWork(one) && (one.turn !== null || request.method !== 'GET')
    const unseen = this.#seenBy === 'link' || this.#callsNoModel ? [] : senders.filter(isWork)
    const refusal = this.#address instanceof Error ? this.#address : this.#refusalOf(unseen)
    if (refusal) {
      for (const { attempt } of senders) attempt.addFault(refusal)
      throw refusal
    }

    const visit = this.#visits.add(scope, request.headers.traceparent)
    const { sources } = scope?.attempt.draft ?? {}
    if (Object.keys(this.#sources).some((name) => sources && !(name in sources)))
      scope?.attempt.set({ sources: { ...sources, ...this.#sources } })
    const token = this.#seenBy === 'link' ? currentSite()?.caller().token() : undefined
    const { url } = this.#spec
    return {
      to: this.#address as URL,
      headers: {
        traceparent: visit.traceparent,
        host: url?.host ?? request.headers.host ?? '',
        ...(token && { [TOKEN_HEADER]: token }),
      },
      outlivesClient: this.#seenBy === 'proxy',
      beforeEnd: this.#watch(visit, unseen),
      done: () => this.#visits.open.delete(visit),
      failed: (cause) => this.#explain(cause),
    }
  }

  /** Why a request whose model calls we cannot stop must not go. */
  #refusalOf(unseen: Scope[]): Error | undefined {
    if (unseen.length > 0 && this.#spec.url && this.#file.plan.sight.sealed)
      return new UserError(`${this.#title} is deployed, so its model calls cannot be replayed. Run this case live.`)
    // Behind the proxy, a request that offers a controlled tool is refused as it is made.
    const [why] = this.#seenBy
      ? []
      : unseen.flatMap((scope) => whyNotUnseen(scope, `${this.#title} is such an agent.`) ?? [])
    return why === undefined ? undefined : new UserError(why)
  }

  /** Notes a gap until the request's model calls are seen. It gives the wait for its spans, if those are expected. */
  #watch(visit: Visit, unseen: Scope[]): Passage['beforeEnd'] {
    const detail = this.#unseen
    const { scope } = visit
    const note = (): void => {
      if (!this.#hasUsedProxy) for (const { attempt } of unseen) attempt.addGap({ kind: 'other_process', detail })
    }
    const hadGap = scope?.attempt.draft.gaps.some((gap) => gap.detail === detail)
    note()
    if (!this.#spec.options.otlp || !scope || !unseen.includes(scope)) return undefined
    const arrival = this.#spans.expect(scope, visit)
    return async () => {
      const isWhole = await arrival(this.#otlp.timeout ?? SPANS_MS)
      if (!isWhole || !this.#spans.showsModelCalls) note()
      else if (!hadGap) this.#closeGap(scope.attempt, detail)
    }
  }

  async #explain(cause: Error): Promise<Error> {
    const over = new AbortController()
    const death = this.#server && (await Promise.race([this.#server.ended, sleep(EXIT_MS, over.signal)]))
    over.abort()
    const error = death || new UserError(`${this.#title} gave no whole answer: ${messageOf(cause) || cause.name}`)
    if (!this.#server) for (const { attempt } of [currentContext() ?? []].flat()) attempt.addFault(error)
    return error
  }
}
