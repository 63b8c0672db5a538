import { expect, test } from 'vitest'
import { matchExpected, scorerOutput } from '../../src/judge/expected.js'
import { toStorable } from '../../src/record/storable.js'
import { answered } from '../support/answered.js'

class Decision {
  constructor(decision) {
    this.decision = decision
  }
}
const of = (expected, returned, said?) => ({ ...answered(returned, said), expected: toStorable(expected) })
const passes = (mode, ...given) => matchExpected(of(...given), mode) === true
const APPROVE = '{"decision":"approve"}'

test.each([
  [
    7,
    ['There are 7.', '7.0', '7kg', '[3,7]', '5-7', '7개', 7, { n: 7 }],
    ['170', '7.5', '-7', '−7', '-$7', '.7', '7,5 kg', '7,000', 'A7', 17],
  ],
  ['7', ['There are 7.', 7], ['170', '0.7']],
  [1200, ['$1,200.00'], ['11,200']],
  ['$42', ['$42.', '$42.00', '$42, sorry'], ['$420', '$42.50', '$42,000']],
  ['refund', ['It was refunded.', { action: 'refund' }], ['Refund']],
  [true, ['True.', true], ['untrue', false]],
  ['say "hi"\r\nnow', [{ note: 'I say "hi"\nnow' }], ['say hi']],
  ['Caf\u00e9', ['Cafe\u0301 Nord'], ['Cafe']],
  ['Cafe', ['Cafe Nord'], ['Cafe\u0301']],
  [['mug', 2], ['2 mugs', new Set(['mug', 2])], ['12 mugs']],
  ['["mug", "plate"]', ['a plate and a mug'], ['a mug']],
  ['[1]', ['As [1] says'], ['1 mug']],
  [{ a: 1 }, [{ b: 2, a: 1 }, '{ "a": 1 }'], [{ a: 10 }]],
  ['9007199254740993', [9007199254740993n], ['9007199254740992']],
])('contains %j', (expected, right, wrong) => {
  expect(right.filter((one) => !passes('contains', expected, one))).toEqual([])
  expect(wrong.filter((one) => passes('contains', expected, one))).toEqual([])
})

test.each([
  ['Caf\u00e9', ['Cafe\u0301', ' Caf\u00e9\n'], ['Cafe']],
  ['a\r\nb', ['a\nb'], ['a b']],
  ['1.10', ['1.10', 1.1], ['1.1']],
  ['TRUE', [true], [false]],
  [7, [7, '7', '7.0', 7n], [8, '170', [7]]],
  [0, [0, -0], [false, '']],
  [false, [false, 'false'], [0, true]],
  ['{"b": 2, "a": 1}', [{ a: 1, b: 2 }, '{"a":1,"b":2}', '```json\r\n{"a":1,"b":2}\r\n```'], [{ a: 1 }]],
  [{ a: 1 }, [{ a: 1, b: undefined }, new Map([['a', 1]])], [{ a: '1' }, { a: 1, b: null }]],
  [{ decision: 'd\u00e9ny' }, [new Decision('de\u0301ny')], [new Decision('approve')]],
  [['a'], [new Set(['a'])], ['a']],
  ['2020-01-02T00:00:00.000Z', [new Date('2020-01-02')], [new Date(0)]],
  [{ id: 9007199254740993n }, ['{"id":9007199254740993}'], ['{"id":9007199254740992}']],
])('by default, %o', (expected, right, wrong) => {
  expect(right.filter((one) => !passes(undefined, expected, one))).toEqual([])
  expect(wrong.filter((one) => passes(undefined, expected, one))).toEqual([])
})

test.each([undefined, 'exact', 'contains', 'json'])(
  "in mode %s, what was returned overrules the model's text",
  (mode) => {
    for (const expected of [APPROVE, { decision: 'approve' }]) {
      expect(passes(mode, expected, { decision: 'approve' }, 'Let me see.')).toBe(true)
      expect(passes(mode, expected, { id: 'c', usage: {}, choices: [APPROVE] }, APPROVE)).toBe(true)
      expect(passes(mode, expected, { decision: 'deny' }, APPROVE)).toBe(false)
      expect(passes(mode, expected, new Decision('deny'), APPROVE)).toBe(false)
    }
    expect(passes(mode, '7', 7, 'I count seven.')).toBe(true)
    expect(passes(mode, '7', 8, '7')).toBe(false)
    expect(passes(mode, '7', { answer: '8' }, '7')).toBe(false)
  },
)

test('a wrapper leaves text in place, and is no expected object', () => {
  expect(passes(undefined, APPROVE, { steps: 1 }, APPROVE)).toBe(true)
  expect(passes(undefined, { decision: 'approve' }, { error: 'Failed' }, APPROVE)).toBe(false)
})

test.each([[''], [' '], [[]], ['[]'], [{}], [['a', null]]])('any output would contain %j', (expected) => {
  expect(() => passes('contains', expected, 'a null')).toThrow('is empty')
})

test('a difference that cannot be seen is spelled out', () => {
  expect(matchExpected(of('42 kg', '42\u00a0kg'), undefined).evidence).toBe('Expected "42 kg", got "42\\u00a0kg".')
})

test('a scorer gets the output in the form of expected', () => {
  expect(scorerOutput(of({ a: 1 }, { a: 2 }, 'Done'))).toEqual({ a: 2 })
  expect(scorerOutput(of(7, 8))).toBe(8)
  expect(scorerOutput(of('{"a":1}', { a: 2 }, 'Done'))).toBe('{"a":2}')
  expect(scorerOutput(of(null, { a: 2 }))).toBe('{"a":2}')
  expect(scorerOutput(of(['a'], 'a'))).toBe('a')
})
