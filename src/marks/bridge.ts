// The line between `vitest-runrecord/agent`, which ships in production code, and the recorder, which does not.
// A worker puts a `Bridge` on `globalThis`; without one, every function of that entry point passes through.

/** A model call that came over a transport the recorder cannot see, described by hand. */
export interface DescribedCall {
  /** The model as served. */
  model?: string
  requestedModel?: string
  system?: unknown
  tools?: unknown
  /** The request's messages, in any shape. */
  messages?: readonly unknown[]
  temperature?: number
  text?: string
  /** Give `arguments` as the provider's exact text where you have it. An object is marked as not verbatim. */
  toolCalls?: readonly { name: string; arguments: string | object; id?: string }[]
  stopReason?: string
  /** `input` counts uncached tokens. */
  usage?: { input?: number; output?: number; cacheRead?: number; cacheWrite?: number }
  costUsd?: number
  durationMs?: number
  timeToFirstTokenMs?: number
  error?: string
}

/** A model call that came over a transport the recorder cannot see, as it was on the wire. */
export interface WireCall {
  url: string | URL
  /** The request's body. */
  request: string | object
  /** The reply's body, streamed or not. As text or bytes, it keeps the tools' exact arguments. */
  response: string | Uint8Array
  /** 200 unless given. */
  status?: number
  durationMs?: number
}

/** What a worker offers to the agent's side. */
export interface Bridge {
  tool<Result>(name: string, args: readonly unknown[], run: () => Result, handler?: unknown): Result
  /** Says that a handler of this name can be stood in for. */
  toolWrapped?(name: string): void
  /** Each gives the text to use, which a prompt search may have replaced. */
  promptFile(path: string, text: string): string
  promptText(name: string, text: string): string
  /** Says where a prompt was looked for, so that watch mode sees it come back. */
  promptMissing(paths: readonly string[]): void
  thread<Result>(label: string, run: () => Result): Result
  evalValue(value: unknown): void
  evalOutput(value: unknown): void
  retrieved(ids: readonly string[]): void
  modelCall(call: DescribedCall | WireCall): void
  /** Vitest's root. */
  root: string
}

/** Where the bridge is kept on `globalThis`. */
export const BRIDGE: unique symbol = Symbol.for('vitest-runrecord.bridge')

/** The bridge, if this is a worker of an eval run. */
export function bridge(): Bridge | undefined {
  return (globalThis as { [BRIDGE]?: Bridge })[BRIDGE]
}
