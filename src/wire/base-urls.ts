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

/** What a command's variables were before the proxy: in its environment, and in each `.env` file that it may load. */
export interface OwnVariables {
  env: Record<string, string | undefined>
  dotenvs: Record<string, string | undefined>[]
}

const CREDENTIAL_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key']

/** Sellers that a program may fall back to while a base URL is unset, and how their keys start. */
const SELLERS: [name: string, keyStart?: string][] = [
  ['OPENAI', 'sk-proj-'],
  ['ANTHROPIC', 'sk-ant-'],
  ['GOOGLE', 'AIza'],
  ['GEMINI'],
  ['OPENROUTER', 'sk-or-'],
  ['GROQ', 'gsk_'],
  ['XAI', 'xai-'],
  ['PERPLEXITY', 'pplx-'],
  ['NVIDIA', 'nvapi-'],
  ['HF', 'hf_'],
  ...['DEEPSEEK', 'MISTRAL', 'TOGETHER', 'FIREWORKS', 'CEREBRAS', 'MOONSHOT', 'DASHSCOPE', 'AZURE', 'LITELLM'].map(
    (name): [string] => [name],
  ),
]

const keysOf = ({ headers }: ProxiedRequest): string[] =>
  CREDENTIAL_HEADERS.flatMap((name) => headers[name]?.toString().replace(/^Bearer /i, '') || [])

/** The variables of the provider whose usual address this is. */
const usualFor = ({ origin }: URL): string[] | undefined =>
  PROVIDERS.find(([, usual]) => usual && new URL(usual).origin === origin)?.[0]

/**
 * A `.env` file does not replace a variable that is set, so ours hides the file's address. That address goes with
 * the file's key or, if it has none, with a key from anywhere else.
 */
function hidesAddress(request: ProxiedRequest, upstream: URL, { dotenvs }: OwnVariables): boolean {
  const names = PROVIDERS.find(([variables]) => variables.includes(request.variable))?.[0] ?? []
  const [keys, keyName] = [keysOf(request), request.variable.replace(/_.*/, '_API_KEY')]
  return dotenvs.some(
    (file) =>
      names.some((name) => file[name] && URL.parse(file[name])?.origin !== upstream.origin) &&
      keys.some((key) => !file[keyName] || Object.values(file).includes(key)),
  )
}

/** The other seller whose key a request has, as after `process.env.OPENAI_BASE_URL ?? 'https://openrouter.ai/api/v1'`. */
function otherSeller(request: ProxiedRequest, ownVariable: string, { env, dotenvs }: OwnVariables): string | undefined {
  const variables = [env, ...dotenvs].flatMap((some) => Object.entries(some))
  const isOwn = (seller: string): boolean => ownVariable.split('_').includes(seller)
  for (const key of keysOf(request)) {
    // A short key is a stand-in, such as `test`, that any variable may hold.
    const holders = variables.flatMap(([name, value]) =>
      value === key && key.length >= 16 ? name.replace(/_.*/, '') : [],
    )
    const byStart = SELLERS.filter(([, start]) => start && key.startsWith(start))
    const sellers = (byStart.length > 0 ? byStart : SELLERS.filter(([name]) => holders.includes(name))).map(
      ([name]) => name,
    )
    if (sellers.length > 0 && !sellers.some(isOwn)) return sellers[0]
  }
  return undefined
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
  const [usual] = usualFor(upstream) ?? []
  if (isOwn && !usual) return url
  if (!isOwn && usual) {
    if (hidesAddress(request, upstream, own)) throw refused('the address in .env', variable)
    const seller = otherSeller(request, usual, own)
    if (seller) throw refused(seller, variable)
  }
  // Anthropic's SDKs add /v1 to a base URL. The AI SDK adds it only if that URL is Anthropic's own.
  if (base.endsWith('/v1') && rest.startsWith('/v1/')) url.pathname = base + rest.slice(3)
  else if (variable.startsWith('ANTHROPIC_') && base === '' && /^\/(?:messages|models|files|skills)\b/.test(rest))
    url.pathname = `/v1${rest}`
  return url
}
