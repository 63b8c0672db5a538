import { UserError } from '../errors/user-error.js'

/** Each provider's variables, and where its SDKs go if none is set. Bedrock is absent: it signs the host name. */
const PROVIDERS: [variables: [string, ...string[]], usual?: string][] = [
  [['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_BASE', 'ANTHROPIC_API_URL'], 'https://api.anthropic.com'],
  [['OPENAI_BASE_URL', 'OPENAI_API_BASE'], 'https://api.openai.com/v1'],
  [['GOOGLE_GEMINI_BASE_URL'], 'https://generativelanguage.googleapis.com'],
  [['AZURE_OPENAI_ENDPOINT']],
  [['OLLAMA_HOST']],
]

function parse(variable: string, value: string): URL {
  // Ollama takes a bare host, with or without a port.
  const bare = variable === 'OLLAMA_HOST' && !value.includes('://')
  const url = URL.parse(bare ? `http://${value}${/:\d+(?:\/|$)/.test(value) ? '' : ':11434'}` : value)
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new UserError(`run.exec(): the proxy cannot forward to ${variable}. Set it to an http or https URL.`)
}

/** The variables to point at the proxy, each with the URL that it stands for. */
export function upstreamsOf(
  option: true | Record<string, string>,
  env: Record<string, string | undefined>,
): [variable: string, upstream: URL][] {
  const configured = PROVIDERS.flatMap(([variables, usual]) => {
    const set = variables.flatMap((name): [string, string][] => (env[name] ? [[name, env[name]]] : []))
    return set.length > 0 || !usual ? set : [[variables[0], usual] as const]
  })
  return (option === true ? configured : Object.entries(option)).map(([name, value]) => [name, parse(name, value)])
}
