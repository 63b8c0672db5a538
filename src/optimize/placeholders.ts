/** The ways that templates mark a hole. The longer forms come first, so that `{{a}}` is not also read as `{a}`. */
const PLACEHOLDER = new RegExp(
  [
    /\{\{\{[^{}\n]{1,200}\}\}\}/,
    /\{\{(?!\s*")[^{}\n]{1,200}\}\}/,
    /\{%[^\n]{1,200}?%\}/,
    /<%[^\n]{1,200}?%>/,
    /\$\{[^{}\n]{1,200}\}/,
    /\{[\p{L}\p{N}_][\p{L}\p{N}_.[\]-]{0,100}(?:![rsa])?(?::[^{}\s"']{1,20})?\}/u,
    /\{\}/,
    /%\(\w{1,100}\)[sdfr]/,
    /(?<![\d%])%[sd](?![a-z])/,
    /\$[A-Za-z_]\w{1,100}/,
  ]
    .map((pattern) => pattern.source)
    .join('|'),
  'gu',
)

/** Filled by position, so that each one counts. */
const POSITIONAL = /^(?:%[sd]|\{\})$/

/** The placeholders of `original` that `rewrite` lacks. Code may match them letter for letter, so this does too. */
export function lostPlaceholders(original: string, rewrite: string): string[] {
  const [before, after] = [placeholdersOf(original), placeholdersOf(rewrite)]
  const count = (all: string[], one: string): number => all.filter((other) => other === one).length
  return [...new Set(before)].filter((one) => count(after, one) < (POSITIONAL.test(one) ? count(before, one) : 1))
}

/** A text's placeholders, in order. */
export function placeholdersOf(text: string): string[] {
  return text.match(PLACEHOLDER) ?? []
}
