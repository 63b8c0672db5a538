import { createRequire } from 'node:module'
import type { calcPrice } from '@pydantic/genai-prices'
import { isSameModel } from '../record/metrics.js'
import type { LlmCall } from '../record/schema.js'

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

let library: { calcPrice: typeof calcPrice } | undefined

function listedPrice(usage: Record<string, number>, model: string, url: string | null): number | null {
  library ??= createRequire(import.meta.url)('@pydantic/genai-prices') as { calcPrice: typeof calcPrice }
  try {
    // The host tells apart providers that sell the same model. A gateway's is unknown, and then the name decides.
    const byHost = url?.startsWith('https:') ? library.calcPrice(usage, model, { providerApiUrl: url }) : null
    const provider = /^(?:[a-z]+\.)?(?:anthropic|amazon|meta|mistral|qwen|deepseek)\./.test(model)
      ? { providerId: 'aws' }
      : {}
    return (byHost ?? library.calcPrice(usage, model, provider))?.total_price ?? null
  } catch {
    return null
  }
}

/** A call's cost; null if its model or its token counts are unknown. */
export function priceOf(call: Priced, overrides: PriceOverrides): number | null {
  // Bedrock's replies name no model.
  const model = call.model ?? call.requested_model
  const { input_tokens: input, output_tokens: output } = call
  if (model === null || input === null || output === null) return null
  const read = call.cache_read_input_tokens ?? 0
  const write = call.cache_write_input_tokens ?? 0

  const names = Object.keys(overrides)
  const name = names.find((known) => known === model) ?? names.find((known) => isSameModel(known, model))
  const own = name === undefined ? undefined : overrides[name]
  const cost = own
    ? (input * own.input +
        output * own.output +
        read * (own.cacheRead ?? own.input) +
        write * (own.cacheWrite ?? own.input)) /
      1e6
    : // The library's input count includes cached tokens.
      listedPrice(
        {
          input_tokens: input + read + write,
          output_tokens: output,
          cache_read_tokens: read,
          cache_write_tokens: write,
        },
        model,
        call.url,
      )
  return cost === null ? null : Number(cost.toPrecision(12))
}
