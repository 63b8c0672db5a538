// Whether a value stands in some text as itself, and not as a part of a longer word or number.
import { decimal } from '../record/coercions.js'
import { normalText } from '../text/forms.js'

// These scripts put no space between words, or between a word and a number, so there is no boundary to look for.
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Thai', 'Lao', 'Khmer', 'Myanmar', 'Tibetan']
const JOINS_AFFIXES = ['Hangul', 'Arabic', 'Hebrew']
const scripts = (names: string[]): string => `[${names.map((name) => `\\p{sc=${name}}`).join('')}ー]`
const WORD = String.raw`(?!${scripts([...UNSPACED, ...JOINS_AFFIXES])})[\p{L}\p{N}\p{M}_]`
/** How the particles and titles begin that Korean joins to the end of a noun. */
const KOREAN_ENDING =
  /^(?:[은는이가을를의에께와과도만로랑나님씨라요야아들뿐인일예였고며]|한테|으로|부터|까지|처럼|보다|입니|하고|밖에|마다|조차|대로)/
/** The conjunctions, prepositions and articles that Arabic and Hebrew join to the start of a word. */
const SEMITIC_PREFIX = /(?:^|[^\p{L}\p{M}])(?:[وف]?[بلك]?(?:ال)?|[وف]?لل|ו?ש?[בלכמ]?ה?)$/u

const DIGITS = String.raw`(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![.\p{L}])\.\d+)(?:[eE][+-]?\d+)?`
const numbers = (after: string): RegExp =>
  new RegExp(String.raw`(?<!${WORD}|\d\.)(?:[-\u2212]\p{Sc}?)?${DIGITS}(?!${after}|\.\d)`, 'gu')
let made: Record<'number' | 'numberWithUnit' | 'joined', RegExp> | undefined
/** Making these takes milliseconds, which a worker that looks for no value should not spend. */
const patterns = (): NonNullable<typeof made> =>
  (made ??= {
    number: numbers(WORD),
    numberWithUnit: numbers(String.raw`\d`),
    joined: new RegExp(`^(?:(?:${WORD}){2}|(?:(?=[\\p{L}\\p{M}])(?!ー)${scripts(JOINS_AFFIXES)}){2})$`, 'u'),
  })
const PLAIN_NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?$/

const valueOfToken = (token: string): string =>
  decimal(
    token
      .replace('−', '-')
      .replace(/[,\p{Sc}]/gu, '')
      .replace(/^(-?)\./, '$10.'),
  )

function hasToken(text: string, part: string, fits: (start: number, end: number) => boolean): boolean {
  for (let at = text.indexOf(part); at !== -1 && at < text.length; at = text.indexOf(part, at + 1)) {
    if (fits(at, at + part.length)) return true
  }
  return false
}

function splitsDecimal(text: string, at: number): boolean {
  return [at - 1, at - 2].some((from) => from >= 0 && /^\d\.\d$/.test(text.slice(from, from + 3)))
}

/** Whether a value stands in `text` as a whole token: `42` is in `$42.00`, and not in `4200`, `A42` or `42.5`. */
export function appearsIn(given: string, value: string | number | bigint): boolean {
  const text = normalText(given)
  if (typeof value !== 'string') {
    const wanted = decimal(String(value))
    // A comma may group thousands or part a list, and `-$5` may be a debt or a line of a list.
    return (text.match(patterns().number) ?? []).some((token) => {
      const readings = [
        token,
        token.replace(/^[-−]\p{Sc}/u, ''),
        ...(text.includes(`[${token}`) ? token.split(',') : []),
      ]
      return readings.some((reading) => valueOfToken(reading) === wanted)
    })
  }
  const joined = (at: number): boolean => at > 0 && patterns().joined.test(text.slice(at - 1, at + 1))
  const hasPrefix = (at: number): boolean => SEMITIC_PREFIX.test(text.slice(Math.max(0, at - 6), at))
  const isWhole = (start: number, end: number): boolean =>
    (!joined(start) || hasPrefix(start)) &&
    (!joined(end) || KOREAN_ENDING.test(text.slice(end, end + 2))) &&
    !splitsDecimal(text, start) &&
    !splitsDecimal(text, end)
  if (hasToken(text, normalText(value), isWhole)) return true
  return /^-?[1-9]\d{0,14}(?:\.\d+)?$/.test(value) && appearsIn(text, Number(value))
}

/**
 * Whether an answer holds `part`. Text may stand inside a word, but a number goes by its value, also where it is
 * written as text or ends one: `7` is in `7kg` and not in `170`, and `$42` is in `$42.00` and not in `$420`.
 */
export function mentions(given: string, value: string | number | bigint | boolean): boolean {
  const [text, part] = [normalText(given), normalText(String(value))]
  if (typeof value === 'boolean') return appearsIn(text.toLowerCase(), part)
  if (typeof value !== 'string' || PLAIN_NUMBER.test(part)) {
    // `7,5` is a decimal in much of the world, where `[7,5]` and `7,5,3` are lists.
    const dotted = text.replace(/(?<![[\d]|\d,)(\d+),(\d\d?)(?!,?\d)/g, '$1.$2')
    return (dotted.match(patterns().numberWithUnit) ?? []).some((token) => valueOfToken(token) === decimal(part))
  }
  const grows = (start: number, end: number): boolean =>
    (/^\d/.test(part) && /\d[.,]?$/.test(text.slice(Math.max(0, start - 2), start))) ||
    (/\d$/.test(part) && /^(?:\d|\.0*[1-9]|,\d{3})/.test(text.slice(end, end + 20)))
  return hasToken(text, part, (start, end) => !grows(start, end))
}
