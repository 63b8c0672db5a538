// Whether we can stand in for the handler of a tool that a request offers. That must be known before the model can
// ask for the tool. A hook that is loaded proves nothing, so each kind of handler has to show itself.
import { AsyncLocalStorage } from 'node:async_hooks'
import type { Attempt } from '../attempt/attempt.js'
import { type Context, currentContext, currentScope, inScope, type Scope } from '../attempt/scope.js'
import { plainName } from '../plan/tool-policies.js'
import type { LlmCall } from '../record/schema.js'
import { oneLine } from '../text/format.js'
import { hostedOffers } from '../wire/hosted-offers.js'
import type { WireRequest } from '../wire/protocol.js'
import { recognise } from '../wire/protocols.js'
import { readsLikeError } from '../wire/refusals.js'
import { type OfferedTool, offeredTools } from '../wire/tool-definitions.js'
import { remoteWork } from './site.js'
import { controlledPatterns, controlOf, controlsFor, type ToolControls } from './tool-controls.js'

/** The names given to `tool()` by modules as they loaded, or by other code outside any case. */
const wrapped = new Set<string>()
const unscopedReach = new AsyncLocalStorage<Set<string>>()

/** The names given to `tool()` by one attempt's own code, which say nothing of another's handlers. */
class WrappedInCase {
  readonly names = new Set<string>()
}

/** For each connected MCP client, the way to list its server's tools. */
export const toolServers = new Set<() => Promise<Pick<OfferedTool, 'name' | 'description'>[]>>()

/** A module that a case imports is there for the later cases too. */
function isLoadingModule(): boolean {
  const { stackTraceLimit, prepareStackTrace } = Error
  // Vitest would look each frame up in its source map.
  Object.assign(Error, { stackTraceLimit: 16, prepareStackTrace: undefined })
  const { stack = '' } = new Error()
  Object.assign(Error, { stackTraceLimit, prepareStackTrace })
  return /ModuleJob\w*\.run|Module\._compile|unInlinedModule/.test(stack)
}

/** Notes that `tool()` has wrapped a handler of this name. */
export function noteWrapped(name: string): void {
  if (wrapped.has(plainName(name))) return
  const attempt = currentScope()?.attempt
  const names = attempt && !isLoadingModule() ? attempt.part(WrappedInCase).names : wrapped
  names.add(plainName(name))
}

/** Whether any tool is kept from running where this code is. A hook need not say what it reaches if none is. */
export function controlsTools(): boolean {
  return remoteWork()?.controlsTools() ?? controlsFor(currentContext()).length > 0
}

/** Runs a framework's loop, whose requests offer these tools, and whose hook stands around each of their handlers. */
export function withReach<Result>(names: Iterable<string>, loop: () => Result, isOwnLoop = false): Result {
  const scope = currentScope()
  const reach = new Set([...names].map(plainName))
  return scope ? inScope({ ...scope, reach, isOwnLoop }, loop) : unscopedReach.run(reach, loop)
}

/** Adds a tool to the reach of the loop that is running, or takes it out. */
export function setInReach(name: string, isHooked: boolean): void {
  const reach = currentScope()?.reach ?? unscopedReach.getStore()
  reach?.[isHooked ? 'add' : 'delete'](plainName(name))
}

/** The tools that are in reach of the running code, in a process that has no scopes. */
export function reachWithoutScope(): string[] {
  return [...wrapped, ...(unscopedReach.getStore() ?? [])]
}

const isWrapped = (name: string, attempt: Attempt | undefined): boolean =>
  wrapped.has(plainName(name)) || attempt?.part(WrappedInCase).names.has(plainName(name)) === true

/** A server's tool of the same name may be another one, so the description must be the server's too. */
async function isOnServer({ name, description }: OfferedTool): Promise<boolean> {
  const listed = (await Promise.all([...toolServers].map((list) => list()))).flat()
  return listed.some((one) => one.name === name && (description ?? '').includes(one.description ?? ''))
}

/** The tools that a request offers and that an MCP client of this process would call. */
export async function reachOnServers(request: WireRequest): Promise<string[]> {
  const offered = offeredTools(recognise(request)?.request.tools)
  const found = await Promise.all(offered.map(isOnServer))
  return offered.flatMap(({ name }, at) => (found[at] ? plainName(name) : []))
}

type ToolOffer = Pick<LlmCall, 'tools' | 'settings'>

const orLive = (pattern: string): string =>
  `To let it run, set tools: { ${JSON.stringify(pattern)}: 'live' } on the test.`

/** `'*'` speaks of the agent's tools, and not of the one that a judge offers to get its verdict as JSON. */
function isJudgesOwn(scope: Scope | undefined, pattern: string, tool: string): boolean {
  if (!scope || scope.actor.kind === 'agent' || pattern !== '*') return false
  return !scope.attempt.draft.llm_calls.some(({ tools }) => offeredTools(tools).some(({ name }) => name === tool))
}

/**
 * Nothing shows beforehand that a loop calls the handler that we stand around, or runs only the tools that it offered.
 * A result that came by neither way shows it afterwards. An error may be the loop's own refusal, so it only warns.
 */
function whyBypassed(controls: ToolControls, attempt: Attempt, looped: Iterable<string> = []): string | undefined {
  const { llm_calls, tool_calls, handler_runs } = attempt.draft
  const crossed = new Set([...looped, ...handler_runs.map(({ name }) => plainName(name))])
  for (const { name: tool, result_seen_by, result_sent, error, answered_by } of tool_calls) {
    if (
      result_seen_by !== llm_calls.length - 1 ||
      error !== null ||
      answered_by === 'provider' ||
      crossed.has(plainName(tool))
    )
      continue
    const control = controlOf(controls, tool)
    if (!control) continue
    const name = JSON.stringify(oneLine(tool))
    const why =
      `The tool ${name} ${control.words}, but its result did not come through tool(), a framework or an MCP client, so its real handler may have run. ` +
      `Wrap the function that your loop calls in tool(${name}, handler).`
    if (!readsLikeError(result_sent)) return `${why} ${orLive(tool)}`
    attempt.warn(why)
  }
  return undefined
}

function whyHosted(controls: ToolControls, request: ToolOffer, offered: OfferedTool[]): string | undefined {
  const { names, unlisted } = hostedOffers(request)
  for (const name of names) {
    const control = controlOf(controls, name)
    if (control)
      return `The tool "${oneLine(name)}" ${control.words}, but the provider runs it, where it cannot be stopped. Take it out of the request. ${orLive(name)}`
  }
  // A setting that names one of the request's own tools is taken to mean that one.
  const open = controlledPatterns(controls).find(
    (pattern) => !offered.some(({ name }) => plainName(name) === plainName(pattern)),
  )
  if (unlisted === undefined || open === undefined) return undefined
  return `"${oneLine(open)}" may be one of the tools of ${unlisted}, which the request does not list and which cannot be stopped. List the tools in the request, as with allowed_tools. ${orLive(open)}`
}

async function whyUnreachable(
  controls: ToolControls,
  request: ToolOffer,
  { scope, remote }: { scope: Scope | undefined; remote: boolean },
): Promise<string | undefined> {
  const offered = offeredTools(request.tools)
  for (const tool of offered) {
    const control = controlOf(controls, tool.name)
    if (!control || scope?.reach?.has(plainName(tool.name)) || isJudgesOwn(scope, control.pattern, tool.name)) continue
    const name = JSON.stringify(oneLine(tool.name))
    if (remote)
      return `The tool ${name} ${control.words}, but its agent runs in another process or thread, where its handler is out of reach. In Node, wrap the handler in tool(${name}, handler) as its module loads. In another language it cannot be stopped. ${orLive(tool.name)}`
    if (isWrapped(tool.name, scope?.attempt) || (await isOnServer(tool))) continue
    return (
      `The tool ${name} ${control.words}, but its handler is out of reach: the loop is your own, or its framework is bundled or not hooked. ` +
      `Wrap the handler in tool(${name}, handler) from vitest-runrecord/agent, as its module loads or in each case. ${orLive(tool.name)}`
    )
  }
  return whyHosted(controls, request, offered)
}

/** Says why a model call may not be made: it offers a tool that must not run, and that we could not stop. */
export type OfferCheck = (request: ToolOffer) => Promise<{ reason: string; attempt?: Attempt } | undefined>

/** The check for calls made in a context, or for it by a `remote` process; undefined if no tool is controlled there. */
export function offerCheckFor(context: Context, remote: boolean): OfferCheck | undefined {
  const all = controlsFor(context)
  if (all.length === 0) return undefined
  const scope = Array.isArray(context) ? undefined : context
  // A framework's loop runs no handler past its hook, and words its own refusals as the user likes.
  const looped = remote || scope?.isOwnLoop ? undefined : scope?.reach
  return async (request) => {
    for (const controls of all) {
      const why =
        (scope && whyBypassed(controls, scope.attempt, looped)) ??
        (await whyUnreachable(controls, request, { scope, remote }))
      if (why) return { reason: `${why} The model was not called.`, attempt: controls.attempt }
    }
    return undefined
  }
}

/** Why an agent may not do what cannot be seen, as `detail` describes it; undefined if no tool is controlled. */
export function whyNotUnseen(scope: Scope, detail: string): string | undefined {
  const [pattern] = controlsFor(scope).flatMap(controlledPatterns)
  if (pattern === undefined) return undefined
  return `"${oneLine(pattern)}" must not run, and that cannot be ensured for an agent that we cannot see. ${detail} ${orLive(pattern)}`
}
