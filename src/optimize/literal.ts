// Rewrites the text of an `optimizable(name, text)` call in source code. Whatever is not plainly that is refused.

const GAP = String.raw`(?:\s|//[^\n]*\n|/\*(?:[^*]|\*(?!/))*\*/)*`
const LITERAL = String.raw`'(?:[^'\\\n]|\\\r\n|\\[^])*'|"(?:[^"\\\n]|\\\r\n|\\[^])*"|\x60(?:[^\x60\\$]|\\[^]|\$(?!\{))*\x60`
const CALL = new RegExp(String.raw`(?<![\w$])optimizable${GAP}\(${GAP}(${LITERAL})${GAP},${GAP}`, 'g')
const LAST_ARGUMENT = new RegExp(`^(?:${LITERAL})(?=${GAP}(?:,${GAP})?\\))`)
const ESCAPE = /\\(?:u\{([\da-fA-F]{1,6})\}|u([\da-fA-F]{4})|x([\da-fA-F]{2})|(\r?\n|[\u2028\u2029])|([\s\S]))/g
const NAMED_ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', f: '\f', v: '\v', 0: '\0' }

/** The string that a literal stands for. A template reads every line ending as a line feed. */
function decode(literal: string): string {
  return literal
    .slice(1, -1)
    .replace(/\r\n?/g, '\n')
    .replace(ESCAPE, (_, point, unit, byte, continued, char) => {
      const hex = point ?? unit ?? byte
      if (hex !== undefined) return String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff))
      return continued === undefined ? (NAMED_ESCAPES[char] ?? char) : ''
    })
}

/** A literal for `text`. A template keeps its lines as lines. */
function encode(text: string, quote: string, newline: string): string {
  const escaped = (part: string): string =>
    JSON.stringify(part)
      .slice(1, -1)
      .replace(/\\(.)/g, (whole, char) => (char === '"' ? char : whole))
      .replaceAll(quote, `\\${quote}`)
      .replace(/[\u2028\u2029]/g, (char) => `\\u${char.charCodeAt(0).toString(16)}`)
  const body = quote === '`' ? text.split('\n').map(escaped).join(newline).replaceAll('${', '\\${') : escaped(text)
  return quote + body + quote
}

/** Where the second argument starts in each call that marks `name`, comment lines aside. */
export function callsOf(source: string, name: string): number[] {
  return [...source.matchAll(CALL)]
    .filter(
      ({ index }) => !/^\s*(?:\/\/|\/?\*(?!.*\*\/))/.test(source.slice(source.lastIndexOf('\n', index) + 1, index)),
    )
    .filter((call) => decode(call[1] ?? '') === name)
    .map((call) => call.index + call[0].length)
}

/** The source with `after` in place of the argument at `at`; undefined unless that is one plain literal of `before`. */
export function replaceLiteral(source: string, at: number, before: string, after: string): string | undefined {
  const literal = LAST_ARGUMENT.exec(source.slice(at))?.[0]
  if (literal === undefined || decode(literal) !== before) return undefined
  const written = encode(after, literal.charAt(0), source.includes('\r\n') ? '\r\n' : '\n')
  return source.slice(0, at) + written + source.slice(at + literal.length)
}
