import { isSameModel } from '../record/metrics.js'
import type { LlmCall } from '../record/schema.js'
import { flatRates } from './flat-rates.js'
import { askLibrary } from './library.js'

/** US dollars for a million tokens. Cache prices default to the input price. */
export interface Price {
  input: number
  output: number
  cacheRead?: number
  cacheWrite?: number
}

/** Prices by model name. A name also covers its dated snapshots. */
export type PriceOverrides = Record<string, Price>

type Priced = Pick<
  LlmCall,
  | 'url'
  | 'model'
  | 'requested_model'
  | 'input_tokens'
  | 'output_tokens'
  | 'cache_read_input_tokens'
  | 'cache_write_input_tokens'
>

/** A call's cost; null if its model or its token counts are unknown. */
export function priceOf(call: Priced, plan: { prices: PriceOverrides; runsDir: string } | undefined): number | null {
  // Bedrock's replies name no model.
  const model = call.model ?? call.requested_model
  const { input_tokens: input, output_tokens: output } = call
  if (model === null || input === null || output === null) return null
  const read = call.cache_read_input_tokens ?? 0
  const write = call.cache_write_input_tokens ?? 0

  const overrides = plan?.prices ?? {}
  const names = Object.keys(overrides)
  const name = names.find((known) => known === model) ?? names.find((known) => isSameModel(known, model))
  const own = name === undefined ? undefined : overrides[name]
  const url = call.url?.startsWith('https:') ? call.url : null
  const rates = own ? { ...own, upTo: Number.POSITIVE_INFINITY } : flatRates(model, url, plan?.runsDir)
  if (rates === 'unlisted') return null
  const all = input + read + write
  const usage = { input_tokens: all, output_tokens: output, cache_read_tokens: read, cache_write_tokens: write }
  const cost =
    rates === 'varies' || all > rates.upTo
      ? askLibrary(usage, model, url)?.total_price
      : (input * rates.input +
          output * rates.output +
          read * (rates.cacheRead ?? rates.input) +
          write * (rates.cacheWrite ?? rates.input)) /
        1e6
  return cost === undefined ? null : Number(cost.toPrecision(12))
}
