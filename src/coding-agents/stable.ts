// A coding agent's request as it is in every run of the same case. Replay compares this, and the hashes are taken of it.

import { isObject } from '../json/raw.js'
import type { CodingAgent, RequestParts } from './agent.js'
import { CODING_AGENTS } from './agents.js'
import { namesIn, renamer } from './run-names.js'
import { mapTexts } from './texts.js'

/** The coding agent that sent a request, if one did. */
export function senderOf(request: RequestParts): CodingAgent | undefined {
  return CODING_AGENTS.find((agent) => agent.sent(request))
}

function stabiliser(agent: CodingAgent, request: RequestParts): (text: string) => string {
  const rename = renamer(namesIn(agent, request), (label) => label)
  return (text) =>
    rename(agent.noise.reduce((rest, [where, what]) => (where.test(text) ? rest.replace(what, '') : rest), text))
}

/** A request without what differs between two identical runs. That of any other sender comes back as it is. */
export function stableRequest(request: RequestParts): RequestParts {
  const agent = senderOf(request)
  if (!agent) return request
  const { system, tools, settings, request_messages } = agent.withoutNoise(request)
  return mapTexts({ system, tools, settings, request_messages }, stabiliser(agent, request)) as RequestParts
}

/** What a request says before the model's first reply. */
export interface Opening {
  /** The system prompt, with the instruction files that the agent has read. */
  prompt: unknown[]
  tools: unknown
  task: string[]
}

/** The stable opening of a coding agent's request; undefined for any other sender. */
export function openingOf(request: RequestParts): Opening | undefined {
  const agent = senderOf(request)
  if (!agent) return undefined
  const all = (request.request_messages ?? []).filter(isObject)
  const end = all.findIndex(({ role }) => role === undefined || role === 'assistant')
  const { system, tools, request_messages } = stableRequest({
    ...request,
    request_messages: end === -1 ? all : all.slice(0, end),
  })
  const texts = (request_messages ?? []).filter(isObject).flatMap(({ role, content }) =>
    [content].flat().flatMap((part) => {
      const text = isObject(part) ? part.text : part
      return typeof text === 'string' ? { text, kind: agent.kindOf(text, role) } : []
    }),
  )
  const only = (wanted: string): string[] => texts.flatMap(({ text, kind }) => (kind === wanted ? text : []))
  return { prompt: [system, only('instruction')].flat(), tools, task: only('task') }
}

/** The first of these requests in which a coding agent works on its task. It may ask for a title first, with no tools. */
export function mainRequest<Request extends RequestParts>(requests: readonly Request[]): Request | undefined {
  const [first] = requests
  if (!first || !senderOf(first)) return undefined
  return requests.find((one) => senderOf(one) && Array.isArray(one.tools) && one.tools.length > 0) ?? first
}

/** Makes a tool's arguments or result stable, if a coding agent sent these requests. */
export function stableValues(requests: readonly RequestParts[]): <Value>(value: Value) => Value {
  const last = requests.findLast((one) => senderOf(one) && Array.isArray(one.tools) && one.tools.length > 0)
  if (!last) return (value) => value
  const stable = stabiliser(senderOf(last) as CodingAgent, last)
  return (value) => mapTexts(value, stable) as typeof value
}

/** Turns a text of this request into its stable form, and back as far as its names go; undefined for any other sender. */
export function textForms(request: RequestParts): Record<'stable' | 'own', (text: string) => string> | undefined {
  const agent = senderOf(request)
  if (!agent) return undefined
  const names = namesIn(agent, request)
  return {
    stable: stabiliser(agent, request),
    own: (text) => text.replace(/<[\w ]+>/g, (label) => names.get(label) ?? label),
  }
}
