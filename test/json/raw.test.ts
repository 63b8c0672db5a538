import { expect, test } from 'vitest'
import { isTooDeep, parseArguments, rawMembers, rawSlice } from '../../src/json/raw.js'
import { seeded } from '../support/random.js'

test('slices the exact text, and the last of a doubled key', () => {
  const json = ' { "a" : 42.0, "b\\u0022": [1e3, {"c": "x\\\\"}], "a": 9007199254740993 } '
  expect(rawSlice(json, ['a'])).toEqual({ text: '9007199254740993', doubled: true })
  expect(rawSlice(json, ['b"', 1, 'c'])).toEqual({ text: '"x\\\\"', doubled: false })
  expect([rawSlice(json, ['z']), rawSlice(json, ['a', 0])]).toEqual([undefined, undefined])
})

test('members agree with JSON.parse on any value, however it is spaced', () => {
  const random = seeded(1)
  for (let round = 0; round < 2000; round++) {
    const value = random.json()
    const members = rawMembers(JSON.stringify(value, null, random.pick([0, 1, '\t'])))
    const expected = typeof value === 'object' && value !== null ? Object.entries(value) : []
    expect(members.map(({ key, text }) => [key, JSON.parse(text)])).toEqual(expected)
  }
})

test('deep nesting is sliced, but not parsed', () => {
  const deep = `{"a":${'['.repeat(1e5)}${']'.repeat(1e5)},"b":1}`
  expect([rawSlice(deep, ['b']).text, isTooDeep(deep), parseArguments(deep)]).toEqual(['1', true, null])
  expect(isTooDeep(JSON.stringify('['.repeat(1000)))).toBe(false)
})

test('empty arguments are an empty object, and broken ones null', () => {
  expect(['', '{"a":', '{"a":1}'].map(parseArguments)).toEqual([{}, null, { a: 1 }])
})
