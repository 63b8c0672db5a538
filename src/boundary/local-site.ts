// A worker's site. It finds the case that a crossing belongs to, and never guesses.
import { randomBytes } from 'node:crypto'
import { isOwnService } from '../answers/recording.js'
import type { Attempt } from '../attempt/attempt.js'
import { type Context, currentContext, inScope, rootScope, runningAttempts, type Scope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import type { RunPlan } from '../plan/run-plan.js'
import type { WireRequest } from '../wire/protocol.js'
import { recognise } from '../wire/protocols.js'
import { writeBriefing } from './briefings.js'
import { Exchange, noteOwnService } from './exchange.js'
import { type LinkHost, openLink } from './link-server.js'
import { isInSight, linkAddress } from './notes.js'
import { carriesInput, isToolWork, noteSighting } from './sightings.js'
import { type Admission, type Caller, refusal, type Sighting, type Site, unrecorded } from './site.js'
import { controlsFor } from './tool-controls.js'
import { type OfferCheck, offerCheckFor } from './tool-reach.js'

/** Ports of our own proxies. A call to one is recorded there, and not on its way. */
export const proxyPorts = new Set<string>()

const WORKER = randomBytes(4).toString('hex')
/** For each token, the scopes that gave work to its holder. A request has one; a process can gain more. */
const tokens = new Map<string, Map<Attempt, Scope>>()
let issued = 0

function addUser(token: string, scope: Scope): void {
  const users = tokens.get(token) ?? new Map<Attempt, Scope>()
  tokens.set(token, users)
  if (!users.has(scope.attempt)) {
    scope.attempt.cleanups.push(async () => {
      users.delete(scope.attempt)
      if (users.size === 0) tokens.delete(token)
    })
  }
  users.set(scope.attempt, scope)
}

/** The case that a token stands for, or the several that it may. */
function contextOf(token: string | undefined): Context {
  const users = [...(tokens.get(token ?? '')?.values() ?? [])]
  return users.length > 1 ? users.filter((scope) => !isToolWork(scope)) : users[0]
}

/** The cases that a call may belong to, where no running one is known to have made it. */
function candidatesFor(context: Context, text = ''): Scope[] {
  if (Array.isArray(context)) return context
  const running = [...runningAttempts].filter((attempt) => attempt.draft.wall_clock_ms === null)
  // Work that an ended case left behind is its own, if it shows. Otherwise it may be a loop that others share.
  const isLeftOver =
    context &&
    (context.actor.kind !== 'agent' ||
      (carriesInput(context.attempt, text) && !running.some((attempt) => carriesInput(attempt, text))))
  return isLeftOver ? [] : running.map((attempt) => rootScope(attempt))
}

/** A case that timed out must spend no more. One whose turn had ended by then only lent its context to this call. */
function throwIfStopped({ attempt, actor, turn }: Scope): void {
  const { duration_ms = null, error } = attempt.draft.turns[turn ?? -1] ?? {}
  const hasReturned = attempt.closed && duration_ms !== null && !error
  if (attempt.stopped && (!actor.outlastsDeadline || attempt.closed) && !hasReturned) throw attempt.stopped
}

/** Who is making a request in a worker. */
class LocalCaller implements Caller {
  readonly #plan: RunPlan
  readonly #context: Context
  readonly #isLinked: boolean
  #exchange: Exchange | undefined

  /** A caller that `isLinked` is in another process or thread. */
  constructor(plan: RunPlan, context: Context, isLinked = false) {
    this.#isLinked = isLinked
    this.#plan = plan
    this.#context = context
  }

  /** The scope, if it is that of one running case. */
  get #scope(): Scope | undefined {
    return Array.isArray(this.#context) || this.#context?.attempt.closed ? undefined : this.#context
  }

  async admit(request: WireRequest): Promise<Admission> {
    const scope = this.#scope
    if (proxyPorts.has(request.url.port)) return unrecorded()
    if (this.#context && !Array.isArray(this.#context)) throwIfStopped(this.#context)
    const check = offerCheckFor(this.#context, this.#isLinked || scope?.command !== undefined)
    if (!scope) return this.#admitUnowned(request, check)
    const { pathname } = request.url
    if (!scope.serving && isOwnService(scope, pathname) && isInSight(this.#plan.sight, request.url)) {
      noteOwnService(scope.attempt, pathname)
      return undefined
    }
    const exchange = Exchange.begin(scope, request)
    this.#exchange = exchange
    return exchange && ((await exchange.admit(check)) ?? exchange)
  }

  async #admitUnowned(request: WireRequest, check: OfferCheck | undefined): Promise<Admission> {
    const known = recognise(request)
    if (!known) return undefined
    const { url, body } = request
    const sighting = {
      kind: 'unrecorded',
      url: url.origin + url.pathname,
      why: 'shared',
      isStep: !known.protocol.auxiliary,
    } as const
    for (const scope of candidatesFor(this.#context, Buffer.from(body).toString())) noteSighting(scope, sighting)
    const unsafe = check && (await check(known.request))
    unsafe?.attempt?.addFault(new UserError(unsafe.reason))
    const why = unsafe?.reason ?? this.#plan.answers.refusalOutsideCase
    return why === null ? unrecorded() : refusal(why)
  }

  notice(sighting: Sighting): void {
    const scope = this.#scope
    if (scope && sighting.kind === 'use') {
      addUser(sighting.token, scope)
      brief(this.#plan, sighting.token)
    } else if (scope) {
      const refused = noteSighting(scope, sighting)
      // In this process, what was noticed has not happened yet.
      if (refused && !this.#isLinked) throw refused
    } else if (sighting.kind === 'protocol' || sighting.kind === 'unrecorded')
      for (const one of candidatesFor(this.#context)) noteSighting(one, sighting)
  }

  controlsTools(): boolean {
    return controlsFor(this.#context).length > 0
  }

  token(): string | undefined {
    const { sight } = this.#plan
    if (sight.folder === '') return undefined
    const [scope, token] = [this.#scope, `${WORKER}-${++issued}`]
    if (scope) addUser(token, this.#exchange ? { ...scope, serving: this.#exchange } : scope)
    writeBriefing(this.#plan, token, controlsFor(scope))
    openLink(linkAddress(sight, token), linkHost(this.#plan))
    return token
  }
}

/** A mock may have been added since the token was made. */
function brief(plan: RunPlan, token: string): void {
  const users = [...(tokens.get(token.split('.')[0] as string)?.values() ?? [])]
  writeBriefing(plan, token, users.length > 0 ? controlsFor(users) : [])
}

function linkHost(plan: RunPlan): LinkHost {
  return {
    contextOf,
    addUser,
    callerOf(token, reach) {
      const context = contextOf(token)
      if (!reach || !context || Array.isArray(context)) return new LocalCaller(plan, context, true)
      brief(plan, token)
      return new LocalCaller(plan, { ...context, reach: new Set(reach) }, true)
    },
  }
}

/** The site of a worker in a run. */
export function localSite(plan: RunPlan): Site {
  return {
    rules: plan.sight,
    caller: () => new LocalCaller(plan, currentContext()),
    serve(token) {
      // A server runs in the context of the case that started it, which proves nothing once there are others.
      const inherited = currentContext()
      const isOnly = !Array.isArray(inherited) && runningAttempts.size === 1 && inherited?.attempt.closed === false
      const context = token === undefined && isOnly ? inherited : contextOf(token)
      return { run: (fn) => inScope(context, fn), end() {} }
    },
  }
}
