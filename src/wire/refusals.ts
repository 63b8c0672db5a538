// Frameworks send a refused approval to the model as an ordinary result, which most protocols cannot mark.
import { isObject, parsedIfJson } from '../json/raw.js'

/** What the AI SDK, OpenAI Agents and LangChain send when the user gives no reason of their own. */
const REFUSAL =
  /^(?:Tool (?:call )?execution denied\.$|Tool execution was not approved\.$|User rejected the tool call for `)/

/** Whether a tool's result is a framework's note that the call was not approved. */
export const isRefusal = (result: unknown): boolean => typeof result === 'string' && REFUSAL.test(result)

/** How agents, and frameworks that reject a call, usually word an error for the model. */
const ERROR_WORDS =
  /^\s*(?:\w*(?:error|exception)(?::| (?:executing|calling|running|invoking)\b)|an error occurred\b|invalid tool_call:|traceback \()/i

/** Whether a tool's result, as the model was sent it, reads like an error. */
export function readsLikeError(result: unknown): boolean {
  if (Array.isArray(result)) return result.some((part) => isObject(part) && readsLikeError(part.text ?? part.json))
  const sent = parsedIfJson(result)
  return isObject(sent) ? Boolean(sent.error || sent.isError) : typeof sent === 'string' && ERROR_WORDS.test(sent)
}
