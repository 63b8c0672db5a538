import { expect, test } from 'vitest'
import { fromStorable, toRestorable, toStorable } from '../../src/record/storable.js'
import { seeded } from '../support/random.js'

const throughDisk = (value) => fromStorable(JSON.parse(JSON.stringify(toStorable(value))))

test('what is restorable comes back equal', () => {
  const random = seeded(2)
  const odd = [
    undefined,
    2n ** 64n,
    Number.NaN,
    new Date(5),
    new Map([[{ a: 1 }, new Set([1n])]]),
    Buffer.from('é'),
    { $type: 'bigint', value: '1' },
  ]
  for (let round = 0; round < 1000; round++) {
    const value = { plain: random.json(), odd: [random.pick(odd)] }
    expect(toRestorable(value).restorable).toBe(true)
    expect(throughDisk(value)).toStrictEqual(value)
  }
  expect(Object.keys(throughDisk(JSON.parse('{"__proto__": {"polluted": 1}}')))).toEqual(['__proto__'])
})

test('the rest is marked, and no getter runs', () => {
  const revoked = Proxy.revocable({}, {})
  revoked.revoke()
  const withGetter = Object.defineProperty({}, 'secret', { enumerable: true, get: () => expect.unreachable() })
  const values = [() => {}, Symbol('s'), withGetter, revoked.proxy, new (class Order {})(), Promise.resolve()]
  expect(values.map((value) => toRestorable(value).restorable)).toEqual(values.map(() => false))
  expect(toStorable(withGetter)).toEqual({ secret: { $type: 'getter' } })
})

test('a value that appears twice is no cycle', () => {
  const shared = { a: 1 }
  expect(toStorable([shared, shared])).toEqual([shared, shared])
})
