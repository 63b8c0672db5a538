// Takes known credentials out of a text: whole, in a usual encoding, or as the piece that is left where someone
// shortened a message. Any match is long enough to cover one of the places that are probed, so a text is read only at
// every few characters, however many credentials there are.
import { changedEnvironment } from '../host/node/environment.js'
import { addSecretsOfEnv, addSecretsOfHeadersIn, secrets } from './credentials.js'

const REDACTED = '[redacted]'
/** The shortest piece of a key that is taken out. */
const PIECE = 16
/** The characters that one probe reads. */
const PROBED = 4
/** An agent that signs a new token for each request would fill the memory, so later ones are found only whole. */
const MOST_INDEXED_IN_PIECES = 200

/** One way to write a credential. */
interface Spelling {
  text: string
  /** How much of it must be there. */
  least: number
  /** As many asterisks in the same encoding, which keep the bytes around them readable. */
  mask?: string
}

/** A stretch of a text, and what takes its place. */
export interface Replacement {
  start: number
  end: number
  text: string
}

const places = new Map<number, [spelling: Spelling, offset: number][]>()
/** One bit for each key of `places`, since testing a bit is much quicker than asking the map. */
const bits = new Int32Array(1 << 15)
let indexed = 0
let stride = PIECE - PROBED + 1

function hashAt(text: string, at: number): number {
  const four =
    text.charCodeAt(at) ^
    (text.charCodeAt(at + 1) << 8) ^
    (text.charCodeAt(at + 2) << 16) ^
    (text.charCodeAt(at + 3) << 24)
  return Math.imul(four, 0x9e3779b1) >>> 12
}

function index(spelling: Spelling): void {
  const { text, least } = spelling
  stride = Math.min(stride, least - PROBED + 1)
  for (let at = least < text.length ? 0 : Math.max(0, least - PIECE); at + PROBED <= text.length; at++) {
    const hash = hashAt(text, at)
    bits[hash >>> 5] = (bits[hash >>> 5] as number) | (1 << hash)
    if (!places.get(hash)?.push([spelling, at])) places.set(hash, [[spelling, at]])
  }
}

/** The characters of base64 that `bytes` decide alone when `before` other bytes of their group come first. */
function inBase64(bytes: Buffer, before: number, encoding: 'base64' | 'base64url'): string {
  const text = Buffer.concat([Buffer.alloc(before), bytes]).toString(encoding)
  return text.slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3))
}

function spellingsOf(secret: string): Spelling[] {
  const whole = (text: string, mask?: string): Spelling => ({ text, least: text.length, mask })
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1)
  const bytes = Buffer.from(secret)
  const inUrl = encodeURIComponent(bytes.toString())
  const plain = [secret, bytes.toString('latin1'), inUrl, escaped(secret), escaped(escaped(secret))]
  const all = [...plain, secret.replaceAll('/', '\\/')].map((text) => whole(text))
  // The header and the claims of a JSON Web Token start with `eyJ`, and other tokens have the same.
  const runs = (secret.match(/[\w+/=-]{17,}/g) ?? []).filter(
    (run) => /\d|[a-z][A-Z]/.test(run) && !run.startsWith('eyJ'),
  )
  const inPieces = indexed < MOST_INDEXED_IN_PIECES
  if (inPieces) for (const text of runs) all.push({ text, least: PIECE })
  const stars = Buffer.alloc(bytes.length, '*')
  all.push(whole(bytes.toString('hex'), stars.toString('hex')))
  for (const before of [0, 1, 2]) {
    for (const encoding of ['base64', 'base64url'] as const) {
      const spelling = whole(inBase64(bytes, before, encoding), inBase64(stars, before, encoding))
      all.push(inPieces && runs[0] === secret ? { ...spelling, least: Math.min(spelling.least, 22) } : spelling)
    }
  }
  return [...new Map(all.map((spelling) => [spelling.text, spelling])).values()]
}

/** Where a replacement may start: not inside one of JSON's escapes, such as `\n` or `\u001b`. */
function afterEscape(text: string, start: number): number {
  const open = /(?<!\\)(?:\\\\)*\\(u[\da-f]{0,3})?$/.exec(text.slice(Math.max(0, start - 16), start))
  return open ? start + (open[1] ? 5 - open[1].length : text[start] === 'u' ? 5 : 1) : start
}

function matchAt(text: string, at: number, spelling: Spelling, offset: number): Replacement | undefined {
  const shift = at - offset
  let [start, end] = [at, at]
  while (end - shift < spelling.text.length && text[end] === spelling.text[end - shift]) end++
  while (start > shift && text[start - 1] === spelling.text[start - 1 - shift]) start--
  if (end - start < spelling.least) return undefined
  if (spelling.mask) return { start, end, text: spelling.mask.slice(start - shift, end - shift) }
  // A row of digits, or of one letter, is ordinary even where a key has it too.
  if (end - start < spelling.text.length && /^(?:[\d-]+|.?(.)\1+.?)$/.test(text.slice(start, end))) return undefined
  return { start: afterEscape(text, start), end, text: REDACTED }
}

/** The stretches of a text that hold a known credential, in order and apart. */
export function findSecrets(text: string): Replacement[] {
  for (; indexed < secrets.length; indexed++) spellingsOf(secrets[indexed] as string).forEach(index)
  const found: Replacement[] = []
  for (let at = 0, step = stride, last = text.length - PROBED; at <= last; at += step) {
    const hash = hashAt(text, at)
    if (((bits[hash >>> 5] as number) & (1 << hash)) === 0) continue
    for (const [spelling, offset] of places.get(hash) ?? []) {
      const match = matchAt(text, at, spelling, offset)
      if (match) found.push(match)
    }
  }
  const apart: Replacement[] = []
  for (const match of found.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const before = apart.at(-1)
    if (!before || match.start >= before.end) apart.push(match)
    else if (match.end > before.end) {
      if (before.text !== REDACTED) before.text += match.text.slice(before.end - match.start)
      before.end = match.end
    }
  }
  return apart
}

/** A text with each of some stretches, which are in order and apart, replaced. */
export function replaceIn(text: string, replacements: readonly Replacement[]): string {
  let [result, copied] = ['', 0]
  for (const { start, end, text: instead } of replacements) {
    result += text.slice(copied, start) + instead
    copied = end
  }
  return result + text.slice(copied)
}

/** A text without the credentials that are known by now. */
export function withoutSecrets(text: string): string {
  if (secrets.length === 0) return text
  const clean = replaceIn(text, findSecrets(text))
  if (!clean.includes('Buffer')) return clean
  // `JSON.stringify` gives a Buffer as a list of numbers.
  return clean.replace(/(?<=Buffer\\*",\s*\\*"data\\*":\s*\[)[\d,\s]+(?=\])/g, (list) => {
    const bytes = Buffer.from(list.split(',').map(Number))
    const found = findSecrets(bytes.toString('latin1'))
    for (const { start, end } of found) bytes.fill('*', start, end)
    return found.length > 0 ? bytes.join() : list
  })
}

/** Notes the credentials that have turned up since the last write, in the environment or in `text` itself. */
export function lookForSecrets(text: string): void {
  addSecretsOfEnv(changedEnvironment() ?? {})
  addSecretsOfHeadersIn(text)
}

/** A text as it may be written. */
export function redact(text: string): string {
  lookForSecrets(text)
  return withoutSecrets(text)
}
