// The price library takes tens of milliseconds to load and a good part of one for each call. So it is asked once
// for a model's rates, which are kept for the day beside the replay cache. It prices the rest itself.

import { statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import type { calcPrice, PriceCalculationResult } from '@pydantic/genai-prices'
import { isoNow } from '../host/node/clock.js'
import { sha256 } from '../json/hash.js'
import { tryParse } from '../json/raw.js'
import { readIfThere } from '../store/files.js'
import { IN_RUNS } from '../store/layout.js'
import { writeText } from '../store/write.js'

/** Token counts: uncached input, output, cache reads and cache writes. */
export type Tokens = [input: number, output: number, read: number, write: number]

/** Dollars for a call and for one token of each kind, for calls of up to `upTo` input tokens of all kinds. */
interface Rates {
  call: number
  perToken: number[]
  upTo: number
}

const LIBRARY = '@pydantic/genai-prices'
const BEDROCK_ID = /^(?:[a-z]+\.)?(?:anthropic|amazon|meta|mistral|qwen|deepseek)\./
const require = createRequire(import.meta.url)
const known = new Map<string, Rates | null>()

/** What the library itself makes of a call. */
export function askLibrary(
  [input, output, read, write]: Tokens,
  model: string,
  url: string | null,
): PriceCalculationResult {
  const library = require(LIBRARY) as { calcPrice: typeof calcPrice }
  // Its input count includes cached tokens.
  const usage = {
    input_tokens: input + read + write,
    output_tokens: output,
    cache_read_tokens: read,
    cache_write_tokens: write,
  }
  try {
    // The host tells apart providers that sell the same model. A gateway's is unknown, and then the name decides.
    const byHost = url === null ? null : library.calcPrice(usage, model, { providerApiUrl: url })
    return byHost ?? library.calcPrice(usage, model, BEDROCK_ID.test(model) ? { providerId: 'aws' } : {})
  } catch {
    return null
  }
}

function probe(model: string, url: string | null): Rates | null {
  const empty = askLibrary([0, 0, 0, 0], model, url)
  if (!empty) return null
  const { prices } = empty.model
  const byTheHour = Array.isArray(prices) && prices.some(({ constraint }) => constraint?.type === 'time_of_date')
  const tiers = Object.values(empty.model_price).flatMap((price) =>
    typeof price === 'object' ? price.tiers.map(({ start }) => start) : [],
  )
  const perToken = [0, 1, 2, 3].map((kind) => {
    const thousand = askLibrary([0, 0, 0, 0].with(kind, 1000) as Tokens, model, url)
    return ((thousand?.total_price ?? Number.NaN) - empty.total_price) / 1000
  })
  const isLinear = !byTheHour && perToken.every(Number.isFinite) && tiers.every((start) => start > 1000)
  return { call: empty.total_price, perToken, upTo: isLinear ? Math.min(Number.MAX_SAFE_INTEGER, ...tiers) - 1 : -1 }
}

function ratesOf(model: string, url: string | null, runsDir: string | undefined): Rates | null {
  if (runsDir === undefined) return probe(model, url)
  const path = join(runsDir, IN_RUNS.prices, `${sha256(`${model} ${url}`).slice(0, 32)}.json`)
  // Prices can start on a date, and change with the library.
  const { size, mtimeMs } = statSync(require.resolve(LIBRARY))
  const stamp = `${isoNow().slice(0, 10)} ${size} ${mtimeMs}`
  let rates: Rates | null | undefined
  try {
    const kept = tryParse(readIfThere(path)?.toString() ?? '') as { stamp?: string; rates: Rates | null } | undefined
    if (kept?.stamp === stamp && (kept.rates === null || kept.rates.perToken.length === 4)) return kept.rates
    rates = probe(model, url)
    writeText(path, JSON.stringify({ stamp, rates }))
  } catch {
    // A cache that cannot be used only costs time.
  }
  return rates === undefined ? probe(model, url) : rates
}

/** A call's cost by the library's list; null if the model is not on it. */
export function listedCost(tokens: Tokens, model: string, callUrl: string | null, runsDir?: string): number | null {
  const url = callUrl?.startsWith('https:') ? callUrl : null
  const key = `${model} ${url}`
  if (!known.has(key)) known.set(key, ratesOf(model, url, runsDir))
  const rates = known.get(key)
  if (!rates) return null
  if (tokens[0] + tokens[2] + tokens[3] > rates.upTo) return askLibrary(tokens, model, url)?.total_price ?? null
  return tokens.reduce((cost, count, kind) => cost + count * (rates.perToken[kind] ?? 0), rates.call)
}
