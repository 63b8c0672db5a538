// The price library, which holds every price and does the arithmetic. It is loaded on first use.
import { createRequire } from 'node:module'
import type { calcPrice, findProvider, PriceCalculationResult, PriceContext, Usage } from '@pydantic/genai-prices'
import { isoNow } from '../host/node/clock.js'
import { isProviderUrl } from '../wire/destination.js'

const LIBRARY = '@pydantic/genai-prices'
/** The names whose seller the library finds only by its host. */
const SELLERS: [RegExp, string][] = [
  [/^(?:[a-z-]+\.)?(?:anthropic|amazon|cohere|meta|mistral|openai|qwen|deepseek)\./, 'aws'],
  [/^(?:text-embedding-(?:3|ada)|chatgpt-|codex-|computer-use|ft:gpt-)/, 'openai'],
  [/^embed-/, 'cohere'],
]
/** Makers whose weights anyone may serve. Hundreds of hosts do, each at a price of its own. */
const OPEN_WEIGHTS = /^(?:deepseek|mistral|moonshotai|minimax|zai|zhipuai|meta)$/
/** Clouds that also sell closed models at prices of their own, under the makers' names. */
const RESELLERS =
  /(?:^|\.)(?:(?:aliyuncs|volces|databricks|githubcopilot)\.com|siliconflow\.(?:cn|com)|(?:github|scaleway|venice)\.ai)$/
const isOtherSeller = (url: URL): boolean =>
  RESELLERS.test(url.hostname) || (isProviderUrl(url) && !/gateway|openai\.com|bedrock-mantle/.test(url.hostname))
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
  // Another provider's price for the same weights is not the maker's.
  if (url !== null && seller === undefined && isOtherSeller(new URL(url))) return null
  const providerId = seller ?? SELLERS.find(([name]) => name.test(model))?.[1]
  // A test may have faked the date.
  const timestamp = new Date(isoNow())
  const listed = library.calcPrice(usage, model, { ...(providerId && { providerId }), timestamp, priceContext })
  const isUnknownHost = url !== null && seller === undefined && !new URL(url).hostname.includes('gateway')
  return isUnknownHost && OPEN_WEIGHTS.test(listed?.provider.id ?? '') ? null : listed
}
