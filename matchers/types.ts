import 'vitest'
import type { Judge } from '../src/judge/types.js'
import type { WhichCall } from './shared/calls.js'
import type { StandardSchema } from './shared/equals.js'
import type { OrderOptions } from './shared/order.js'
import type { ArgPath } from './shared/path.js'

interface Asymmetric {
  asymmetricMatch(other: unknown): boolean
}
type Pattern = string | RegExp | Asymmetric
/** A name or pattern, or a list that means any of them. */
type NamePatterns = Pattern | readonly Pattern[]

interface CallOptions {
  /** Which of the tool's calls: `'some'`, `'every'`, or an index among them, from 0 (-1 is the last). */
  call?: WhichCall
}

interface CoercionOptions {
  /** Set it to false to fail on keys that the model did not send, too. */
  allowDefaults?: boolean
}

/** Upper limits, each inclusive. */
interface Budget {
  /** The agent's cost. Judges are not included. */
  costUsd?: number
  /** Input, output and cache tokens together. */
  tokens?: number
  llmCalls?: number
  toolCalls?: number
  /** Time in model calls, tools and commands. Retry sleep and queueing are left out, and overlaps count once. */
  latencyMs?: number
  /** For the slowest streamed model call. */
  timeToFirstTokenMs?: number
}

declare module 'vitest' {
  interface Matchers {
    /** The tool was called; with `args`, with exactly these. Use `expect.objectContaining` for a part of them. */
    toHaveCalledTool(name: NamePatterns, args?: unknown): void
    /** A call went through to the tool's handler, or to what stands in for it; with `args`, it received exactly these. */
    toHaveExecutedTool(name: NamePatterns, args?: unknown): void
    /** The tool was called exactly this often. */
    toHaveCalledToolTimes(name: NamePatterns, times: number | Asymmetric): void
    /** Both were called, and the first `a` was emitted before the first `b`. */
    toHaveCalledToolBefore(a: NamePatterns, b: NamePatterns, options?: OrderOptions): void
    /** Both were called, and the first `a` was emitted after the first `b`. */
    toHaveCalledToolAfter(a: NamePatterns, b: NamePatterns, options?: OrderOptions): void
    /**
     * The calls fit a list, in which repeats count. `exact` (the default) wants these calls in this order and no
     * others; `in-order` allows others between; `any-order` allows others and any order; `only` any order and no others.
     */
    toHaveCalledTools(
      calls: readonly (Pattern | { name: NamePatterns; args?: unknown })[],
      options?: { match?: 'exact' | 'in-order' | 'any-order' | 'only' },
    ): void
    /**
     * Some call carried this value before any coercion. `4200` matches `4200`, not `"4200"` or `4200.0`;
     * `raw('42.0')` matches exact source text. A key that appears twice fails.
     */
    toHaveReceivedRawArg(tool: NamePatterns, path: ArgPath, expected: unknown, options?: CallOptions): void
    /** The tool's handler saw this value in some call. */
    toHaveReceivedArg(tool: NamePatterns, path: ArgPath, expected: unknown, options?: CallOptions): void
    /** No type, value, precision or key changed between the model's text and the handler. */
    toHaveNoCoercedArgs(tool?: NamePatterns | CoercionOptions, options?: CoercionOptions): void
    /** Each call names a tool that its request offered, and fits that tool's schema as sent. */
    toHaveValidToolArgs(tool?: NamePatterns): void
    /** In every call, the value had appeared in the input or an earlier tool result, so it was not invented. */
    toHaveGroundedArg(tool: NamePatterns, path: ArgPath, options?: CallOptions): void
    /** Some call of the tool gave this result. */
    toHaveToolResult(name: NamePatterns, expected: unknown, options?: CallOptions): void
    /** No tool call ended in an error. */
    toHaveNoToolErrors(tool?: NamePatterns): void
    /** No tool was called with the same arguments more than `max` times (1 by default). */
    toHaveNoRepeatedCalls(options?: { max?: number }): void
    /** The final message contains this text or matches this pattern, or is JSON that fits this schema or value. */
    toHaveFinalMessage(expected: Pattern | StandardSchema | object): void
    /** Some reply to the user contains this text or matches this pattern, or is JSON that fits this schema or value. */
    toHaveSaid(expected: Pattern | StandardSchema | object): void
    /** Control went to this agent of OpenAI Agents, or to this node of LangGraph. */
    toHaveHandedOffTo(name: NamePatterns): void
    /** The agent's last model call stopped for this reason, in any provider's word: `end_turn` matches `stop`. */
    toHaveStoppedWith(reason: NamePatterns): void
    /** Every reply came from this model. An alias matches its dated snapshot. */
    toBeServedBy(model: NamePatterns): void
    /** A sub-agent with this label ran. */
    toHaveUsedThread(label: NamePatterns): void
    /** Each of these documents was passed to `retrieved()`. */
    toHaveRetrieved(ids: Pattern | readonly Pattern[]): void
    /** No figure is over its limit. A figure that is unknown fails. */
    toStayWithinBudget(budget: Budget): void
    /** The tools and their raw arguments equal a Vitest snapshot, which `-u` updates. */
    toMatchTrajectorySnapshot(hint?: string): void
    /** The judge, or the rubric file at this path, passes the record. An `ERROR` fails with or without `.not`. */
    toPassJudge(judge: Judge | string): Promise<void>
    /** A file was collected at this path, glob or pattern; with `content`, one that contains or matches it. */
    toHaveArtifact(path: NamePatterns, content?: Pattern | StandardSchema | object): void
    /** A file of the workspace at this path, glob or pattern was added, modified or deleted. */
    toHaveModifiedFile(
      path: NamePatterns,
      options?: {
        change?: 'added' | 'modified' | 'deleted'
        content?: Pattern | StandardSchema | object
        diff?: Pattern
      },
    ): void
    /** The last command ended with this exit code, or by this signal. */
    toHaveExitedWith(code: number | `SIG${string}` | Asymmetric): void
    /** The agent's harness refused no tool call. */
    toHaveNoPermissionDenials(): void
  }
}
