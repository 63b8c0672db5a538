// A rules file: the matchers, named in YAML or JSON.
import { readDocuments } from '../src/dataset/document.js'
import { fold } from '../src/dataset/names.js'
import { type DatasetFile, errorAt, type Path } from '../src/dataset/source.js'
import { didYouMean, explained } from '../src/errors/user-error.js'
import { isObject, valueAt } from '../src/json/raw.js'
import { blankRecord } from '../src/record/blank.js'
import type { RunRecord } from '../src/record/schema.js'
import { asText, oneLine } from '../src/text/format.js'
import { placeOf } from '../src/text/read-file.js'
import { applyCheck, CHECKS, runCheck } from './checks.js'
import { readRuleValue } from './rule-values.js'

/** One rule, with its arguments as a test would write them. */
export interface Rule {
  name: string
  expect: string
  args: unknown[]
  not: boolean
  line: number | null
}

const KEYS = ['name', 'expect', 'args', 'not']
const NEED_VITEST = ['toPassJudge', 'toMatchTrajectorySnapshot']

function readRule(file: string, source: DatasetFile, at: Path): Rule {
  const refuse = (path: Path, problem: string) => errorAt(file, source.lineOf(path), problem)
  const shown = (value: unknown): string => `\`${oneLine(asText(value), 40)}\``
  const given = valueAt(source.value, at)
  if (!isObject(given)) throw refuse(at, `a rule must have "name", "expect" and "args", but found ${shown(given)}.`)
  const paths = new Map<string, Path>()
  for (const key of Object.keys(given)) {
    const path = [...at, key]
    if (paths.has(fold(key))) throw refuse(path, `the rule has "${fold(key)}" twice. Remove one.`)
    if (!KEYS.includes(fold(key))) {
      const hint = didYouMean(key, KEYS) || ` The keys are ${KEYS.join(', ')}.`
      throw refuse(path, `a rule has no key "${oneLine(key)}".${hint}`)
    }
    paths.set(fold(key), path)
  }
  const pathOf = (key: string): Path => paths.get(key) ?? [...at, key]
  const [name, expect, args, not = false] = KEYS.map((key) => valueAt(source.value, pathOf(key)))

  if (typeof expect !== 'string') throw refuse(pathOf('expect'), 'expect: name a matcher, such as toHaveCalledTool.')
  if (NEED_VITEST.includes(expect)) throw refuse(pathOf('expect'), `expect: ${expect} works only in a test.`)
  if (!Object.hasOwn(CHECKS, expect)) {
    const hint = /^\.?not\b/.test(expect) ? ' To negate one, add `not: true`.' : didYouMean(expect, Object.keys(CHECKS))
    throw refuse(pathOf('expect'), `expect: there is no matcher "${oneLine(expect)}".${hint}`)
  }
  if (typeof not !== 'boolean') throw refuse(pathOf('not'), `not: expected true or false, but found ${shown(not)}.`)
  if (typeof name === 'object' && name !== null) throw refuse(pathOf('name'), `name: expected text. Put it in quotes.`)
  if (!Array.isArray(args ?? []))
    throw refuse(pathOf('args'), `args: expected a list, such as [grep, edit], but found ${shown(args)}.`)

  const values = (readRuleValue(source, pathOf('args'), refuse) ?? []) as unknown[]
  // A matcher checks its arguments whatever the record holds.
  explained(`${placeOf(file, source.lineOf(pathOf('args')))}: args: `, () => runCheck(expect, blankRecord(), values))
  const label = typeof name === 'string' ? name.trim() : (source.spellingOf(pathOf('name')) ?? '')
  return { name: label || `${not ? 'not.' : ''}${expect}`, expect, args: values, not, line: source.lineOf(at) }
}

/** Where a document keeps its rules: in a list at the top or under `rules`, or as itself. */
function placesIn({ value }: DatasetFile): Path[] {
  const [key, other] = isObject(value) ? Object.keys(value) : []
  const under = key !== undefined && other === undefined && fold(key) === 'rules' ? [key] : []
  const list = valueAt(value, under) ?? []
  return Array.isArray(list) ? list.map((_, at) => [...under, at]) : [under]
}

/** The rules of a file. A rule that is wrong, or no rule at all, throws a `UserError` with the file and line. */
export function readRules(file: string): Rule[] {
  const rules = readDocuments(file).flatMap((source) => placesIn(source).map((at) => readRule(file, source, at)))
  if (rules.length === 0) throw errorAt(file, null, 'the file has no rules. Add at least one.')
  return rules
}

/** How a record breaks a rule of `file`; null if it does not. Some misuse shows only once there is a call to compare with. */
export function breachOf(record: RunRecord, rule: Rule, file: string): string | null {
  return explained(`${placeOf(file, rule.line)}: `, () => applyCheck(record, rule).message)
}
