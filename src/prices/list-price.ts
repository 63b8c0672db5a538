// The library prices what it has no rate for as plain text, or as nothing. So this checks that each rate is there.
import type { PriceContext } from '@pydantic/genai-prices'
import type { ExtraUsage } from '../wire/protocol.js'
import { askLibrary } from './library.js'
import type { Cost } from './price.js'

/** The units that never cost what text does, with the library's key for their rate and their name for the user. */
const OWN_RATES = new Map([
  ['cache_write_1h_tokens', ['cache_write_1h_mtok', 'writes to the one-hour cache']],
  ['web_searches', ['web_searches_kcount', 'web searches']],
  ['storage_searches', ['storage_searches_kcount', 'file searches']],
])
/** Most of Google's models take audio at the price of text, and no one else's does. */
const AUDIO_RATES = new Map([
  ...OWN_RATES,
  ['input_audio_tokens', ['input_audio_mtok', 'audio input']],
  ['output_audio_tokens', ['output_audio_mtok', 'audio output']],
])

/** Some usage of a listed model, priced by the library itself. */
export function listPrice(
  { input, output, cacheRead, cacheWrite, units = {} }: ExtraUsage,
  model: string,
  url: string | null,
  { terms, hasTokens }: { terms: PriceContext; hasTokens: boolean },
): Cost {
  const usage = {
    input_tokens: input + cacheRead + cacheWrite,
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    ...units,
    // Before Gemini 3, Google bills a prompt that searched, however often it did.
    ...(units.web_searches && /gemini-[12]\./.test(model) && { web_searches: 1 }),
  }
  const ask = (context: PriceContext): ReturnType<typeof askLibrary> => askLibrary(usage, model, url, context)
  try {
    const listed = ask(terms)
    if (!listed) return { usd: 0, reason: 'its model is not on the price list' }
    const { model_price: rates, total_price: usd, provider } = listed
    if (!hasTokens && (rates.input_mtok !== undefined || usd === 0))
      return { usd: 0, reason: 'its reply has no token counts' }
    for (const [term, value] of Object.entries(terms)) {
      const { [term]: _, ...others } = terms
      if (JSON.stringify(ask(others)?.model_price) === JSON.stringify(rates)) {
        return { usd: 0, reason: `the price list has no rate for its model with ${term} "${value}"` }
      }
    }
    for (const [unit, [rate = '', name]] of provider.id === 'google' ? OWN_RATES : AUDIO_RATES) {
      if (units[unit] && rates[rate] === undefined) return { usd, reason: `the price list has no rate for its ${name}` }
    }
    return { usd }
  } catch {
    return { usd: 0, reason: 'its token counts contradict each other, or do not say which kind of token was cached' }
  }
}
