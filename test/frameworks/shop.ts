// The model, the MCP server and the project that this folder's tests share.
import { readdirSync, readFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { fileURLToPath } from 'node:url'
import { scriptedProvider } from '../../src/testing.js'
import { makeProject } from '../support/project.js'
import { serveOverHttp } from './fixtures/mcp-server.js'

const folder = fileURLToPath(new URL('fixtures', import.meta.url))

/** The fixtures' text, by path. */
export const fixtures = Object.fromEntries(
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((path) => [relative(folder, path).replaceAll('\\', '/'), readFileSync(path, 'utf8')]),
)

/** What the model sends: an amount that the schema rejects, one that it coerces, and one that the handler refuses. */
export const sent = (order) => ['lots', '42', '13'].map((amount) => `{"order": "${order}", "amount": "${amount}"}`)

export async function openShop(files) {
  const busy = new Set()
  const provider = await scriptedProvider(({ turn, input }) => {
    if (input === 'refuse') return { status: 400, error: 'No such model' }
    if (input === 'cut') return { text: 'One mo', cutOff: true }
    if (input === 'hang') return { text: 'One mo', hang: true }
    if (input.startsWith('busy')) return busy.has(input) ? 'Done' : busy.add(input) && { status: 503, error: 'Busy' }
    if (turn > 0) return `Done: ${input}`
    // Replies come back out of order, so that cases interleave.
    const delayMs = (Number(/\d+$/.exec(input)?.[0] ?? 0) * 7) % 11
    return { delayMs, toolCalls: sent(input).map((text) => ({ name: 'refund', arguments: text })) }
  })
  const mcp = await serveOverHttp()
  const env = { PROVIDER_URL: provider.url, MCP_URL: mcp.url, MCP_SERVER: join(folder, 'mcp-server.js') }
  const project = makeProject({ ...fixtures, ...files }, env)
  return { project, provider, close: () => Promise.all([provider.close(), mcp.close()]) }
}
