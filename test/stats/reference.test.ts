import { expect, test } from 'vitest'
import { benjaminiHochberg } from '../../src/stats/benjamini-hochberg.js'
import { lowerMedian, mean, quantile } from '../../src/stats/describe.js'
import { t95 } from '../../src/stats/distributions.js'
import { fisherGreater } from '../../src/stats/fisher.js'
import { cohenKappa } from '../../src/stats/kappa.js'
import { mcnemarExact, signTest } from '../../src/stats/mcnemar.js'
import { passAtK, passHatK } from '../../src/stats/pass-k.js'
import { seededRandom, shuffled } from '../../src/stats/random.js'
import { spearman } from '../../src/stats/spearman.js'
import { tango } from '../../src/stats/tango.js'
import { wilson } from '../../src/stats/wilson.js'

const near = (value, digits = 4) => expect.closeTo(value, digits)

test('wilson', () => {
  expect(wilson(8, 10)).toEqual({ low: near(0.4902), high: near(0.9433) })
  expect([wilson(0, 7).low, wilson(7, 7).high, wilson(0, 0), wilson(3, 2)]).toEqual([0, 1, null, null])
})

test('mcnemarExact and signTest', () => {
  expect([mcnemarExact(0, 0), mcnemarExact(6, 0), mcnemarExact(1, 9), signTest(0, 5)]).toEqual([
    1,
    1 / 32,
    22 / 1024,
    1 / 16,
  ])
  // At this size the normal curve is a close check: z = 1.999.
  expect(mcnemarExact(501_000, 499_000)).toBeCloseTo(0.045608, 5)
})

test('passAtK and passHatK', () => {
  expect([passAtK(5, 2, 2), passHatK(5, 2, 2), passAtK(5, 1, 1), passHatK(5, 2, 3)]).toEqual([
    near(0.7, 12),
    near(0.1, 12),
    0.2,
    0,
  ])
  expect([passAtK(2, 1, 3), passHatK(2, 1, 3), passAtK(0, 0, 0)]).toEqual([null, null, null])
  expect(passHatK(1e6, 1e6 - 1, 5e5)).toBeCloseTo(0.5, 9)
})

test('cohenKappa', () => {
  expect(
    cohenKappa([
      [20, 5],
      [10, 15],
    ]),
  ).toBe(0.4)
  expect([
    cohenKappa([
      [9, 0],
      [0, 0],
    ]),
    cohenKappa([]),
  ]).toEqual([null, null])
})

test('benjaminiHochberg', () => {
  expect(benjaminiHochberg([0.04, 0.01, 0.03, 0.9])).toEqual([near(0.16 / 3), 0.04, near(0.16 / 3), 0.9])
  expect(benjaminiHochberg([])).toEqual([])
})

test('fisherGreater', () => {
  expect(
    fisherGreater([
      [3, 1],
      [1, 3],
    ]),
  ).toBeCloseTo(17 / 70, 12)
  expect(
    fisherGreater([
      [0, 0],
      [0, 0],
    ]),
  ).toBe(1)
  // z = 1.998, from the normal curve.
  expect(
    fisherGreater([
      [250_500, 249_500],
      [249_500, 250_500],
    ]),
  ).toBeCloseTo(0.022858, 5)
})

test('tango', () => {
  expect(tango(0, 0, 10)).toEqual({ low: near(-0.2775), high: near(0.2775) })
  expect([tango(4, 0, 4).high, tango(0, 4, 4).low, tango(0, 0, 0)]).toEqual([1, -1, null])
  expect(tango(30_000, 10_000, 1e6)).toEqual({ low: near(0.01961, 5), high: near(0.02039, 5) })
})

test('t95 matches the printed tables', () => {
  expect([1, 2, 10, 30, 1e6].map(t95)).toEqual(
    [12.7062, 4.30265, 2.22814, 2.04227, 1.95997].map((value) => near(value)),
  )
})

test('spearman', () => {
  expect(spearman([1, 2, 3, 4], [2, 4, 8, 100])).toEqual({ rho: 1, p: near(2 / 24, 12) })
  expect(spearman([1, 2, 3, 4, 5], [5, 6, 7, 8, 7]).rho).toBeCloseTo(8 / Math.sqrt(95), 12)
  expect(spearman([106, 100, 86, 101, 99, 103, 97, 113, 112, 110], [7, 27, 2, 50, 28, 29, 20, 12, 6, 17])).toEqual({
    rho: near(-29 / 165, 12),
    p: near(0.627188, 5),
  })
  expect([spearman([1, 2], [1, 2]), spearman([1, 2, 3], [4, 4, 4]), spearman([1, 2, 3], [1])]).toEqual([
    null,
    null,
    null,
  ])
})

test('mean, quantile and lowerMedian', () => {
  expect([mean([]), quantile([], 0.5), lowerMedian([])]).toEqual([null, null, null])
  expect([mean(Array(10).fill(0.1)), mean(Array(3).fill(0.7)), mean([1, 2, 6]), mean([1, 0, 1, 1, 1])]).toEqual([
    0.1, 0.7, 3, 0.8,
  ])
  expect([0, 0.25, 0.5, 1].map((q) => quantile([10, 9, 100, 1], q))).toEqual([1, 7, 9.5, 100])
  expect([lowerMedian([10, 9, 100, 1]), lowerMedian([3, 1, 2])]).toEqual([9, 2])
})

test('a shuffle depends only on its seed, and is even', () => {
  const items = Object.freeze([...'abcdefghij'])
  expect(shuffled(items, seededRandom(1))).toEqual(shuffled(items, seededRandom(1)))
  expect(shuffled(items, seededRandom(1))).not.toEqual(shuffled(items, seededRandom(2)))
  const counts = new Map()
  for (let seed = 0; seed < 6000; seed++) {
    const order = shuffled([...'abc'], seededRandom(seed)).join('')
    counts.set(order, (counts.get(order) ?? 0) + 1)
  }
  expect(counts.size).toBe(6)
  for (const count of counts.values()) expect(Math.abs(count - 1000)).toBeLessThan(100)
})
