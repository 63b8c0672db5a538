// The tools that a request lets the provider run, under the names that their calls are recorded with.
import { isObject } from '../json/raw.js'
import type { LlmCall } from '../record/schema.js'
import { asFields, asList, asWord, type Fields, oneOrMany } from './fields.js'
import { offeredTools } from './tool-definitions.js'

/** `unlisted` is a source of further tools whose names the request does not give. */
export interface HostedOffers {
  names: string[]
  unlisted: string | undefined
}

const snakeCase = (name: string): string => name.replace(/(?<=[a-z])[A-Z]/g, (letter) => `_${letter}`).toLowerCase()

/** The tools that an MCP server is limited to; undefined if it may offer any. */
function allowedOn(server: Fields): unknown[] | undefined {
  const { allowed_tools: allowed = asFields(server.tool_configuration).allowed_tools } = server
  if (Array.isArray(allowed)) return allowed.flatMap((one) => (isObject(one) ? asList(one.tools) : one))
  const { tool_names } = asFields(allowed)
  if (Array.isArray(tool_names)) return tool_names
  if (asFields(server.default_config).enabled !== false) return undefined
  return Object.entries(asFields(server.configs)).flatMap(([name, one]) => (asFields(one).enabled ? name : []))
}

function namesOf(entry: Fields): string[] {
  const type = asWord(entry.type)
  // Gemini names a tool by its key, and Bedrock has `systemTool`.
  if (type === null && !asWord(entry.name)) {
    const keys = Object.keys(entry).filter((key) => !/^(?:function_?declarations|toolSpec|cachePoint)$/i.test(key))
    return keys.map((key) => asWord(asFields(entry[key]).name) ?? snakeCase(key).replace(/_retrieval$/, ''))
  }
  if (offeredTools(entry).length > 0) return []
  return [asWord(entry.name) ?? String(type).replace(/(?:_preview)?(?:_[\d_]+)?$/, '')]
}

/** What a request lets the provider run. */
export function hostedOffers({ tools, settings }: Pick<LlmCall, 'tools' | 'settings'>): HostedOffers {
  const entries = oneOrMany(tools).map(asFields)
  const isServer = ({ type }: Fields): boolean => /^mcp(?:_|$)/.test(String(type))
  const named = new Set(entries.map((entry) => entry.mcp_server_name))
  const servers = [
    ...entries.filter(isServer),
    ...entries.flatMap((entry) => asList(entry.mcpServers ?? entry.mcp_servers).map(asFields)),
    ...asList(settings?.mcp_servers)
      .map(asFields)
      .filter(({ name }) => !named.has(name)),
  ]
  const open = servers.find((server) => allowedOn(server) === undefined)
  const label = open && `the MCP server "${asWord(open.server_label ?? open.mcp_server_name ?? open.name) ?? ''}"`
  const isStored = asWord(asFields(settings?.prompt).id) ?? asWord(settings?.cachedContent ?? settings?.cached_content)
  return {
    names: [
      ...entries.filter((entry) => !isServer(entry)).flatMap(namesOf),
      ...servers.flatMap((server) => allowedOn(server)?.map(String) ?? []),
      ...(settings?.web_search_options ? ['web_search'] : []),
      // Cohere's connectors.
      ...(asList(settings?.connectors).length > 0 ? ['search'] : []),
    ],
    unlisted: label ?? (isStored && entries.length === 0 ? 'the prompt that the provider has stored' : undefined),
  }
}
