// The price library, which holds every price and does the arithmetic. It is loaded on first use.
import { createRequire } from 'node:module'
import type { calcPrice, findProvider, PriceCalculationResult, PriceContext, Usage } from '@pydantic/genai-prices'
import { isoNow } from '../host/node/clock.js'

const LIBRARY = '@pydantic/genai-prices'
const BEDROCK_ID = /^(?:[a-z-]+\.)?(?:anthropic|amazon|cohere|meta|mistral|openai|qwen|deepseek)\./
const require = createRequire(import.meta.url)

/** The library's file, found without loading it. */
export const libraryPath = (): string => require.resolve(LIBRARY)

/**
 * What the library makes of some usage; null if it does not list the model. It throws if the counts contradict
 * each other. Its `input_tokens` include the cached ones.
 */
export function askLibrary(
  usage: Usage,
  model: string,
  url: string | null,
  priceContext: PriceContext = {},
): PriceCalculationResult {
  const library = require(LIBRARY) as { calcPrice: typeof calcPrice; findProvider: typeof findProvider }
  // The host tells apart providers that sell the same model. A gateway's is unknown, and then the name decides.
  const seller = url === null ? undefined : library.findProvider({ providerApiUrl: url })?.id
  const providerId = seller ?? (BEDROCK_ID.test(model) ? 'aws' : undefined)
  // A test may have faked the date.
  const timestamp = new Date(isoNow())
  return library.calcPrice(usage, model, { ...(providerId && { providerId }), timestamp, priceContext })
}
