// What the `result` line of Claude Code's stream says about the whole run.
import { sumKnown, sumUsage } from '../../record/metrics.js'
import type { Denial, Reported, StoredError, Usage } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { id, num, objects, str } from '../fields.js'

/** The cost of a `result` line: the sum over `modelUsage` where that is over a cent above `total_cost_usd`. */
export function billedCost(result: Fields): number | null {
  const stated = num(result.total_cost_usd ?? result.cost_usd)
  const summed = sumKnown(Object.values(asFields(result.modelUsage)).map((usage) => num(asFields(usage).costUSD)))
  // The margin keeps a difference of exactly one cent from passing by rounding error.
  return stated === null || (summed !== null && summed - stated > 0.01 + 1e-9) ? summed : stated
}

/** Anthropic's `usage` object. */
export function anthropicUsage(value: unknown): Usage {
  const usage = asFields(value)
  return {
    input: num(usage.input_tokens),
    output: num(usage.output_tokens),
    cache_read: num(usage.cache_read_input_tokens),
    cache_create: num(usage.cache_creation_input_tokens),
  }
}

/** The run's totals. `usage` leaves sub-agents out, so it serves only where `modelUsage` is absent. */
export function reportedBy(result: Fields): Reported {
  const models = Object.entries(asFields(result.modelUsage)).map(([model, value]) => {
    const usage = asFields(value)
    const tokens = {
      input: num(usage.inputTokens),
      output: num(usage.outputTokens),
      cache_read: num(usage.cacheReadInputTokens),
      cache_create: num(usage.cacheCreationInputTokens),
    }
    return [model, { ...tokens, cost_usd: num(usage.costUSD) }] as const
  })
  const summed = sumUsage(models.map(([, usage]) => usage))
  return {
    cost_usd: billedCost(result),
    num_turns: num(result.num_turns),
    token_usage: models.length > 0 ? summed : result.usage ? anthropicUsage(result.usage) : null,
    per_model_usage: models.length > 0 ? Object.fromEntries(models) : null,
  }
}

/** Whether this Claude Code starts a resumed session from its saved totals, as it has since 2.1.277. */
export const keepsTotals = (version: string | null): boolean =>
  version === null || version.localeCompare('2.1.277', 'en', { numeric: true }) >= 0

/** Whether a result's totals include those of the result before. A crash or a `/clear` starts them anew. */
export function continues(before: Fields, result: Fields, version: string | null): boolean {
  if ((billedCost(result) ?? 0) < (billedCost(before) ?? 0)) return false
  // An older version counted for each process, and then the tokens do not add up.
  const output = (one: Fields): number => reportedBy(one).token_usage?.output ?? 0
  return keepsTotals(version) || output(result) >= output(before) + (anthropicUsage(result.usage).output ?? 0)
}

/** Why the run failed. An API error comes with `subtype: "success"`, and some error subtypes without `is_error`. */
export function errorOf(result: Fields): StoredError | null {
  const subtype = str(result.subtype)?.startsWith('error') ? str(result.subtype) : null
  if (result.is_error !== true && subtype === null) return null
  const name = subtype ?? str(result.terminal_reason) ?? 'error'
  const message =
    asList(result.errors).map(asText).join('\n') || str(result.result) || `Claude Code ended with ${name}.`
  return { name, message }
}

/** The refused calls of all `result` lines, each once. */
export function denialsOf(results: readonly Fields[]): Denial[] {
  const denials = results.flatMap((result) => objects(result.permission_denials))
  return [...new Map(denials.map((denial) => [id(denial.tool_use_id) ?? denial, denial])).values()].map((denial) => ({
    tool_name: str(denial.tool_name) ?? 'unknown',
    tool_use_id: id(denial.tool_use_id),
    tool_input: denial.tool_input ?? null,
  }))
}
