import { expect, test } from 'vitest'
import { applyCheck } from '../../matchers/checks.js'
import { coercionsOf } from '../../src/record/coercions.js'
import { seeded } from '../support/random.js'
import { call, handled, record, using } from './records.js'

test('names a bad rule', () => {
  expect(() => applyCheck(record(), { expect: 'toHaveCaledTool' })).toThrow('Did you mean "toHaveCalledTool"?')
  expect(() => applyCheck(record(), { expect: 'constructor' })).toThrow('Unknown matcher')
  expect(() => applyCheck(record(), { expect: 'toHaveNoPermissionDenials', args: [1] })).toThrow('takes no arguments')
})

test('any JSON matches itself and shows no coercion, and any cut of it can be judged', () => {
  const random = seeded(1)
  for (let round = 0; round < 300; round++) {
    const value = { [random.text()]: random.json(), v: random.json() }
    const text = JSON.stringify(value, null, random.int(3))
    const whole = handled('t', text, value)
    expect(coercionsOf(whole)).toEqual([])
    expect(using('toHaveReceivedRawArg').is(record([whole]), 't', [], value)).toBe(true)
    expect(using('toHaveReceivedArg').is(record([whole]), 't', 'v', value.v)).toBe(true)
    const cut = record([handled('t', text.slice(0, 1 + random.int(text.length - 1)), value)])
    expect(using('toHaveNoCoercedArgs').is(cut)).toBe(false)
  }
})

test('pairs entries with calls whenever some order of the calls fits', () => {
  const random = seeded(2)
  const fits = ([entry, ...rest], names) =>
    !entry || names.some((name, at) => entry.includes(name) && fits(rest, names.toSpliced(at, 1)))
  const name = () => random.pick(['a', 'b', 'c', 'd'])
  for (let round = 0; round < 300; round++) {
    const names = Array.from({ length: 5 }, name)
    const entries = Array.from({ length: 5 }, () => [name(), name()])
    const list = entries.map((any) => ({ name: any }))
    expect(using('toHaveCalledTools').is(record(names), list, { match: 'only' })).toBe(fits(entries, names))
  }
})

test('keeps a long, hostile transcript short and printable', () => {
  const calls = Array.from({ length: 500 }, (_, at) =>
    call(at === 250 ? 'pay' : '\x1b[2J', `{"n":"${'x'.repeat(999)}"}`),
  )
  const message = using('toHaveReceivedRawArg').says(record(calls), 'pay', 'n', 1)
  expect(message).toMatch(/251 +pay/)
  expect(message).not.toContain('\x1b')
  expect(message.length).toBeLessThan(4000)
})
