// Credentials are the one thing that is taken out of what is stored. A provider may echo a key in an error,
// and the agent may pass that error anywhere, so known keys are replaced in everything that is written.

const REDACTED = '[redacted]'
const CREDENTIAL_VARIABLE = /(?:API_?KEY|AUTH_TOKEN|OAUTH_TOKEN|SECRET_ACCESS_KEY|SESSION_TOKEN|BEARER_TOKEN\w*)$/
const CREDENTIAL_HEADER = /authorization|api-?key|subscription-key|[-_](?:token|secret|auth|key)$/i
const NOT_A_CREDENTIAL = /idempotency|cache/i
const CREDENTIAL_PARAMETER = /key|token|secret|signature|credential|password|^sig$|^code$/i

/** Stand-ins such as `ollama` are ordinary words, and replacing digits inside a number would break the JSON. */
const NOT_A_SECRET = /^(?:[a-z]{8,15}|\d{8,21})$/i

const secrets = new Set<string>()
let announce: ((secret: string) => void) | undefined

/** Keeps a credential out of everything written from now on. */
export function addSecret(secret: string): void {
  if (secret.length < 8 || NOT_A_SECRET.test(secret) || secrets.has(secret)) return
  secrets.add(secret).add(encodeURIComponent(secret)).add(JSON.stringify(secret).slice(1, -1))
  announce?.(secret)
}

/** Calls `listener` with each credential found from now on, so that another process can leave it out too. */
export function onSecret(listener: (secret: string) => void): void {
  announce = listener
}

/** Notes the credentials among environment variables. */
export function addSecretsOfEnv(env: Record<string, string | undefined>): void {
  for (const [name, value] of Object.entries(env)) if (value && CREDENTIAL_VARIABLE.test(name)) addSecret(value)
}

/** Notes a request header's value if it is a credential. */
export function addSecretOfHeader(name: string, value: string): void {
  if (CREDENTIAL_HEADER.test(name) && !NOT_A_CREDENTIAL.test(name) && !value.startsWith('AWS4-')) {
    addSecret(value.replace(/^(?:bearer|basic|token) +/i, '').trim())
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

/** Text with every known credential replaced. */
export function redact(text: string): string {
  let clean = text
  for (const secret of secrets) if (clean.includes(secret)) clean = clean.replaceAll(secret, REDACTED)
  return clean
}

/** Bytes with every known credential replaced. */
export function redactBytes(bytes: Buffer): Buffer {
  for (const secret of secrets)
    if (bytes.includes(secret)) return Buffer.from(redact(bytes.toString('latin1')), 'latin1')
  return bytes
}
