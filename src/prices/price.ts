// A call's cost is right, or it is unknown for a reason that the user can read.
import { isSameModel } from '../record/metrics.js'
import type { LlmCall } from '../record/schema.js'
import { LOCAL_MODEL } from '../wire/billing.js'
import type { Billing, ExtraUsage, TokenField } from '../wire/protocol.js'
import { type FlatRates, flatRates } from './flat-rates.js'
import { listPrice } from './list-price.js'

/** US dollars for a million tokens. Cache prices default to the input price. */
export interface Price {
  input: number
  output: number
  cacheRead?: number
  cacheWrite?: number
  /** US dollars for each call, on top of its tokens. A call without token counts, such as an image's, costs only this. */
  perCall?: number
}

/** Prices by model name. A name also covers its dated snapshots. */
export type PriceOverrides = Record<string, Price>

/** A cost in US dollars. With a `reason` it is not the whole, but only what could be priced. */
export interface Cost {
  usd: number
  reason?: string | undefined
}

type Pricing = { prices: PriceOverrides; runsDir?: string }
type Priced = Pick<LlmCall, 'url' | 'model' | 'requested_model' | TokenField>

/** Ollama's and LM Studio's own ports, and the names of weights that someone runs for themselves. */
const LOCAL_URL = /^http:\/\/[^/]+:(?:11434|1234)\//
const LOCAL_NAME = /:(?:\w+-)?\d+(?:\.\d+)?[bm]\b|gguf|^gpt-oss/i
/** OpenAI's regional hosts charge more than the list says, but not for models from before GPT-5.4. */
const REGIONAL_URL = /^https:\/\/\w+\.api\.openai\.com\//
const SAME_IN_REGIONS =
  /^(?:ft:)?(?:gpt-(?:[34]|5(?:\.[1-3])?(?:-|$)|image-1)|o[134]|text-embedding-(?:3|ada)|whisper-1|tts-1|dall-e)/
const NO_COUNTS = 'its reply has no token counts'

function ownPrice(prices: PriceOverrides, model: string): Price | undefined {
  const names = Object.keys(prices)
  const name = names.find((known) => known === model) ?? names.find((known) => isSameModel(known, model))
  return name === undefined ? undefined : prices[name]
}

function atRates({ input, output, cacheRead, cacheWrite }: ExtraUsage, rates: Price | FlatRates): number {
  const cached = cacheRead * (rates.cacheRead ?? rates.input) + cacheWrite * (rates.cacheWrite ?? rates.input)
  return (input * rates.input + output * rates.output + cached) / 1e6
}

/** The name that the seller bills a call under. */
function billedModel({ url, model, requested_model }: Priced): string | null {
  // Bedrock's global and regional profiles differ in price, and only the path names the profile.
  if (url && /\/model\/.+\/invoke/.test(url)) return requested_model
  const name = model ?? requested_model
  // The AI Gateway puts the maker first, and adds nothing to its price.
  return url?.endsWith('/language-model') ? (name?.replace(/^(?:anthropic|openai|google|xai)\//, '') ?? null) : name
}

function costOfUsage(usage: ExtraUsage, model: string, call: Priced, billing: Billing, plan?: Pricing): Cost {
  const url = call.url?.startsWith('https:') ? call.url : null
  if (LOCAL_URL.test(call.url ?? '') || (url === null && LOCAL_NAME.test(model))) return { usd: 0, reason: LOCAL_MODEL }
  const rates = flatRates(model, url, plan?.runsDir)
  if (rates === 'unlisted') return { usd: 0, reason: 'its model is not on the price list' }
  const isPlain = !usage.units && Object.keys(billing.terms ?? {}).length === 0 && call.input_tokens !== null
  const cost: Cost =
    isPlain && rates !== 'varies' && usage.input + usage.cacheRead + usage.cacheWrite <= rates.upTo
      ? { usd: atRates(usage, rates) }
      : listPrice(usage, model, url, { terms: billing.terms ?? {}, hasTokens: call.input_tokens !== null })
  const isDearer = REGIONAL_URL.test(url ?? '') && !SAME_IN_REGIONS.test(model)
  return isDearer ? { reason: "the price list has no rate for its model in OpenAI's regions", ...cost } : cost
}

/** The sum of some costs. It keeps the first reason. */
export function addCosts(...costs: Cost[]): Cost {
  const usd = costs.reduce((total, cost) => total + cost.usd, 0)
  return { usd: Number(usd.toPrecision(12)), reason: costs.find((cost) => cost.reason)?.reason }
}

/** What one reply cost: by the user's own price, else as the provider states it, else by the price list. */
export function costOfReply(call: Priced, billing: Billing, plan: Pricing | undefined): Cost {
  const model = billedModel(call)
  const prices = plan?.prices ?? {}
  const own = ownPrice(prices, model ?? '') ?? ownPrice(prices, call.model ?? call.requested_model ?? '')
  const counted = call.input_tokens !== null && call.output_tokens !== null
  // A price of zero holds whatever the counts are.
  const ownHolds = own && (counted || own.perCall !== undefined || own.input + own.output === 0)
  if (billing.statedUsd !== undefined && (!ownHolds || (!counted && billing.statedUsd === 0)))
    return { usd: billing.statedUsd }
  if (!ownHolds && billing.unlisted && (!counted || billing.unlisted === LOCAL_MODEL))
    return { usd: 0, reason: billing.unlisted }
  if (!ownHolds && !counted && (own || !billing.units || call.input_tokens !== null))
    return { usd: 0, reason: NO_COUNTS }
  if (model === null) return { usd: 0, reason: 'neither its request nor its reply names a model' }

  const main: ExtraUsage = {
    model,
    input: call.input_tokens ?? 0,
    output: call.output_tokens ?? 0,
    cacheRead: call.cache_read_input_tokens ?? 0,
    cacheWrite: call.cache_write_input_tokens ?? 0,
    ...(billing.units && { units: billing.units }),
  }
  const parts = [main, ...(billing.extra ?? [])].map((usage): Cost => {
    const name = usage.model ?? model
    const rates = name === model ? own : ownPrice(prices, name)
    return rates ? { usd: atRates(usage, rates) } : costOfUsage(usage, name, call, billing, plan)
  })
  const isStale = billing.countsAreStale && own?.output !== 0
  const reason =
    (own ? undefined : billing.unlisted) ?? (isStale ? 'its reply broke off before its last token count' : undefined)
  return addCosts({ usd: own?.perCall ?? 0, reason }, ...parts)
}

/** A cost as a call stores it. */
export function costFields({ usd, reason }: Cost): Pick<LlmCall, 'cost_usd' | 'unpriced'> {
  return reason ? { cost_usd: null, unpriced: { reason, at_least_usd: usd } } : { cost_usd: usd }
}

/** The cost of a call of which only the model and the token counts are known; null if it has none. */
export function priceOf(call: Priced, plan: Pricing | undefined, billing: Billing = {}): number | null {
  return costFields(costOfReply(call, billing, plan)).cost_usd
}
