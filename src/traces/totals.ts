import { sumKnown, sumUsage } from '../record/metrics.js'
import type { Reported } from '../record/schema.js'

/** The sum of some costs; null if one is unknown. */
export const sumCosts = (costs: readonly (number | null)[]): number | null =>
  costs.includes(null) ? null : sumKnown(costs)

/** The sum of totals that do not overlap; null if there are none. */
export function sumReported(parts: readonly Reported[]): Reported | null {
  if (parts.length < 2) return parts[0] ?? null
  const used = parts.flatMap((part) => Object.entries(part.per_model_usage ?? {}))
  const perModel = [...new Set(used.map(([model]) => model))].map((model) => {
    const own = used.flatMap(([name, usage]) => (name === model ? usage : []))
    return [model, { ...sumUsage(own), cost_usd: sumKnown(own.map((usage) => usage.cost_usd)) }]
  })
  return {
    cost_usd: sumCosts(parts.map((part) => part.cost_usd)),
    num_turns: sumKnown(parts.map((part) => part.num_turns)),
    token_usage: sumUsage(parts.map((part) => part.token_usage)),
    per_model_usage: perModel.length > 0 ? Object.fromEntries(perModel) : null,
  }
}
