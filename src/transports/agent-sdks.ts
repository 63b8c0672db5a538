// An agent's SDK starts a program that cannot load our hooks. That program is led to a port of this process, and its
// requests go on from here as if the code that started it had made them.
import { AsyncLocalStorage } from 'node:async_hooks'
import type { Invocation } from '../coding-agents/agent.js'
import { CODING_AGENTS, upstreamFor } from '../coding-agents/agents.js'
import { forward } from './forward.js'
import { directToLoopback, listenNow, refuse } from './loopback.js'

/** The way by which one process's model calls come into sight. */
export interface Detour {
  /** The variables to add to its environment. */
  env: Invocation['env']
  close(): void
}

/** Opens a detour, if this is a coding agent that its SDK is starting, and it can take one. */
export function detourFor(invocation: Invocation, isSealed: boolean): Detour | undefined {
  const agent = CODING_AGENTS.find((one) => one.isStartedBySdk?.(invocation))
  const upstream = agent && URL.parse(upstreamFor(agent, invocation, isSealed) ?? '')
  if (!agent || !upstream) return undefined
  const asStarter = AsyncLocalStorage.snapshot()
  const { port, close } = listenNow(async (request, response) => {
    if (!request.url?.startsWith('/')) return refuse(response, 400, `This proxy forwards only to ${upstream.origin}.`)
    // The program may accept an encoding that cannot be read here.
    request.headers['accept-encoding'] = 'identity'
    forward(request, response, new URL(upstream.origin + request.url), undefined, undefined, asStarter)
  })
  const local = Object.assign(new URL(upstream), { protocol: 'http:', host: `127.0.0.1:${port}` })
  return { env: { [agent.variable]: local.href.replace(/\/$/, ''), ...directToLoopback(invocation.env) }, close }
}
