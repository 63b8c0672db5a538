// How much an output borrows from a rubric. Words are hashed as they are scanned, since cutting a million
// outputs into strings would take longer than reading them.

/** A rubric's words, as hashes. */
export type Vocabulary = ReadonlySet<number>

/** Shorter words carry little of a rubric's meaning. */
const SHORTEST = 4
/** A longer output is measured in this many evenly spaced windows. */
const [WINDOWS, WINDOW] = [8, 256]
const COMMON =
  'about after also anything because been before being both cannot could does each else every from give given ' +
  'have here into just least like made make many more most much must never none only other otherwise over same ' +
  'shall should since some such than that their them then there these they this those unless very were what ' +
  'when where whether which while will with without would your answer response output reply pass fail'

/** Counts the words of a stretch of text, and hands each long enough one to `visit` as a hash that ignores case. */
function scan(text: string, from: number, to: number, visit: (hash: number) => void): number {
  let [words, length, hash, previous] = [0, 0, 0, 0]
  for (let at = from; at <= to; at++) {
    const code = at < to ? text.charCodeAt(at) : 32
    const lower = code < 128 ? code | 32 : code < 0xc0 || code >= 0x2000 ? 0 : foldCase(code)
    if (lower >= 97 && (lower <= 122 || lower >= 0xc0)) {
      hash = (Math.imul(hash, 31) + lower) | 0
      length++
    } else if (length > 0) {
      words++
      if (length >= SHORTEST) visit(hash >> 1)
      length = hash = 0
    }
    // Chinese and Japanese put no spaces between words, so each pair of neighbouring characters stands for one.
    const ideograph = code >= 0x3040 && code <= 0xd7af ? code : 0
    if (ideograph && previous) {
      words++
      visit(previous * 8191 + ideograph)
    }
    previous = ideograph
  }
  return words
}

function foldCase(code: number): number {
  return String.fromCharCode(code).toLowerCase().charCodeAt(0)
}

/** The words of a rubric that say something about what it wants; undefined if there is no such word. */
export function vocabularyOf(rubric = ''): Vocabulary | undefined {
  const words = new Set<number>()
  scan(rubric, 0, rubric.length, (hash) => words.add(hash))
  scan(COMMON, 0, COMMON.length, (hash) => words.delete(hash))
  return words.size > 0 ? words : undefined
}

/** The share of an output's words that are in a vocabulary. */
export function vocabularyShare(output: string, vocabulary: Vocabulary): number {
  let [words, borrowed] = [0, 0]
  const visit = (hash: number): void => {
    if (vocabulary.has(hash)) borrowed++
  }
  if (output.length <= WINDOWS * WINDOW) words = scan(output, 0, output.length, visit)
  else {
    for (let window = 0; window < WINDOWS; window++) {
      const from = Math.floor(((output.length - WINDOW) * window) / (WINDOWS - 1))
      words += scan(output, from, from + WINDOW, visit)
    }
  }
  return words === 0 ? 0 : borrowed / words
}
