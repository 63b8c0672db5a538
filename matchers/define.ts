import { chai, type MatcherState } from 'vitest'
import type { Attempt } from '../src/attempt/attempt.js'
import { currentScope, isInCallback } from '../src/attempt/scope.js'
import { isThenable } from '../src/boundary/when-done.js'
import { calledAs } from '../src/host/vitest/plain-matchers.js'
import { isObject } from '../src/json/raw.js'
import { type Need, watchReads } from '../src/record/gaps.js'
import { OWN_RECORD, recordPath } from '../src/record/location.js'
import type { Assertion, RunRecord } from '../src/record/schema.js'
import { toStorable } from '../src/record/storable.js'
import { isTurnRecord } from '../src/record/turn-record.js'
import { oneLine, printable } from '../src/text/format.js'
import { isFields } from './shared/equals.js'
import { asClause, hidden, lacks } from './shared/evidence.js'
import { show, spell } from './shared/show.js'

const POLLED_ENTRY = 'runrecord-entry'

/** What the function given to `defineMatcher` returns. */
export interface MatcherVerdict {
  /** Whether the claim holds, before `.not`. Null means that the record cannot tell, and fails either way. */
  pass: boolean | null
  /** Shown on failure. A function is called only then, and is told whether the assertion has `.not`. */
  message: string | ((negated: boolean) => string)
  /** True if what was seen decides it, as when a call was found. Such a verdict stands on a record with gaps. */
  settled?: boolean
  /** What a failure is about, such as a tool's name. A run's failures are grouped by the matcher and this. */
  about?: string | undefined
  /** With `expected`, makes Vitest print a diff. */
  actual?: unknown
  expected?: unknown
}

/** What Vitest expects back from a matcher. */
export interface VitestMatcherResult {
  pass: boolean
  message: () => string
  actual?: unknown
  expected?: unknown
}

/**
 * Makes a matcher for `expect.extend` from a function over a record. The matcher takes `run` or any record, and
 * its verdict is stored in the running case's record. The function may be async; its `this` is Vitest's matcher state.
 * It fails either way if the record may lack some of what it `needs`, which by default is what it reads.
 */
export function defineMatcher<Args extends unknown[]>(
  check: (this: MatcherState, record: RunRecord, ...args: Args) => MatcherVerdict | Promise<MatcherVerdict>,
  { needs }: { needs?: readonly Need[] } = {},
): (this: MatcherState, subject: unknown, ...args: Args) => VitestMatcherResult | Promise<VitestMatcherResult> {
  const unknown = needs?.find((need) => !['tool_calls', 'model_calls', 'cost'].includes(need))
  if (unknown) throw new TypeError(`A matcher needs 'tool_calls', 'model_calls' or 'cost', not ${show(unknown)}.`)
  return function matcher(subject, ...args) {
    const name = calledAs(this) ?? (check.name || 'matcher')
    const record = recordOf(subject, name)
    const attempt = currentScope()?.attempt
    const negated = this.isNot === true
    const place = {
      ...(isTurnRecord(record) && { turn: record.turn.number }),
      ...(isInCallback() && { in_callback: true }),
    }
    const reads = needs ? undefined : watchReads(record)
    const settle = (verdict: MatcherVerdict): VitestMatcherResult => {
      if (typeof verdict?.pass !== 'boolean' && verdict?.pass !== null) {
        throw new TypeError(`${name} must return { pass, message } with a boolean pass, not ${show(verdict)}.`)
      }
      const gap =
        verdict.settled || verdict.pass === null ? undefined : (asClause(reads?.gap()) ?? unmet(record, needs))
      const pass = !gap && verdict.pass === !negated
      const text = (): string => (gap ? `${name} cannot tell from the record: ${gap}.` : textOf(verdict, name, negated))
      const message = pass ? null : withPath(text(), subject, record)
      // The use of a matcher as an asymmetric one is no verdict.
      if (attempt && calledAs(this)) {
        const stored = args.map((arg) => toStorable(readable(arg, 8)))
        const about = gap || verdict.pass === null ? 'the record cannot tell' : verdict.about
        const assertion = { matcher: name, args: stored, negated, soft: this.soft === true, pass, message, ...place }
        keep(this, attempt, pass || !about ? assertion : { ...assertion, about: oneLine(String(about)) })
      }
      return {
        pass: pass !== negated,
        message: () => message ?? '',
        actual: verdict.actual,
        expected: verdict.expected,
      }
    }
    const verdict = check.call(this, reads?.watched ?? record, ...args)
    if (!isThenable(verdict)) return settle(verdict)
    const pending = Promise.resolve(verdict).then(settle)
    return attempt?.assertions.follow(pending) ?? pending
  }
}

/** Stores a verdict. The tries of one `expect.poll` share an entry, which holds the last of them. */
function keep(state: MatcherState, attempt: Attempt, assertion: Assertion): void {
  const at = state.assertion && chai.util.flag(state.assertion, POLLED_ENTRY)
  if (typeof at === 'number') attempt.update('assertions', at, { about: undefined, ...assertion })
  else if (state.poll) chai.util.flag(state.assertion, POLLED_ENTRY, attempt.add('assertions', assertion))
  else attempt.add('assertions', assertion)
}

function unmet(record: RunRecord, needs: readonly Need[] = []): string | undefined {
  return needs
    .map((need) => (need === 'cost' ? (hidden(record, need) ?? lacks(record, 'model_calls')) : lacks(record, need)))
    .find(Boolean)
}

function recordOf(subject: unknown, name: string): RunRecord {
  const record =
    isObject(subject) && 'record' in subject ? (Reflect.get(subject, OWN_RECORD) ?? subject.record) : subject
  if (isObject(record) && Array.isArray(record.tool_calls) && Array.isArray(record.evidence)) return record as RunRecord
  const given = isThenable(subject) ? 'a promise. Await it first' : `${show(subject, 80)}. Write expect(run)`
  throw new TypeError(`${name} takes the run fixture or a record, not ${given}.`)
}

function textOf({ message }: MatcherVerdict, name: string, negated: boolean): string {
  return (typeof message === 'function' ? message(negated) : message) || `${negated ? 'not.' : ''}${name} failed.`
}

function withPath(message: string, subject: unknown, record: RunRecord): string {
  const path = recordPath(record) ?? (isObject(subject) && subject !== record ? subject.path : undefined)
  const text = isTurnRecord(record) ? `Turn ${record.turn.number}: ${message}` : message
  return printable(typeof path === 'string' ? `${text}\n\nRecord: ${path}` : text)
}

function readable(value: unknown, depth: number): unknown {
  if (typeof value !== 'object' || value === null || depth === 0) return value
  const spelt = spell(value)
  if (spelt !== undefined) return spelt
  if (Array.isArray(value)) return value.map((item) => readable(item, depth - 1))
  if (!isFields(value) || 'toJSON' in value) return value
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, readable(field, depth - 1)]))
}
