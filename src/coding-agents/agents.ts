import { UserError } from '../errors/user-error.js'
import type { CodingAgent, Invocation } from './agent.js'
import { claudeCodeAgent } from './claude-code.js'
import { codexAgent } from './codex.js'

/** Every coding agent that is known. */
export const CODING_AGENTS: readonly CodingAgent[] = [claudeCodeAgent, codexAgent]

/**
 * The URL that a proxy must forward to for this program; undefined if a proxy would break it, so that it runs without.
 * If the run `isSealed`, nothing is forwarded, and a program that would get around the proxy is refused.
 */
export function upstreamFor(agent: CodingAgent, invocation: Invocation, isSealed: boolean): string | undefined {
  const destination = agent.destination(invocation)
  if ('fixedBy' in destination) {
    if (!isSealed) return undefined
    throw new UserError(
      `Replay does not start ${agent.name}: ${destination.fixedBy}, so its model calls would reach the provider. ` +
        `Run this case live, or record it with the provider's address in ${agent.variable}.`,
    )
  }
  const { url, needs } = destination
  const { env } = invocation
  // Our proxy connects directly, which a network that demands its own proxy does not allow.
  const isLocal = /^https?:\/\/(?:localhost|127(?:\.\d+){3}|\[::1\])(?:[:/]|$)/.test(url)
  const isFenced = !isLocal && Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name])
  return isSealed || !(needs || isFenced) ? url : undefined
}
