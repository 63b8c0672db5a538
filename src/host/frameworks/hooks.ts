import { anthropic } from './anthropic.js'
import { bedrock } from './bedrock.js'
import { dataloader } from './dataloader.js'
import { google } from './google.js'
import type { Hook } from './hook.js'
import { langchain } from './langchain.js'
import { langgraph } from './langgraph.js'
import { mastra } from './mastra.js'
import { mcp } from './mcp.js'
import { msw } from './msw.js'
import { openai } from './openai.js'
import { openaiAgents } from './openai-agents.js'
import { queues } from './queues.js'
import { undici } from './undici.js'
import { vercel } from './vercel.js'

/** Every package that is patched, by its name. */
export const HOOKS: ReadonlyMap<string, Hook> = new Map(
  [
    anthropic,
    openai,
    vercel,
    openaiAgents,
    langchain,
    langgraph,
    mastra,
    google,
    ...mcp,
    bedrock,
    ...queues,
    dataloader,
    undici,
    msw,
  ].map((hook) => [hook.package, hook]),
)
