// A function's source is part of its judge's hash, which must not depend on what loaded the module.

const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//
const STRING = /(?<quote>["'`])(?<text>(?:\\[\s\S]|(?!\k<quote>)[^\\])*)\k<quote>/
/** A slash starts a pattern only where no value stands before it. */
const PATTERN = /(?<pattern>\/(?<=(?:[(,=:[!&|?>{;]|\breturn)\s*\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\/)/
const LAYOUT = /[\s;]|,(?=\s*[)\]}])/
const TOKEN = new RegExp([COMMENT, STRING, PATTERN, LAYOUT].map(({ source }) => source).join('|'), 'g')

/** Spaces and semicolons count inside a literal: `split(' ')` is not `split('')`. */
function withoutLayout(code: string): string {
  return code.replace(TOKEN, (...match) => {
    const { quote, text, pattern } = match.at(-1) as Partial<Record<string, string>>
    if (text === undefined) return pattern ?? ''
    const content = quote === '`' ? text.replace(/\$\{[^}]*/g, withoutLayout) : text
    return `"${content.replace(/\\(["'`])/g, '$1')}"`
  })
}

/** A function's source without what Vite's and Vitest's transforms change. */
export function sourceOf(fn: unknown): string {
  const code = String(fn).replace(/\(0,\s*__vi\w+__\.([\w$]+)\)|__vi\w+__\.([\w$]+)/g, '$1$2')
  return withoutLayout(code.replaceAll('\r\n', '\n'))
    .replace(/\(([\w$]+)\)=>/g, '$1=>')
    .replaceAll("'", '"')
}
