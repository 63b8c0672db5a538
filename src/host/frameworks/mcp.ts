import { inScope } from '../../attempt/scope.js'
import { runHandler } from '../../boundary/handlers.js'
import { toolServers } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import { type Foreign, intercept } from '../../transports/intercept.js'
import { type Hook, textAt, wrapWith } from './hook.js'

/** A server reports a tool's failure as a result with `isError`. */
function errorOf(result: unknown): string | null {
  if (!isObject(result) || result.isError !== true) return null
  const parts = Array.isArray(result.content) ? result.content : []
  return parts.flatMap((part) => textAt(part, 'text') ?? []).join('\n') || asText(result)
}

const asContent = (value: unknown): object[] => [{ type: 'text', text: asText(value ?? '') }]

/** A mock may give a plain value, as a handler behind the server would. */
function asResult(value: unknown): unknown {
  if (isObject(value) && Array.isArray(value.content)) return value
  const isContent =
    Array.isArray(value) &&
    value.length > 0 &&
    value.every((part) => textAt(part, 'text') !== null && textAt(part, 'type') === 'text')
  return { content: isContent ? value : asContent(value), ...(isObject(value) && { structuredContent: value }) }
}

const asError = (message: string): unknown => ({ content: asContent(message), isError: true })

function callTool(params: unknown, send: () => unknown): unknown {
  if (!isObject(params) || typeof params.name !== 'string') return send()
  const sent = params.arguments ?? params.args ?? {}
  const form = { returns: 'promise', errorOf, asError, asResult } as const
  return runHandler({ name: params.name, arguments: sent, by: 'client', ...form }, send)
}

/** The parameters of calls that `callTool` has let through, until they reach `request`. */
const passed = new WeakSet<object>()

const wrap = wrapWith((call, args) =>
  callTool(args[0], () => {
    if (isObject(args[0])) passed.add(args[0])
    return call(args)
  }),
)

type Listed = { name: string; description: string | null }[]
interface Client {
  transport?: unknown
  listTools(params?: { cursor: string }): Promise<{ tools: Listed; nextCursor?: string }>
}

async function toolsOf(client: Client, cursor?: string): Promise<Listed> {
  const { tools, nextCursor } = await client.listTools(cursor ? { cursor } : undefined)
  return nextCursor && nextCursor !== cursor ? [...tools, ...(await toolsOf(client, nextCursor))] : tools
}

/** A server is asked for its tools only if a request offers a controlled one that nothing else accounts for. */
const connecting = (original: Foreign, copy: { fits: boolean }): Foreign =>
  intercept(original, (call, args, self) => {
    const held = new WeakRef(self as Client)
    let listed: Promise<Listed> | undefined
    async function list(): Promise<Listed> {
      const client = held.deref()
      if (!client) toolServers.delete(list)
      if (!client?.transport) return []
      listed ??= inScope(undefined, () => toolsOf(client))
      return listed.catch(() => {
        listed = undefined
        return []
      })
    }
    if (copy.fits) toolServers.add(list)
    return call(args)
  })

/** `callTool` sends its message with `request`, which an agent can also call itself. */
const requesting = wrapWith((call, args) => {
  const [message] = args
  return isObject(message) && message.method === 'tools/call' && !passed.delete(message.params as object)
    ? callTool(message.params, () => call(args))
    : call(args)
})

const also = { 'Client.connect': connecting, 'Client.request': requesting }

/** MCP clients on any transport: the official SDK's versions 1 and 2, and the Vercel AI SDK's own. */
export const mcp: Hook[] = [
  {
    package: '@modelcontextprotocol/sdk',
    file: /^dist\/\w+\/client\/index\.js$/,
    names: ['Client.callTool'],
    wrap,
    also,
  },
  { package: '@modelcontextprotocol/client', file: /^dist\/index\.[cm]js$/, names: ['Client.callTool'], wrap, also },
  { package: '@ai-sdk/mcp', file: /^dist\/index\.[cm]?js$/, names: ['DefaultMCPClient.callTool'], wrap },
]
