import { readFileSync } from 'node:fs'
import { orUndefined } from '../errors/or-undefined.js'

/** The parts of a model call's request. */
export interface RequestParts {
  system: unknown
  tools: unknown
  settings: Record<string, unknown> | null
  request_messages: unknown[] | null
}

/** How a program is about to be started. */
export interface Invocation {
  args: readonly string[]
  cwd: string
  env: Record<string, string | undefined>
}

/** Where a program will send its model calls. */
export type AgentEndpoint =
  /** To this URL. `needs` names what the proxy would have to do there, and cannot. */
  | { url: string; needs?: string | undefined }
  /** To a place that no variable of ours decides, for this reason. */
  | { fixedBy: string }

/** What is particular to one coding agent: what varies in its requests, and how it is led to the proxy. */
export interface CodingAgent {
  /** The record's `agent`. */
  name: string
  /** Whether it sent this request. Each model call is asked about, so this must be cheap. */
  sent(request: RequestParts): boolean
  /** Finds its working folder in a request, as the first group. */
  cwd: RegExp
  /** Each finds, as its first group, a folder or an id that is new in every run and that a reply may repeat. */
  names: Record<string, RegExp>
  /** In a text that the first pattern matches, what the second matches means nothing. Users' own texts must not fit. */
  noise: [where: RegExp, what: RegExp][]
  /** The request without the fields that mean nothing. */
  withoutNoise(request: RequestParts): RequestParts
  /** Whether a text that it sends before the first reply is a standing instruction, the task, or context. */
  kindOf(text: string, role: unknown): 'instruction' | 'task' | 'context'
  /** The variable that leads it to the proxy. */
  variable: string
  destination(invocation: Invocation): AgentEndpoint
  /** Its arguments and further variables behind a proxy at `url`. If `isSealed`, no provider will check its key. */
  behindProxy?(invocation: Invocation, url: string, isSealed: boolean): Pick<Invocation, 'args' | 'env'>
  /** Whether its stream gives tools other names than the model does. Tests know the stream's, unless they ask for the proxy. */
  renamesTools?: boolean
  /** Whether a process is this program, as its SDK starts it. */
  isStartedBySdk?(invocation: Invocation): boolean
}

/** The text of a program's settings file; empty if there is none. */
export function settingsText(path: string): string {
  return orUndefined(() => readFileSync(path, 'utf8')) ?? ''
}
