// Which values are credentials. A provider may echo a key in an error, and the agent may pass that error anywhere, so
// a value that was once seen as one is taken out of everything that is written.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parseEnv } from 'node:util'

/** Variables whose value is a credential, whatever it looks like. */
const CREDENTIAL_VARIABLE =
  /(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|(?:DB|SQL|SMTP|MAIL|REDIS|MONGO|ADMIN|AUTH)_(?:PASS|PWD)|(?:API|SECRET|PRIVATE|ACCESS|SIGNING|ENCRYPTION|MASTER)_?KEY|BEARER_TOKEN\w*)(?:_?\d+)?$/i
/** Variables such as `STRIPE_KEY` and `SORT_KEY`, whose value is a credential if it looks like one. */
const DOUBTFUL_VARIABLE = /(?:^|_)(?:(?:API)?KEYS?|TOKEN|SECRETS?|PASS|PASSWORD|CREDENTIALS?|AUTH|PAT)(?:_|$)|_PWD$/i
/** Variables that may hold a credential among other things. */
const COMPOUND_VARIABLE = /URL|WEBHOOK|URI$|DSN|PROXY|ENDPOINT|CONNECTION|HEADERS/i
const CREDENTIAL_HEADER = /authorization|api-?key|subscription-key|[-_](?:token|secret|auth|key)$/i
const CREDENTIAL_PARAMETER = /key|token|secret|signature|credential|password|^sig$|^code$/i
const CREDENTIAL_SETTING = /^(?:authorization(?:_token)?|api_?key|\w*access_?token|\w*secret_?(?:access_?)?key)$/i
/** A schema describes values, and holds none. */
const SCHEMA_FIELD = /schema|parameter_definitions|^properties$/i
const ORDINARY_NAME = /idempotency|cache|public_?key|page[-_]token|continuation|partition|_(?:id|name|file|path|dir)$/i

/** Stand-ins such as `ollama` are ordinary words, and replacing digits inside a number would break the JSON. */
const ORDINARY_VALUE = /^(?:[a-z]{8,15}|[\d.]{8,21}|(.)\1+|\[redacted\]|-----[A-Z ]+-----)$/i
/** The password of a URL, or a field such as `AccountKey=…` or `"client_secret": "…"`. */
const INNER_CREDENTIAL =
  /:\/\/[^\s:@/]*:([^\s@/]+)@|(?:key|token|secret|password|authorization)"?\s*[=:]\s*(?:"([^"]+)|(?:bearer |basic )?([^\s;&,]+))/gi
/** The start of an object of request headers, as JSON or `console.log` gives it, of axios's `auth`, or of Node's `rawHeaders`. */
const HEADERS = /(?:[hH]eaders|"auth)(\\*)("?):(?:(?<=rawHeaders\\*"?:) ?\[|[^{\n]{0,30}\{)/g
const FIELD = /([\w-]+)\\*["']?[:,]\s*\\*["']([^"'\\\n]+)/g

/** Every credential so far, in the order found. */
export const secrets: string[] = []
const known = new Set<string>()
let announce: ((secret: string) => void) | undefined

/** Whether a value has a stretch that no one would type as a word: a UUID, or letters mixed with digits or in both cases. */
export function looksRandom(value: string): boolean {
  const isMixed = (run: string): boolean => /\d\D+\d|[a-z][A-Z].*[A-Z]{2}/.test(run)
  return /[\da-f]{8}(?:-[\da-f]{4}){3}-/i.test(value) || (value.match(/[a-z\d]{12,}/gi) ?? []).some(isMixed)
}

/** Keeps a credential out of everything written from now on. */
export function addSecret(secret: string): void {
  if (secret.length < 8 || known.has(secret) || ORDINARY_VALUE.test(secret)) return
  known.add(secret)
  secrets.push(secret)
  announce?.(secret)
}

/** Calls `listener` with each credential, found or yet to be, so that another process can leave it out too. */
export function onSecret(listener: (secret: string) => void): void {
  announce = listener
  for (const secret of secrets) listener(secret)
}

/** Logs are cleaned a line at a time, so each line of a private key counts by itself. */
function addLines(value: string): void {
  for (const line of value.split(/\r?\n|\\n/)) addSecret(line.trim())
}

function addVariable(name: string, value: string): void {
  if (value.includes('://') || value.startsWith('{') || COMPOUND_VARIABLE.test(name)) {
    for (const [, ...found] of value.matchAll(INNER_CREDENTIAL)) addLines(found.join(''))
  }
  // Whoever knows a webhook's address can post to it.
  if (/WEBHOOK/i.test(name))
    for (const part of URL.parse(value)?.pathname.split('/').slice(-1).filter(looksRandom) ?? []) addSecret(part)
  const isCredential = CREDENTIAL_VARIABLE.test(name) || (DOUBTFUL_VARIABLE.test(name) && looksRandom(value))
  // `PRIVATE_KEY` may name the file that holds the key.
  if (isCredential && !value.startsWith('{') && !(/[\\/]/.test(value) && existsSync(value))) addLines(value)
}

/** For each variable's name, the value that it last had; null if it cannot hold a credential. */
const variables = new Map<string, string | null>()

/** Notes the credentials among environment variables. */
export function addSecretsOfEnv(env: Record<string, string | undefined>): void {
  // Reading a value of `process.env` searches the whole environment, so only those that can matter are read.
  for (const name of Object.getOwnPropertyNames(env)) {
    if (!variables.has(name)) {
      const mayHold =
        CREDENTIAL_VARIABLE.test(name) ||
        ((DOUBTFUL_VARIABLE.test(name) || COMPOUND_VARIABLE.test(name)) && !ORDINARY_NAME.test(name))
      variables.set(name, mayHold ? '' : null)
    }
    const last = variables.get(name)
    const value = last === null ? undefined : env[name]
    if (typeof value !== 'string' || value === last) continue
    variables.set(name, value)
    addVariable(name, value)
  }
}

/** Notes the credentials in a project's `.env` files. A worker whose eval file fails to load never tells of those it read. */
export function addSecretsOfEnvFiles(root: string): void {
  for (const entry of readdirSync(root, { withFileTypes: true })) {
    try {
      if (entry.name.startsWith('.env') && !entry.isFIFO())
        addSecretsOfEnv(parseEnv(readFileSync(join(root, entry.name), 'utf8')))
    } catch {
      // What cannot be read here was not read by a worker either.
    }
  }
}

/** Notes a request header's value if it is a credential. */
export function addSecretOfHeader(name: string, value: string): void {
  if (CREDENTIAL_HEADER.test(name) && !ORDINARY_NAME.test(name) && !value.startsWith('AWS4-')) {
    addSecret(value.replace(/^(?:bearer|basic|token) +/i, '').trim())
  }
}

/** Notes the credentials among the headers that a text holds, as the errors and responses of HTTP clients do. */
export function addSecretsOfHeadersIn(text: string): void {
  // Every write comes through here, and `matchAll` would copy the pattern each time.
  for (let found = HEADERS.exec(text); found; found = HEADERS.exec(text)) {
    const { 0: start, 1: escapes, 2: quote, index } = found
    const [fields = ''] = text.slice(index + start.length, index + 16_384).split(start.endsWith('[') ? ']' : '}', 1)
    // Anything but a field of the stored value itself may be source code or a manual, with a placeholder for the key.
    const isField = escapes === '' && quote !== ''
    for (const [, name = '', value = ''] of fields.matchAll(FIELD)) {
      if (/^(?:set-)?cookie$/i.test(name)) for (const part of value.split(/[;=]/).filter(looksRandom)) addSecret(part)
      else if (!(isField ? /[${<]|\bYOUR_/.test(value) : !looksRandom(value)))
        addSecretOfHeader(name === 'password' ? 'authorization' : name, value)
    }
  }
}

/** Notes the credentials that a request hands to its provider, for an MCP server, a search index or another provider. */
export function addSecretsOfSettings(value: unknown): void {
  if (typeof value !== 'object' || value === null) return
  for (const [name, inner] of Object.entries(value)) {
    if (typeof inner !== 'string') {
      if (name === 'authentication') addSecretsOfSettings({ api_key: Object(inner).key })
      if (!SCHEMA_FIELD.test(name)) addSecretsOfSettings(inner)
    } else if (CREDENTIAL_SETTING.test(name)) addSecretOfHeader('authorization', inner)
    else if (/^(?:server_)?url$|^connection_string$/.test(name)) addVariable('URL', inner)
  }
}

/** A URL as stored. The credentials that it held are noted. */
export function withoutCredentials(url: URL): string {
  if (url.search === '' && url.username === '' && url.password === '') return url.href
  const clean = new URL(url)
  addSecret(clean.password || clean.username)
  clean.username = clean.password = ''
  for (const [name, value] of url.searchParams) {
    if (!CREDENTIAL_PARAMETER.test(name)) continue
    addSecret(value)
    clean.searchParams.delete(name)
  }
  return clean.href
}
