// The site of a process or thread that is no worker. It asks the worker that its token names about each model call.
import { AsyncLocalStorage } from 'node:async_hooks'
import { appendFileSync } from 'node:fs'
import type { SightRules } from '../plan/sight.js'
import type { WireRequest } from '../wire/protocol.js'
import { recognise } from '../wire/protocols.js'
import { Link } from './link-client.js'
import { linkAddress } from './notes.js'
import { RemoteWork } from './remote-work.js'
import { type Admission, type Caller, refusal, type Sighting, type Site, unrecorded } from './site.js'
import { reachOnServers, reachWithoutScope, toolServers } from './tool-reach.js'

/** What a process is told as it is started. */
export interface Introduction {
  rules: SightRules
  token?: string
  /** If the worker is blocked until the process ends: the file in which to leave sightings for it. */
  notes?: string
  /** It is an MCP server, whose tool calls the client records. */
  servesTools?: boolean
}

const NOT_REPLAYED = 'Replay refused this model call, since it could not be tied to a running test and answered there.'

/** The site of a process that was given this introduction. */
export function remoteSite({ rules, token: own, notes, servesTools }: Introduction): Site {
  const served = new AsyncLocalStorage<string | undefined>()
  const inFlight = new Set<string>()
  const links = new Map<string, Link>()

  function linkOf(token: string): Link {
    const address = linkAddress(rules, token)
    if (!links.has(address)) links.set(address, new Link(address))
    return links.get(address) as Link
  }

  // Code that lost its context works for one of the requests being served, or else for whoever started the process.
  const currentTokens = (): string[] => [served.getStore() ?? (inFlight.size > 0 ? [...inFlight] : (own ?? []))].flat()
  const work = new RemoteWork({
    rules,
    tokens: currentTokens,
    linkOf: (token) => (notes !== undefined && token === own ? undefined : linkOf(token)),
    within: (token, fn) => served.run(token, fn),
  })

  function caller(): Caller {
    const [tokens, reach] = [currentTokens(), reachWithoutScope()]
    const token = tokens.length === 1 ? tokens[0] : undefined
    const isBlocked = notes !== undefined && token === own
    const notice = (sighting: Sighting): void => {
      if (isBlocked) appendFileSync(notes, `${JSON.stringify(sighting)}\n`)
      else for (const one of tokens) linkOf(one).send({ token: one, notice: sighting })
    }
    async function admit(request: WireRequest): Promise<Admission> {
      if (toolServers.size > 0 && work.controlsTools()) reach.push(...(await reachOnServers(request)))
      const admission =
        token === undefined || isBlocked ? null : await linkOf(token).admit(token, request, servesTools ? [] : reach)
      if (admission !== null) return admission
      const known = recognise(request)
      if (!known) return undefined
      const url = request.url.origin + request.url.pathname
      notice({ kind: 'unrecorded', url, why: isBlocked ? 'blocked' : 'shared', isStep: !known.protocol.auxiliary })
      return rules.sealed || work.controlsTools() ? refusal(NOT_REPLAYED) : unrecorded()
    }
    return { admit, notice, token: () => token, controlsTools: () => work.controlsTools() }
  }

  return {
    rules,
    notes,
    servesTools,
    caller,
    work: servesTools ? undefined : work,
    serve(token) {
      if (token !== undefined) inFlight.add(token)
      return { run: (fn) => served.run(token, fn), end: () => void inFlight.delete(token ?? '') }
    },
  }
}
