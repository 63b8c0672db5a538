import { runHandler } from '../../boundary/handlers.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import { type Foreign, intercept } from '../../transports/intercept.js'
import { type Hook, textAt } from './hook.js'

/** A server reports a tool's failure as a result with `isError`. */
function errorOf(result: unknown): string | null {
  if (!isObject(result) || result.isError !== true) return null
  const parts = Array.isArray(result.content) ? result.content : []
  return parts.flatMap((part) => textAt(part, 'text') ?? []).join('\n') || asText(result)
}

const wrap = (original: Foreign): Foreign =>
  intercept(original, (call, args) => {
    const [params] = args
    if (!isObject(params) || typeof params.name !== 'string') return call(args)
    const sent = params.arguments ?? params.args ?? {}
    return runHandler({ name: params.name, arguments: sent, by: 'client', errorOf }, () => call(args))
  })

/** MCP clients on any transport: the official SDK's versions 1 and 2, and the Vercel AI SDK's own. */
export const mcp: Hook[] = [
  { package: '@modelcontextprotocol/sdk', file: /^dist\/\w+\/client\/index\.js$/, names: ['Client.callTool'], wrap },
  { package: '@modelcontextprotocol/client', file: /^dist\/index\.[cm]js$/, names: ['Client.callTool'], wrap },
  { package: '@ai-sdk/mcp', file: /^dist\/index\.[cm]?js$/, names: ['DefaultMCPClient.callTool'], wrap },
]
