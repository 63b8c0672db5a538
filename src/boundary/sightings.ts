// Decides whether something that could not be recorded is a gap, and says how to close it.
import { unescape as decodeUrlText } from 'node:querystring'
import type { Attempt } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import { declaredHost, type SightRules } from '../plan/sight.js'
import type { Gap } from '../record/schema.js'
import { oneLine } from '../text/format.js'
import { asFields } from '../wire/fields.js'
import { hasUnseenProgram } from './notes.js'
import type { Sighting } from './site.js'
import { whyNotUnseen } from './tool-reach.js'

/** The paths of databases, search indexes, MCP servers and telemetry, which are sent the user's words too. */
const NOT_AN_AGENT =
  /(?:^|[/_])(?:m?search|quer(?:y|ies)|points|collections|indexe?s|vectors?|documents|graphql|rest|sql|db|bulk|mcp|sse|health\w*|traces|metrics|logs)(?:[/_.]|$)/i

/** A path of that kind which an agent's own server often has too. */
const PLAIN_QUERY = /^(?:\/api)?(?:\/v\d)?\/(?:query|search)\/?$/
/** MCP and the Agent2Agent protocol are both JSON-RPC. These methods give work to an agent. */
const AGENT_METHOD = /"method":\s*"(?:message\/(?:send|stream)|tasks\/send\w*|Send(?:Streaming)?Message)"/

/** Whether a tool's handler is at work: one that we hook, or one that the last reply asked a hand-written loop for. */
export function isToolWork({ handler, attempt: { draft } }: Scope): boolean {
  const last = draft.tool_calls.at(-1)
  const isAsked = last?.result_seen_by === null && last.llm_call === draft.llm_calls.length - 1
  if (handler !== null) return true
  if (!isAsked || last.answered_by === 'provider' || draft.handler_runs.length > 0) return false
  // A request that forces one tool is how a router gets its answer as JSON. What follows is the agent's next step.
  const choice = asFields(draft.llm_calls.at(-1)?.settings?.tool_choice)
  return !(choice.name ?? choice.function)
}

/** Whether the agent itself is at work. What its tools, or the test around it, start or call is their own business. */
function isAgentsOwnWork(scope: Scope): boolean {
  return scope.turn !== null && !isToolWork(scope)
}

/** Whether a request's text holds something that the attempt's agent was given. */
export function carriesInput({ draft }: Attempt, text: string): boolean {
  const texts = (value: unknown): string[] =>
    typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(texts)
  const longest = texts(draft.turns.at(-1)?.input ?? draft.input).sort((a, b) => b.length - a.length)[0]
  if (!longest) return false
  if (text.includes(longest) || text.includes(JSON.stringify(longest).slice(1, -1))) return true
  // Clients differ in which characters of a URL they escape.
  return decodeUrlText(text.replaceAll('+', ' ')).includes(longest)
}

function isAgentsServer(scope: Scope, rules: SightRules, sent: Extract<Sighting, { kind: 'request' }>): boolean {
  const url = new URL(sent.url)
  if (declaredHost(rules, url) === 'agent') return true
  if (!isAgentsOwnWork(scope) || (sent.body.includes('"jsonrpc"') && !AGENT_METHOD.test(sent.body))) return false
  // A command that is left running with `proxy` or `otlp` shows its calls that way.
  if (scope.attempt.part(WatchedCommands).running > 0) return false
  const hasInput = carriesInput(scope.attempt, url.search + sent.body)
  if (NOT_AN_AGENT.test(url.pathname)) return hasInput && PLAIN_QUERY.test(url.pathname) && hasUnseenProgram(rules)
  return hasInput || (sent.method !== 'GET' && hasUnseenProgram(rules))
}

/** Counts an attempt's running commands whose model calls are recorded. */
export class WatchedCommands {
  running = 0
}

function gapOf(scope: Scope, sighting: Sighting): Gap | undefined {
  const rules = scope.attempt.plan.sight
  if (sighting.kind === 'use') return undefined
  if (sighting.kind === 'program') {
    const { name } = sighting
    // A command may yet show its calls in a trace, so it is judged when it ends.
    if (scope.command) return void scope.command.programs.push(name)
    if (!isAgentsOwnWork(scope) && rules.programs[name] !== 'model') return undefined
    const detail =
      `The agent ran ${oneLine(name)}, and we cannot see the model calls of that program. Run it with ` +
      `run.exec(..., { proxy: true }), or, if it makes none, set evals({ programs: { ${JSON.stringify(name)}: 'no-model' } }).`
    return { kind: 'other_process', detail }
  }
  const { host, pathname } = new URL(sighting.url)
  const place = oneLine(host + pathname)
  const unless = `set evals({ hosts: { '${host}': 'no-model' } })`
  if (sighting.kind === 'request') {
    const detail = `The agent sent work to ${place}, and we cannot see the model calls of that server. Start it with service(), or, if it makes none, ${unless}.`
    return isAgentsServer(scope, rules, sighting) ? { kind: 'other_process', detail } : undefined
  }
  if (sighting.kind === 'protocol') {
    const detail = `The agent reached ${place} ${sighting.way}, which is not recorded. Hand each call over with recordModelCall() and ${unless}.`
    return { kind: 'unknown_protocol', detail }
  }
  const detail =
    sighting.why === 'blocked'
      ? `A process that was started with spawnSync, execSync or execFileSync called ${place} while the test could not listen. Start it with spawn, exec or execFile.`
      : `A call to ${place} may have been made for this case or for another, through something that they share. Give each case its own, or run the cases one at a time.`
  const kind = sighting.why === 'blocked' ? 'other_process' : 'unattributed_call'
  return { kind: sighting.isStep ? kind : 'unseen_cost', detail }
}

/**
 * Notes a sighting in a case's record, if it is a gap there. In a sealed run, a model that was refused is an error.
 * So is unseen work in a case that controls its tools, and that error is given back.
 */
export function noteSighting(scope: Scope, sighting: Sighting): UserError | undefined {
  const { attempt, actor } = scope
  const gap = actor.kind === 'agent' ? gapOf(scope, sighting) : undefined
  if (!gap) return undefined
  attempt.addGap(gap)
  // A call that several cases share may not be this one's to answer for.
  const wasRefused = sighting.kind === 'protocol' || (sighting.kind === 'unrecorded' && sighting.why === 'blocked')
  if (wasRefused && attempt.plan.sight.sealed) attempt.addFault(new UserError(`Replay refused a call. ${gap.detail}`))
  // A shared call's own request is checked as it is made.
  const why =
    gap.kind === 'other_process' || gap.kind === 'unknown_protocol' ? whyNotUnseen(scope, gap.detail) : undefined
  const error = why === undefined ? undefined : new UserError(why)
  if (error) attempt.addFault(error)
  return error
}
