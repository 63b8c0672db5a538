import { exactValue, isTooDeep, rawMembers } from '../src/json/raw.js'
import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { oneLine } from '../src/text/format.js'
import { isRaw } from './raw.js'
import { readNames, refuse } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeCalls, labelOf, readWhich, showWhich } from './shared/calls.js'
import { definedKeys, equals, isFields } from './shared/equals.js'
import { type Check, cannotTell, type Outcome } from './shared/finding.js'
import { type ArgPath, keysOf, readPath, showPath } from './shared/path.js'
import { show } from './shared/show.js'

/** A call carried this value in the provider's own text, before any parsing or coercion. */
export const toHaveReceivedRawArg: Check = (record, tool, at, expected, options) => {
  const [names, path, which] = [readNames(tool), readPath(at), readWhich(options, 'some')]
  if (expected === undefined) refuse('The expected value', 'a JSON value, raw() or an asymmetric matcher', expected)
  return {
    ...judgeCalls(record, names, which, (call) => judge(record, call, path, expected), path),
    claim: () => `send ${showPath(path)} to ${showWhich(names, which)} as ${show(expected)}`,
    details: () => callTable(record, { has: (call) => names.has(call.name), path }),
  }
}

function judge(record: RunRecord, call: ToolCall, path: ArgPath, expected: unknown): Outcome {
  const label = (): string => labelOf(record, call)
  const { arguments_raw: raw, arguments_verbatim: verbatim } = call
  if (raw === null) return cannotTell(`the model's text for ${label()} was not captured`)
  const keys = keysOf(path, call.arguments_parsed)
  const whole = keys.length === 0 && isRaw(expected)
  if (!whole && call.arguments_parsed === null && raw.trim() !== 'null') {
    if (isTooDeep(raw)) return cannotTell(`the arguments of ${label()} nest too deep to read`)
    return { pass: false, found: () => `the arguments of ${label()} are not valid JSON` }
  }
  let copies = [whole ? raw : raw.trim() || '{}']
  let doubled: string | undefined
  for (const key of keys.map(String)) {
    const found = copies.map((text) => rawMembers(text).filter((member) => member.key === key))
    if (found.some((members) => members.length > 1)) doubled ??= key
    copies = found.flat().map((member) => member.text)
  }
  const [text] = copies
  if (text === undefined) return { pass: false, found: () => `${label()} has no ${showPath(path)}` }
  if (!whole) doubled ??= doubledKeyIn(text)
  const verdicts = copies.map((copy) => matches(copy, expected, verbatim))
  if (doubled !== undefined) {
    const twice = `${label()} has the key ${show(doubled)} twice, and parsers differ on which counts`
    const mayMatch = verdicts.some((one) => one !== false) || doubledKeyIn(text) !== undefined
    return { pass: mayMatch ? null : false, found: () => twice }
  }
  if (verdicts[0] !== null) return { pass: verdicts[0] === true, found: () => `${label()} sent ${oneLine(text)}` }
  return cannotTell(
    `the arguments of ${label()} were re-serialised before they were recorded, so their exact text is lost. ` +
      'Compare values with toHaveCalledTool(name, args)',
  )
}

function doubledKeyIn(text: string): string | undefined {
  const seen = new Set<string>()
  for (const member of rawMembers(text)) {
    const doubled = seen.has(member.key) ? member.key : doubledKeyIn(member.text)
    if (doubled !== undefined) return doubled
    seen.add(member.key)
  }
  return undefined
}

/** Null where the answer rests on spelling that a re-serialised text may have lost. */
function matches(text: string, expected: unknown, verbatim: boolean): boolean | null {
  if (isRaw(expected)) return verbatim ? text === expected.text : null
  // From 1e21 on, JavaScript itself writes a number with an exponent.
  if (typeof expected === 'bigint' || (Number.isInteger(expected) && Math.abs(Number(expected)) < 1e21)) {
    if (!verbatim) return Number(text) === Number(expected) ? null : false
    return /^-?\d+$/.test(text) && BigInt(text) === BigInt(expected as number | bigint)
  }
  if (typeof expected === 'number') return Number(text) === expected
  if (!Array.isArray(expected) && !isFields(expected)) return equals(exactValue(text), expected)
  const wanted = expected as Record<string, unknown>
  const members = rawMembers(text)
  if (text[0] !== (Array.isArray(expected) ? '[' : '{') || members.length !== definedKeys(wanted).length) return false
  const verdicts = members.map((one) => Object.hasOwn(wanted, one.key) && matches(one.text, wanted[one.key], verbatim))
  return verdicts.includes(false) ? false : verdicts.includes(null) ? null : true
}
