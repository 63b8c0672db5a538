// Answers a tool call from the test: with a mock, or with a result that its dataset's row gives.
import type { ToolSource } from '../attempt/answer.js'
import { isObject } from '../json/raw.js'
import { bestPattern } from '../plan/tool-policies.js'
import type { ToolCall } from '../record/schema.js'
import { fromStorable } from '../record/storable.js'
import { asText } from '../text/format.js'

/** Stands in for a handler. It calls `otherwise` if it has no answer of its own. */
export type ToolMock = (args: readonly unknown[], otherwise: () => unknown) => unknown

/** One attempt's mocks. */
export class ToolMocks {
  /** By name or glob. */
  readonly byPattern = new Map<string, ToolMock>()
  /** How many answers each entry of `tool_results` has given. */
  readonly given = new Map<string, number>()
  #retold = 0

  of(tool: string): ToolMock | undefined {
    return this.byPattern.get(bestPattern([...this.byPattern.keys()], tool) ?? '')
  }

  /** In a re-score no agent calls the mocks, so they are told of the stored calls. Assertions on them then hold as they did. */
  retell(calls: readonly ToolCall[]): void {
    for (const call of calls.slice(this.#retold)) {
      const mock = call.answered_by === null || call.answered_by === 'provider' ? undefined : this.of(call.name)
      const given = call.handler_observed ? fromStorable(call.arguments_received) : call.arguments_parsed
      for (let tries = call.earlier_errors.length; mock && tries >= 0; tries--)
        (async () => mock([given], () => fromStorable(call.result_raw)))().catch(() => {})
    }
    this.#retold = calls.length
  }
}

/** The mocks of `run.mockTool` as a source. */
export const mockSource: ToolSource = ({ attempt, call, given, inMock }) => {
  const mock = inMock ? undefined : attempt.part(ToolMocks).of(call.name)
  return mock && { from: 'mock', answer: (otherwise) => mock(given, otherwise) }
}

/** A row's `tool_results` as a source. `{ $error }` throws, and `{ $sequence }` gives one entry a call and then stays at its last. */
export const cannedSource: ToolSource = ({ attempt, call }) => {
  const { results } = attempt.plan.answers.tools
  const pattern = bestPattern(Object.keys(results), call.name)
  if (pattern === undefined) return undefined
  function answer(entry: unknown, key: string): unknown {
    if (isObject(entry) && Array.isArray(entry.$sequence)) {
      const { given } = attempt.part(ToolMocks)
      const nth = given.get(key) ?? 0
      given.set(key, nth + 1)
      return answer(entry.$sequence[Math.min(nth, entry.$sequence.length - 1)], `${key}[]`)
    }
    if (isObject(entry) && '$error' in entry) throw new Error(asText(entry.$error))
    return fromStorable(entry)
  }
  return { from: 'mock', answer: () => answer(results[pattern], pattern) }
}
