import { expect, test } from 'vitest'
import { checkOptions } from '../../src/options/check.js'
import { AMOUNT, COUNT, either, listOf, mapOf, objectOf, RATE, TEXT } from '../../src/options/rules.js'

const RULES = {
  trials: COUNT,
  files: listOf(TEXT),
  prices: mapOf(objectOf({ input: AMOUNT, output: AMOUNT }, ['input', 'output'])),
  tags: mapOf(either(RATE, objectOf({ min: RATE }))),
}
const check = (given) => () => checkOptions('f()', given, RULES)

test('sound options pass, and one that is undefined counts as absent', () => {
  expect(check({ trials: undefined, files: ['a'], tags: { a: 1, b: { min: 0 } } })).not.toThrow()
})

test('every problem is named with its path', () => {
  const given = {
    trails: 2,
    files: ['a', undefined],
    prices: { m: { input: NaN } },
    tags: { a: 80, b: { toString: 1 } },
  }
  expect(check(given)).toThrowErrorMatchingInlineSnapshot(`
    [RunrecordError: f(): there is no option "trails". Did you mean "trials"?
    files[1] must be a string that is not empty, not undefined.
    prices.m.input must be a number of at least 0, not NaN.
    prices.m.output is missing. Give a number of at least 0.
    tags.a must be a number from 0 to 1, such as 0.8, or an object with min, not 80.
    tags.b: there is no option "toString". The options are min.]
  `)
  expect(check([])).toThrow('f(): the options must be an object, not [].')
})
