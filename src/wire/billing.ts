// What several protocols say about a call's price in the same way.
import { asCount, asFields, asList, asNumber, asString, asWord, type Fields } from './fields.js'
import type { Billing, Destination } from './protocol.js'

/** The words of all providers for "at the list price". */
const STANDARD = /^(?:default|standard|auto|on_demand|global|not_available|(?:\w+_)?unspecified)$/i

/** Notes a count that can have a price of its own. Streams state running totals, so the last one stands. */
export function setUnit(billing: Pick<Billing, 'units'>, name: string, value: unknown): void {
  const count = asCount(value)
  if (count) billing.units = { ...billing.units, [name]: count }
}

/** Notes a service tier or the like, unless it is the standard one. */
export function setTerm(billing: Billing, name: string, value: unknown): void {
  const word = asWord(value)
  if (word === null) return
  if (!STANDARD.test(word)) billing.terms = { ...billing.terms, [name]: word.toLowerCase() }
  // A stream can start with the tier that was asked for, and end with the one that was used.
  else if (billing.terms) Reflect.deleteProperty(billing.terms, name)
}

/** Notes the cost that an OpenAI-shaped `usage` states: OpenRouter's, Perplexity's, xAI's or DeepInfra's. */
export function setStatedCost(billing: Billing, usage: Fields): void {
  const ticks = asNumber(usage.cost_in_usd_ticks)
  const cost =
    ticks === null ? asNumber(asFields(usage.cost).total_cost ?? usage.cost ?? usage.estimated_cost) : ticks / 1e10
  if (cost === null || cost < 0) return
  // With the user's own key, OpenRouter's `cost` is only its fee, and the model's host bills the rest.
  const upstream = usage.is_byok === true ? asNumber(asFields(usage.cost_details).upstream_inference_cost) : 0
  if (upstream === null)
    billing.unlisted = "the router used your own key, and did not say what the model's host charged"
  else billing.statedUsd = cost + upstream
}

/** Google's lists of `{ modality, tokenCount }`, for each part of a call's usage. */
export function setModalities(billing: Billing, lists: Record<'input' | 'cached' | 'tools' | 'output', unknown>): void {
  const count = (list: unknown, modality: string): number =>
    asList(list)
      .map(asFields)
      // The pages of a document are billed as images.
      .filter((entry) => asString(entry.modality).toLowerCase().replace('document', 'image') === modality)
      .reduce((total, entry) => total + (asCount(entry.tokenCount ?? entry.tokens) ?? 0), 0)
  for (const modality of ['audio', 'image', 'video']) {
    const input = count(lists.input, modality) + count(lists.tools, modality)
    setUnit(billing, `output_${modality}_tokens`, count(lists.output, modality))
    if (input === 0) continue
    // The library must be told how many of them were cached, even if none was.
    const cached = count(lists.cached, modality)
    billing.units = { ...billing.units, [`input_${modality}_tokens`]: input, [`cache_${modality}_read_tokens`]: cached }
  }
}

/** The reason for a model that runs on the user's own machine. */
export const LOCAL_MODEL = 'a model on your own machine, or on Ollama, has no list price'

/** The reason for a reply in which a tool ran whose fee cannot be worked out. */
export const HOSTED_TOOL_FEE = 'the provider ran a tool whose fee is not listed'

/** The terms that Bedrock's InvokeModel takes in headers. Its reply does not repeat them in its body. */
export function invokeTerms(to: Destination): Billing {
  const billing: Billing = {}
  setTerm(billing, 'service_tier', to.header('x-amzn-bedrock-service-tier'))
  setTerm(billing, 'latency', to.header('x-amzn-bedrock-performanceconfig-latency'))
  return billing
}
