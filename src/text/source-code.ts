// Looks at JavaScript and TypeScript as text, where running it would do too much.

const COMMENT = String.raw`\/\/.*|\/\*[\s\S]*?\*\/`
const STRING = String.raw`"(?:\\[\s\S]|[^"\\\n])*"|'(?:\\[\s\S]|[^'\\\n])*'|\x60(?:\\[\s\S]|[^\x60\\])*\x60`
/** A slash starts a pattern only where a value is due. A pattern may hold a lone quote or bracket. */
const PATTERN = String.raw`(?<=[(,=:[]\s{0,20})\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^\/\\\n[])+\/`
const NOT_CODE = new RegExp(`${COMMENT}|${STRING}|${PATTERN}`, 'g')

/** The source with comments, strings and patterns blanked, so that only code is searched. */
export function codeOnly(source: string): string {
  return source.replace(NOT_CODE, (found) => ' '.repeat(found.length))
}

/** A string in source code. `text` is undefined if it takes running the code to know it. */
export interface StringLiteral {
  at: number
  end: number
  text: string | undefined
}

/** The strings of some source code, in order. */
export function stringsIn(source: string): StringLiteral[] {
  return [...source.matchAll(NOT_CODE)].flatMap(({ 0: found, index: at }) => {
    if (found.startsWith('/')) return []
    const isPlain = !/\\[\w\r\n]/.test(found.replaceAll('\\\\', '')) && !/^`.*\$\{/s.test(found)
    return { at, end: at + found.length, text: isPlain ? found.slice(1, -1).replace(/\\(.)/g, '$1') : undefined }
  })
}

/** Where the bracket that opens at `at` closes, in what `codeOnly` gave. */
export function closingBracket(code: string, at: number): number {
  for (let next = at, depth = 0; next < code.length; next++) {
    if ('{[('.includes(code.charAt(next))) depth++
    else if ('}])'.includes(code.charAt(next)) && --depth === 0) return next
  }
  return code.length
}
