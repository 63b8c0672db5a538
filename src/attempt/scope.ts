// Which attempt the running code belongs to.
import { AsyncLocalStorage } from 'node:async_hooks'
import { type Actor, AGENT } from './actor.js'
import type { Attempt } from './attempt.js'

/** What the code under one async call belongs to. */
export interface Scope {
  attempt: Attempt
  actor: Actor
  /** The id of the enclosing `thread()`. */
  thread: string | null
  /** The enclosing tool handler's name, its index in `handler_runs`, and how many model calls preceded it. */
  handler: { name: string; index: number; byFramework: boolean; llmCalls: number; isMock?: boolean } | null
  /** In a framework's loop: the tools whose handlers its hook stands around. */
  reach?: Set<string>
  /** Whether that loop is the user's own, and the framework only sends its request. */
  isOwnLoop?: boolean
  /** The index in `turns` of the enclosing `run.agent`. */
  turn: number | null
  /** In a server that is handling a request which was taken for a model call: the way to take that back. */
  serving?: { withdraw(): number | undefined }
  /** In a command of `run.exec`: the indexes of its model calls, and the programs in it that are not in sight. */
  command?: { calls: number[]; programs: string[] }
}

/** What the running code works for: one scope, one of several, or none that is known. */
export type Context = Scope | Scope[] | undefined

// A worker can hold several copies of this module: Vitest's own and Node's, or one under an agent's node_modules.
const KEY = Symbol.for('vitest-runrecord.scope')
const holder = globalThis as {
  [KEY]?: { storage: AsyncLocalStorage<Context>; running: Set<Attempt>; fallback?: Scope }
}
holder[KEY] ??= { storage: new AsyncLocalStorage(), running: new Set() }
const state = holder[KEY]

/** The attempts that are running in this worker. */
export const runningAttempts: Set<Attempt> = state.running

/** What the running code works for. */
export function currentContext(): Context {
  return state.storage.getStore() ?? state.fallback
}

/** The scope of the running case; undefined outside one, and in work that is shared by several. */
export function currentScope(): Scope | undefined {
  const context = currentContext()
  return Array.isArray(context) ? undefined : context
}

/** The running case's scope, if the agent is at work: what a judge does is not the agent's doing. */
export function agentScope(): Scope | undefined {
  const scope = currentScope()
  return scope?.actor.kind === 'agent' && !scope.attempt.closed ? scope : undefined
}

/** Whether the running code was called for the test, as an agent, a user or a state's reader is. A re-score calls none. */
export function isInCallback(): boolean {
  const scope = currentScope()
  return !!scope && (scope.turn !== null || scope.actor.kind === 'test')
}

/** A scope at the top of a case. */
export function rootScope(attempt: Attempt, actor: Actor = AGENT): Scope {
  return { attempt, actor, thread: null, handler: null, turn: null }
}

/** Runs `fn`, and all the work that it starts, in a scope or outside any. */
export function inScope<Result>(scope: Context, fn: () => Result): Result {
  return state.storage.run(scope, fn)
}

/** For a process that has one case: a callback that lost its context belongs to that case too. */
export function setOnlyScope(scope: Scope): void {
  state.fallback = scope
}
