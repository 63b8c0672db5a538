import { expect, test } from 'vitest'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { reasonOf, withoutValues } from '../../src/record/reason.js'
import { itemsOf } from '../../src/store/items.js'
import { Reasons } from '../../src/store/reasons.js'

const failed = (message, more = {}) =>
  blankRecord({ case_id: 'one', status: 'errored', error: { name: 'Error', message }, ...more })

test.each([
  ['expected +0 to be 1 // Object.is equality', 'expected … to be …'],
  ['expected 3 to be -4.5 // Object.is equality', 'expected … to be …'],
  ["expected { a: [ 1, { b: '}' } ] } to deeply equal { a: [] }", 'expected … to deeply equal …'],
  ["balance: expected undefined to be 'it\\'s 4'", 'balance: expected … to be …'],
  ["The model didn't answer within 30s (request req_01AbC).\nMore", "The model didn't answer within … (request …)."],
  ['ENOENT: no such file, open /tmp/run/a.txt', 'ENOENT: no such file, open …'],
  ['No user ann@example.com at "a text that is cut', 'No user … at …'],
])('%s', (message, bare) => {
  expect(withoutValues(message)).toBe(bare)
})

test("a tool's name stays, and the case's own data goes", () => {
  const about = (name, customer) =>
    reasonOf(
      failed(`"${name}" knows no ${customer} here`, {
        tool_calls: [blankToolCall({ name, arguments_parsed: { customer } })],
      }),
    )
  expect(about('find_v2', 'Ann (Lee)')).toBe('"find_v2" knows no … here')
  expect(about('find_v2', 'Bo Diaz')).toBe('"find_v2" knows no … here')
  expect(about('refund', 'Bo Diaz')).toBe('"refund" knows no … here')
})

test('an outage is the reason, whichever check it then failed', () => {
  const outage = (http_status, message) =>
    reasonOf(failed(message, { llm_calls: [blankLlmCall({ http_status, error: 'Busy', error_kind: 'provider' })] }))
  expect(outage(529, 'expected 1 to be 2')).toBe(outage(529, 'Overloaded'))
  expect(outage(401, 'Overloaded')).toBe('a model call failed: HTTP 401')
})

test('a fault of ours is the reason, even if the provider then refused the next call', () => {
  const llm_calls = [blankLlmCall({ http_status: 400, error: 'Bad', error_kind: 'provider' })]
  const error = { name: 'RunrecordError', message: 'Replay has no answer' }
  expect(reasonOf(failed('', { status: 'errored', llm_calls, error }))).toContain('Replay has no answer')
})

test('a case counts once, under a trial that came out as the case did, and not at all if enough trials passed', () => {
  const trials = (case_id, rate, ...all) =>
    all.flatMap((fields, at) =>
      itemsOf(failed('Broke', { case_id, trial: at + 1, trials: 3, min_trial_pass_rate: rate, ...fields }), null),
    )
  const [passed, wrong] = [
    { status: 'passed', error: null },
    { status: 'failed', error: { name: 'AssertionError', message: 'Wrong' } },
  ]
  const items = [
    ...trials('mixed', 1, {}, wrong, passed),
    ...trials('lenient', 0.6, passed, wrong, passed),
    ...trials('cut', 1, passed),
  ]
  expect(Reasons.of(items).groups()).toMatchObject([
    { reason: 'Wrong', cases: ['mixed'], example: { trial: 2 } },
    { reason: 'some trials did not run', cases: ['cut'] },
  ])
})

test('a baseline that stores no reasons marks none as new', () => {
  const items = itemsOf(failed('Broke'), null)
  const old = Reasons.of(items.map(({ reason, ...item }) => item))
  expect(old.groups()[0].reason).toBe('Broke')
  expect(Reasons.of(items).groups(old)[0]).not.toHaveProperty('is_new')
  expect(Reasons.of(items).groups(Reasons.of([]))[0].is_new).toBe(true)
  expect(Reasons.of(items).groups(Reasons.of(items))[0].is_new).toBe(false)
})
