// A shortcut past the price library for a call with plain token counts, kept because of two measurements (CPU time,
// Node 20). Loading the library takes 50 ms in each worker, a quarter of all that a one-case run may add to Vitest,
// and 35 ms even with V8's code cache. It then takes 45 µs a call, 7% of what a case may add. So a model's four
// rates are copied from it once a day. Every other call is priced by the library itself.
import { statSync } from 'node:fs'
import { join } from 'node:path'
import { isoNow } from '../host/node/clock.js'
import { sha256 } from '../json/hash.js'
import { tryParse } from '../json/raw.js'
import { readIfThere } from '../store/files.js'
import { IN_RUNS } from '../store/layout.js'
import { writeText } from '../store/write.js'
import { askLibrary, libraryPath } from './library.js'

/** Dollars for a million tokens, in a call of at most `upTo` input tokens. */
export interface FlatRates {
  input: number
  output: number
  cacheRead: number
  cacheWrite: number
  upTo: number
}

/** `varies` means that only the library can price the model, as when its price changes by the hour. */
type PriceListing = FlatRates | 'varies' | 'unlisted'

const known = new Map<string, PriceListing>()

function lookUp(model: string, url: string | null): PriceListing {
  const listed = askLibrary({}, model, url)
  if (!listed) return 'unlisted'
  const { prices } = listed.model
  const byTheHour = Array.isArray(prices) && prices.some(({ constraint }) => constraint?.type === 'time_of_date')
  const {
    input_mtok,
    output_mtok = 0,
    cache_read_mtok = input_mtok,
    cache_write_mtok = input_mtok,
  } = listed.model_price
  if (byTheHour || listed.total_price > 0 || input_mtok === undefined) return 'varies'
  const rates = [input_mtok, output_mtok, cache_read_mtok, cache_write_mtok]
  const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = rates.map((rate) =>
    typeof rate === 'object' ? rate.base : rate,
  )
  const tiers = rates.flatMap((rate) => (typeof rate === 'object' ? rate.tiers.map(({ start }) => start) : []))
  return { input, output, cacheRead, cacheWrite, upTo: Math.min(Number.MAX_SAFE_INTEGER, ...tiers) }
}

function keptOrLookedUp(model: string, url: string | null, path: string): PriceListing {
  try {
    // Prices can start on a date, and change with the library.
    const { size, mtimeMs } = statSync(libraryPath())
    const stamp = `${isoNow().slice(0, 10)} ${size} ${mtimeMs}`
    const kept = tryParse(readIfThere(path)?.toString() ?? '') as { stamp?: string; listing?: PriceListing } | undefined
    if (kept?.stamp === stamp && kept.listing) return kept.listing
    const listing = lookUp(model, url)
    writeText(path, JSON.stringify({ stamp, listing }))
    return listing
  } catch {
    // A cache that cannot be used only costs time.
    return lookUp(model, url)
  }
}

/** A model's rates as the library lists them. They are kept under `runsDir`, if it is given. */
export function flatRates(model: string, url: string | null, runsDir: string | undefined): PriceListing {
  const key = `${model} ${url}`
  const path = (dir: string): string => join(dir, IN_RUNS.prices, `${sha256(key).slice(0, 32)}.json`)
  const listing = known.get(key) ?? (runsDir ? keptOrLookedUp(model, url, path(runsDir)) : lookUp(model, url))
  known.set(key, listing)
  return listing
}
