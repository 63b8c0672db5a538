// Adds up what records used. Totals that a command states itself win over sums of its calls.
import type { CallList } from '../../src/record/call-lists.js'
import { isUnpriced, knownCost, sumKnown, sumUsage, usageOf } from '../../src/record/metrics.js'
import type { Denial, LlmCall, RunRecord, Usage } from '../../src/record/schema.js'
import type { Metrics, RunResult } from '../../src/store/schema.js'

type ModelUsage = Usage & { cost_usd: number | null }
type UnpricedReason = NonNullable<RunResult['unpriced_reasons']>[number]

const plus = (a: number | null | undefined, b: number | null | undefined): number | null =>
  sumKnown([a ?? null, b ?? null])
const tidy = (amount: number | null): number | null => (amount === null ? null : Number(amount.toPrecision(12)))

/** What calls cost now. A replayed call is known to have cost nothing. */
const spend = (calls: readonly LlmCall[]): number | null =>
  sumKnown(calls.map((call) => (call.replayed ? 0 : knownCost(call))))

/** A running total over records. */
export class MetricsSum {
  #duration: number | null = null
  #cost: number | null = null
  #judgeCost: number | null = null
  #testCost: number | null = null
  #turns: number | null = null
  #replayed = 0
  #usage = usageOf([])
  readonly #modelUsage = new Map<string, ModelUsage>()
  readonly #modelTurns = new Map<string, number>()
  readonly #unpriced = new Map<string, UnpricedReason>()
  readonly #denials: Denial[] = []

  add(record: Pick<RunRecord, 'source' | CallList | 'reported' | 'wall_clock_ms' | 'permission_denials'>): this {
    // A batch's invocation counts in the row that ran it. The other rows hold copies without tokens, and spent their time waiting.
    const isRow = record.source === 'batch-row'
    const own = isRow ? { permission_denials: [], wall_clock_ms: null } : record
    const llm_calls = isRow ? record.llm_calls.filter((call) => call.input_tokens !== null) : record.llm_calls
    const { judge_calls, test_calls, reported } = record
    const others = [...judge_calls, ...test_calls]
    const live = llm_calls.filter((call) => !call.replayed)
    const stated = live.length > 0 || llm_calls.length === 0 ? reported : null
    this.#duration = plus(this.#duration, own.wall_clock_ms)
    this.#cost = plus(this.#cost, stated?.cost_usd ?? spend(llm_calls))
    this.#judgeCost = plus(this.#judgeCost, spend(judge_calls))
    this.#testCost = plus(this.#testCost, spend(test_calls))
    this.#turns = plus(this.#turns, reported?.num_turns ?? (llm_calls.length || null))
    this.#usage = sumUsage([this.#usage, stated?.token_usage ?? usageOf(live)])
    const priced = typeof stated?.cost_usd === 'number' ? others : [...live, ...others]
    for (const call of priced) this.#addIfUnpriced(call)
    this.#replayed += [...llm_calls, ...others].filter((call) => call.replayed).length
    for (const call of isRow ? [] : record.auxiliary_calls) this.#addAuxiliary(call)
    this.#denials.push(...own.permission_denials)

    for (const [model, usage] of Object.entries(stated?.per_model_usage ?? {})) this.#addModel(model, usage)
    for (const call of llm_calls) {
      const model = call.model ?? call.requested_model
      if (model === null) continue
      this.#modelTurns.set(model, (this.#modelTurns.get(model) ?? 0) + 1)
      if (!call.replayed && !stated?.per_model_usage)
        this.#addModel(model, { ...usageOf([call]), cost_usd: call.cost_usd })
    }
    return this
  }

  #addAuxiliary(call: LlmCall): void {
    this.#replayed += Number(call.replayed)
    if (call.replayed || call.cost_usd === 0) return
    const model = call.model ?? call.requested_model
    this.#cost = plus(this.#cost, spend([call]))
    this.#usage = sumUsage([this.#usage, usageOf([call])])
    this.#addIfUnpriced(call)
    if (model !== null) this.#addModel(model, { ...usageOf([call]), cost_usd: call.cost_usd })
  }

  #addIfUnpriced(call: LlmCall): void {
    if (call.replayed || !isUnpriced(call)) return
    const [model, reason] = [call.model ?? call.requested_model, call.unpriced?.reason ?? 'its record gives no cost']
    const key = `${model}\n${reason}`
    this.#unpriced.set(key, { model, reason, calls: (this.#unpriced.get(key)?.calls ?? 0) + 1 })
  }

  #addModel(model: string, usage: ModelUsage): void {
    const known = this.#modelUsage.get(model)
    this.#modelUsage.set(model, { ...sumUsage([known, usage]), cost_usd: tidy(plus(known?.cost_usd, usage.cost_usd)) })
  }

  /** The unpriced calls by model and reason, the most first. */
  unpricedReasons(): UnpricedReason[] {
    return [...this.#unpriced]
      .sort(([a, one], [b, other]) => other.calls - one.calls || (a < b ? -1 : 1))
      .map(([, one]) => one)
  }

  total(): Metrics {
    return {
      duration_s: this.#duration === null ? null : Math.round(this.#duration) / 1000,
      cost_usd: tidy(this.#cost),
      judge_cost_usd: tidy(this.#judgeCost),
      test_cost_usd: tidy(this.#testCost),
      unpriced_calls: [...this.#unpriced.values()].reduce((total, { calls }) => total + calls, 0),
      replayed_calls: this.#replayed,
      num_turns: this.#turns,
      token_usage: this.#usage,
      per_model_usage: Object.fromEntries(this.#modelUsage),
      per_model_turns: Object.fromEntries(this.#modelTurns),
      permission_denials: this.#denials,
    }
  }
}
