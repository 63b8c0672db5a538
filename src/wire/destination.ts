// Tells a provider from the user's own API, where a path and a body cannot.
import type { Destination, HeaderList } from './protocol.js'

/** Hosts that serve nothing but models and what goes with them. */
const HOSTS = new RegExp(
  `^(?:${[
    String.raw`(?:\w+\.)?api\.openai\.com`,
    String.raw`api\.(?:anthropic|cohere|groq|deepseek|voyageai|deepinfra|replicate|studio\.nebius|ai21)\.com`,
    String.raw`api\.(?:cohere|mistral|together|fireworks|perplexity|cerebras|sambanova|x|z|moonshot|novita)\.ai`,
    String.raw`api\.together\.xyz|api\.minimax\.io|codestral\.mistral\.ai|integrate\.api\.nvidia\.com`,
    String.raw`(?:generativelanguage|(?:[\w-]+-)?aiplatform(?:\.\w+\.rep)?)\.googleapis\.com`,
    String.raw`(?:[\w-]+\.)?bedrock-(?:runtime|agent-runtime|agentcore|mantle)[\w.-]*\.(?:amazonaws\.com|api\.aws)`,
    String.raw`[\w.-]+\.(?:openai|services\.ai|models\.ai|inference\.ai)\.azure\.com`,
    String.raw`ai-gateway\.vercel\.sh|gateway\.ai\.cloudflare\.com|(?:router|api-inference)\.huggingface\.co`,
  ].join('|')})\\.?$`,
)
/** Hosts that also serve a web site, which a tool may read. */
const API_FOLDER_HOSTS = new Set(['openrouter.ai', 'ollama.com'])

const SDK_HEADER =
  /^(?:anthropic-version|openai-(?:beta|organization|project)|ai-(?:language-)?model-id|ai-gateway-protocol-version)$/
/** `x-stainless-*` and a bare `ai-sdk/` would not do: other APIs' clients and the AI SDK's downloads send them too. */
const SDK_AGENT =
  /^(?:Async)?(?:(?:Azure)?OpenAI|Anthropic\w*|Groq|Together|Cerebras)\/|ai-sdk\/(?!provider-utils|mcp)[a-z]|google-genai-sdk|^(?:ollama|mistral-client|cohere|Agents\/)|api\/bedrock-(?:agent-)?runtime/

/** Whether every request to this URL's host is one to a provider. */
export function isProviderUrl({ hostname, pathname }: URL): boolean {
  return HOSTS.test(hostname) || (API_FOLDER_HOSTS.has(hostname) && /^\/(?:api|v1)\//.test(pathname))
}

/** The variables with a key that only a model's provider takes. */
export const MODEL_KEYS = [
  'ANTHROPIC_API_KEY',
  'OPENAI_API_KEY',
  'GEMINI_API_KEY',
  'GOOGLE_GENERATIVE_AI_API_KEY',
  'AI_GATEWAY_API_KEY',
]

/** What those variables hold in replay if they are unset. */
export const STAND_IN_KEY = 'replay'

/** Any other short key is a stand-in, such as `test`, that the user's own API may be sent too. */
const isModelKey = (key: string): boolean =>
  (key.length >= 16 || key === STAND_IN_KEY) && MODEL_KEYS.some((name) => process.env[name] === key)

/** Whether a provider's SDK wrote these headers, or they carry a provider's key. */
export function isForProvider(headers: HeaderList): boolean {
  for (const [name, value] of headers) {
    if (/^(?:authorization|(?:x-)?api-key)$/.test(name) && isModelKey(value.replace(/^Bearer /i, ''))) return true
    if (SDK_HEADER.test(name) || (name === 'user-agent' && SDK_AGENT.test(value))) return true
  }
  return false
}

/** Where a request goes. Its headers are read only if a protocol asks. */
export function destinationOf(url: URL, headers: HeaderList): Destination {
  return {
    header: (wanted) => [...headers].find(([name]) => name === wanted)?.[1],
    get isProvider() {
      return isProviderUrl(url) || isForProvider(headers)
    },
  }
}
