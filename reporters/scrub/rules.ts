// What counts as sensitive. Each built-in pattern is bounded, or can start only where a run of its characters does,
// so its time grows with the length of the text and no faster.

/** A sensitive stretch of a text. */
export interface MatchRange {
  start: number
  end: number
  kind: string
  /** What stands there, with escapes undone. */
  value: string
  /** Whether its surroundings may have given it away, so that it has to be looked for by itself as well. */
  fromContext: boolean
}

/** Finds one kind of sensitive text. */
export type ScrubRule = (text: string) => MatchRange[]

const SECRET_NAME =
  '(?:pass(?:word|wd|phrase)|[_;]pwd|_pass|secret|token|credentials?|(?:api|access|account|private|secret|signing|encryption|subscription)[_ -]?key)'
const SECRET_FIELD = new RegExp(`(?:${SECRET_NAME}|^pwd|cookie)$`, 'i')
const STAND_IN =
  /^(?:null|nil|none|true|false|undefined|string|\[redacted\]|\*+|[{[(]|__[A-Z_]+\d+__|\$(?:\{.*|[A-Z_]+)|\{\{.*|process\.env\b.*)?$/i

const KEY_SHAPES = [
  /(?:sk|pk|rk)[-_](?:ant|proj|live|test|lf|or|svcacct|admin)[-_][\w-]{8,}/,
  /sk-[\w-]{20,}/,
  /(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}/,
  /(?:ABSK|bedrock-api-key-)[A-Za-z0-9+/=]{40,}/,
  /AIza[\w-]{30,}/,
  /(?:ya29\.|GOCSPX-|github_pat_|glpat-|lsv2_|pypi-AgE|tvly-|pcsk_)[\w-]{20,}/,
  /(?:gh[pousr]_|hf_|npm_|gsk_|r8_|xai-|pplx-|whsec_|dapi|shpat_|dop_v1_)[A-Za-z0-9]{30,}/,
  /(?:xox[abeprs]|xapp)-[\w-]{10,}/,
  /SG\.[\w-]{16,32}\.[\w-]{16,}/,
  /hooks\.slack\.com\/services\/[\w/]{20,}/,
]
const LETTER = 'a-z0-9\\u00c0-\\u052f'
const WORD = '[^\\s"\'`&,;<>]'

/** A rule from a pattern. Where a group took part in a match, only the group is sensitive. */
export function ruleOf(kind: string, pattern: RegExp): ScrubRule {
  return (text) => {
    const spans: MatchRange[] = []
    for (let match = pattern.exec(text); match; match = pattern.exec(text)) {
      const group = match.indices?.slice(1).find(Boolean)
      const [start, end] = group ?? [match.index, pattern.lastIndex]
      const value = text.slice(start, end)
      if (!group || !STAND_IN.test(value)) spans.push({ start, end, kind, value, fromContext: group !== undefined })
    }
    return spans
  }
}

/** The rules that always apply. Of two that find the same stretch, the first names it. */
export const BUILT_IN_RULES: ScrubRule[] = [
  ruleOf(
    'private_key',
    /-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:(?!-----)[\s\S]){0,16000}-----END [A-Z0-9 ]{0,50}-----|(?:\s{1,20}[A-Za-z0-9+/=]{16,}){1,300})/g,
  ),
  ruleOf('api_key', new RegExp(`(?<![A-Za-z0-9])(?:${KEY_SHAPES.map((shape) => shape.source).join('|')})`, 'g')),
  ruleOf('jwt', /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*/g),
  ruleOf('token', /authorization["']?\s{0,4}[:=]\s{0,4}["']?(?:bearer |basic |token )?([\w.~+/=-]{8,})/dgi),
  // The word after "bearer" in a sentence has no digit and is short.
  ruleOf('token', /\bbearer {1,4}((?=[\w.~+/-]{0,19}\d|[\w.~+/-]{20})[\w.~+/-]{7,}[\w~+/-]=*)/dgi),
  ruleOf('token', /\bBasic ((?=.[A-Za-z]{0,40}[A-Z0-9=])[A-Za-z0-9+/]{10,}=*)/dg),
  ruleOf('token', /[?&](?:key|sig|(?:x-amz-|x-goog-)?signature)=([\w%.~+/=-]{12,})/dgi),
  ruleOf('token', /\bcookie: {0,4}([\w.-]{1,100}=[^\r\n"']+)/dgi),
  ruleOf('password', /:\/\/[^\s/:"']{0,200}:([^\s/"']{1,500})@/dg),
  ruleOf(
    'secret',
    new RegExp(
      `${SECRET_NAME}["']?[ \\t]{0,20}(?:=>|:=|=(?!=)|:)[ \\t]{0,20}(?:"((?:[^"\\\\\\n]|\\\\.){1,2000})"|'([^'\\n]{1,2000})'|["'\`]?(${WORD}+))`,
      'dgi',
    ),
  ),
  ruleOf('secret', new RegExp(`--[a-z-]{0,30}${SECRET_NAME} ["']?(?!-)(${WORD}+)`, 'dgi')),
  ruleOf('secret', new RegExp(`\\bpass(?:word|phrase) is ["']?((?=${WORD}{0,40}\\d)${WORD}*\\w)`, 'dgi')),
  // The second look back leaves a URL's `password@host` to the rule above.
  ruleOf(
    'email',
    new RegExp(
      `(?<![${LETTER}_.+-])(?=[${LETTER}_.+-]+@[${LETTER}-]{1,63}\\.)(?<!://[^\\s/:"']{0,200}:[^\\s/?#"']{0,200})[${LETTER}_.+-]+@(?:[${LETTER}-]{1,63}\\.){1,8}[a-z\\u00c0-\\u052f]{2,24}`,
      'gi',
    ),
  ),
]

/** Whether the name of a field or a flag says that its value is a secret. */
export function isSecretField(name: string, value: string): boolean {
  return SECRET_FIELD.test(name.slice(-40)) && !STAND_IN.test(value)
}
