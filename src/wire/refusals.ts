// Frameworks send a refused approval to the model as an ordinary result, which most protocols cannot mark.

/** What the AI SDK, OpenAI Agents and LangChain send when the user gives no reason of their own. */
const REFUSAL =
  /^(?:Tool (?:call )?execution denied\.$|Tool execution was not approved\.$|User rejected the tool call for `)/

/** Whether a tool's result is a framework's note that the call was not approved. */
export const isRefusal = (result: unknown): boolean => typeof result === 'string' && REFUSAL.test(result)
