import { costOf, sumKnown, usageOf } from '../record/metrics.js'
import type { LlmCall, Reported, Usage } from '../record/schema.js'

/** What one step stated, and the indexes of the model calls that this covers. */
export interface Statement {
  reported: Reported | null
  calls: readonly number[]
}

function sumUsage(parts: readonly (Usage | null)[]): Usage {
  const total = (kind: keyof Usage): number | null => sumKnown(parts.map((part) => part?.[kind] ?? null))
  return {
    input: total('input'),
    output: total('output'),
    cache_read: total('cache_read'),
    cache_create: total('cache_create'),
  }
}

/** The totals of an attempt whose steps state their own. Calls that no statement covers are added. */
export function totalReported(statements: readonly Statement[], calls: readonly LlmCall[]): Reported | null {
  const stated = statements.filter((statement) => statement.reported)
  if (stated.length === 0) return null
  const covered = new Set(stated.flatMap((statement) => statement.calls))
  const others = calls.flatMap((_, at): Statement[] => (covered.has(at) ? [] : [{ reported: null, calls: [at] }]))
  const models = new Map<string, (Usage & { cost_usd: number | null })[]>()
  const parts = [...stated, ...others].map(({ reported, calls: indexes }) => {
    const own = indexes.flatMap((at) => calls[at] ?? [])
    const used = reported?.per_model_usage
      ? Object.entries(reported.per_model_usage)
      : own.flatMap((call) =>
          call.model ? [[call.model, { ...usageOf([call]), cost_usd: call.cost_usd }] as const] : [],
        )
    for (const [model, usage] of used) models.get(model)?.push(usage) ?? models.set(model, [usage])
    const refused = own.length > 0 && own.every((call) => call.error !== null && call.input_tokens === null)
    return {
      cost: reported?.cost_usd ?? costOf(own) ?? (refused ? 0 : null),
      turns: reported?.num_turns ?? (own.length || null),
      usage: reported?.token_usage ?? usageOf(own),
    }
  })
  const perModel = [...models].map(([model, used]) => [
    model,
    { ...sumUsage(used), cost_usd: sumKnown(used.map((one) => one.cost_usd)) },
  ])
  return {
    cost_usd: parts.some(({ cost }) => cost === null) ? null : sumKnown(parts.map(({ cost }) => cost)),
    num_turns: sumKnown(parts.map(({ turns }) => turns)),
    token_usage: sumUsage(parts.map(({ usage }) => usage)),
    per_model_usage: perModel.length > 0 ? Object.fromEntries(perModel) : null,
  }
}
