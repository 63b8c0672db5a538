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
  throw new UserError(`The proxy cannot forward to ${variable}. Set it to an http or https URL.`)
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

/** A request that came to the proxy's port for one variable. */
export interface ProxiedRequest {
  variable: string
  /** Its path and query. */
  path: string
  headers: Record<string, string | string[] | undefined>
}

/** What a command's variables were before the proxy: in its environment, and in a `.env` file that it may load. */
export interface OwnVariables {
  env: Record<string, string | undefined>
  dotenv: Record<string, string | undefined>
}

const CREDENTIAL_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key']

/** A `.env` file does not replace a variable that is set, so ours hides the address that goes with the file's key. */
function hidesAddress({ variable, headers }: ProxiedRequest, upstream: URL, { dotenv }: OwnVariables): boolean {
  const names = PROVIDERS.find(([variables]) => variables.includes(variable))?.[0] ?? []
  const keys = CREDENTIAL_HEADERS.flatMap((name) => headers[name]?.toString().replace(/^Bearer /i, '') || [])
  const isElsewhere = names.some((name) => dotenv[name] && URL.parse(dotenv[name])?.origin !== upstream.origin)
  return isElsewhere && Object.values(dotenv).some((value) => keys.includes(value ?? ''))
}

/** Where a request was meant to go. It throws if that is not known, and its key must not go to the variable's upstream. */
export function intendedUrl(request: ProxiedRequest, upstreams: ReadonlyMap<string, URL>, own: OwnVariables): URL {
  const { variable, path, headers } = request
  const upstream = upstreams.get(variable) as URL
  const url = new URL(upstream.origin + path)
  // A variable that the command had already means to its clients what it means without the proxy.
  const isOwn = Boolean(own.env[variable])
  const base = upstream.pathname.replace(/\/$/, '')
  const rest = url.pathname.startsWith(`${base}/`) ? url.pathname.slice(base.length) : ''
  const refused = (whose: string, name: string): UserError =>
    new UserError(
      `The proxy did not send a key for ${whose} to ${upstream.origin}. Give the address in the option env: { ${name} }.`,
    )

  // The Node SDK's AzureOpenAI prefers OPENAI_BASE_URL to its own endpoint.
  if (!isOwn && variable.startsWith('OPENAI_') && (headers['api-key'] || url.searchParams.has('api-version'))) {
    const azure = upstreams.get('AZURE_OPENAI_ENDPOINT') ?? URL.parse(own.env.AZURE_OPENAI_ENDPOINT ?? '')
    if (azure) return new URL(`${azure.origin}${azure.pathname.replace(/\/+$/, '')}/openai${rest}${url.search}`)
    if (upstream.host === 'api.openai.com') throw refused('Azure', 'AZURE_OPENAI_ENDPOINT')
  }
  const isUsual = PROVIDERS.some(([, usual]) => usual && new URL(usual).origin === upstream.origin)
  if (!isOwn && isUsual && hidesAddress(request, upstream, own)) throw refused('the address in .env', variable)
  if (isOwn && !isUsual) return url
  // Anthropic's SDKs add /v1 to a base URL. The AI SDK adds it only if that URL is Anthropic's own.
  if (base.endsWith('/v1') && rest.startsWith('/v1/')) url.pathname = base + rest.slice(3)
  else if (variable.startsWith('ANTHROPIC_') && base === '' && /^\/(?:messages|models|files|skills)\b/.test(rest))
    url.pathname = `/v1${rest}`
  return url
}
