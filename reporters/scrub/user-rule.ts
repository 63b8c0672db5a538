// A pattern of the user's. It can backtrack without end, so a search that could take long is given a time limit.
import { createContext, Script } from 'node:vm'
import { UserError } from '../../src/errors/user-error.js'
import { messageOf } from '../../src/record/storable.js'
import type { ScrubRule } from './rules.js'

const MOST_SECONDS = 20
/** About a second's work. */
const MOST_UNTIMED_STEPS = 1e8
/** Too short for even an exponential search to last. */
const NEVER_TIMED = 8

/**
 * The length of text from which a search is timed, since timing costs a thread. With k repeats it takes up to
 * length^(k + 1) steps, and a repeated group can take exponential time. An escaped sign counts too, which is safe.
 */
function timedFrom(source: string): number {
  if (/\)[*+{]/.test(source)) return NEVER_TIMED
  const repeats = source.match(/[*+?]|\{\d+,/g)?.length ?? 0
  return Math.max(NEVER_TIMED, MOST_UNTIMED_STEPS ** (1 / (repeats + 1)))
}

/** The rule for the user's `nth` pattern: a regular expression, bare or as `/source/flags`. No error repeats it. */
export function userRule(given: string, nth: number, mostSeconds = MOST_SECONDS): ScrubRule {
  const [, source = given, flags = ''] = /^\/(.+)\/([gimsu]*)$/s.exec(given) ?? []
  if (source === '') throw new UserError(`--pattern number ${nth} is empty. Give a regular expression.`)
  let pattern: RegExp
  try {
    pattern = new RegExp(source, `${flags.replace('g', '')}g`)
  } catch (error) {
    const why = messageOf(error).split(': ').at(-1)
    throw new UserError(`--pattern number ${nth} is not a regular expression (${why}). Escape signs such as ( with \\.`)
  }
  const fromContext = /\(\?<?[=!]/.test(source)
  const find: ScrubRule = (text) =>
    Array.from(text.matchAll(pattern)).flatMap(({ 0: value, index: start }) =>
      value === '' ? [] : { start, end: start + value.length, kind: 'pattern', value, fromContext },
    )
  const [search, context, least] = [new Script('find(text)'), createContext({ find, text: '' }), timedFrom(source)]
  return (text) => {
    if (text.length < least) return find(text)
    try {
      return search.runInContext(Object.assign(context, { text }), { timeout: mostSeconds * 1000 })
    } catch {
      throw new UserError(
        `--pattern number ${nth} did not get through one text in ${mostSeconds} seconds. ` +
          'Bound its repeats, with {1,64} for +, and put no repeat inside another, as (a+)+ does.',
      )
    }
  }
}
