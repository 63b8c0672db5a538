import { didYouMean } from '../errors/user-error.js'
import { fitsTool } from '../plan/tool-policies.js'
import type { RunRecord } from '../record/schema.js'
import { oneLine } from '../text/format.js'
import { hostedOffers } from '../wire/hosted-offers.js'
import { offeredTools } from '../wire/tool-definitions.js'

/** Finds the policies and mocks that fit no tool of a run, since a typing slip would leave the tool live. */
export class UnusedPatterns {
  readonly #patterns = new Set<string>()
  readonly #tools = new Set<string>()

  addCase(records: readonly RunRecord[], patterns: readonly string[] = []): void {
    for (const pattern of patterns) this.#patterns.add(pattern)
    for (const { llm_calls, tool_calls } of records) {
      for (const { name } of tool_calls) this.#tools.add(name)
      // The calls of a record share one list for as long as it stays the same.
      for (const call of new Map(llm_calls.map((one) => [one.tools, one])).values()) {
        for (const { name } of offeredTools(call.tools)) this.#tools.add(name)
        for (const name of hostedOffers(call).names) this.#tools.add(name)
      }
    }
  }

  /** A `slip` is near the name of a tool that no setting names. */
  find(): { message: string; isSlip: boolean }[] {
    const [patterns, tools] = [[...this.#patterns].filter((pattern) => pattern !== '*'), [...this.#tools]]
    const unnamed = tools.filter((tool) => !patterns.some((pattern) => fitsTool(pattern, tool)))
    return patterns
      .filter((pattern) => !tools.some((tool) => fitsTool(pattern, tool)))
      .map((pattern) => {
        const stem = pattern.replaceAll('*', '')
        const part = (tool: string): string =>
          pattern.startsWith('*') ? tool.slice(-stem.length) : pattern.endsWith('*') ? tool.slice(0, stem.length) : tool
        const nearest = (among: string[]): string => {
          const hint = didYouMean(stem, among.map(part))
          const tool = among.find((one) => hint === didYouMean(part(one), [part(one)]))
          return tool === undefined ? '' : ` Did you mean "${oneLine(tool)}"?`
        }
        const known = tools.length > 0 ? ` The tools are ${oneLine(tools.sort().join(', '), 300)}.` : ''
        const hint = nearest(unnamed) || nearest(tools) || known
        const message = `The policy or mock for "${oneLine(pattern)}" fits no tool of this run.${hint}`
        return { message, isSlip: nearest(unnamed) !== '' && !pattern.includes('*') }
      })
  }
}
