import { expect, test } from 'vitest'
import { mcnemarExact } from '../../src/stats/mcnemar.js'
import { pairedMeans } from '../../src/stats/paired-means.js'
import { seeded } from '../support/random.js'

const flips = (up, down, same) => [...Array(up).fill(1), ...Array(down).fill(-1), ...Array(same).fill(0)]

test('equals exact McNemar when each case has one trial', () => {
  for (const [up, down] of [
    [0, 0],
    [6, 0],
    [3, 11],
    [120, 90],
  ]) {
    expect(pairedMeans(flips(up, down, 20)).p).toBeCloseTo(mcnemarExact(up, down), 12)
  }
  expect(pairedMeans(flips(50_300, 49_700, 0)).p).toBeCloseTo(mcnemarExact(50_300, 49_700), 4)
})

test('a few equal differences are not certain', () => {
  expect(pairedMeans([0.2, 0.2, 0.2])).toMatchObject({ mean: 0.2, p: 0.25 })
  expect(pairedMeans([0.2, 0.2, 0.2]).low).toBeLessThan(0)
  expect(pairedMeans(Array(10).fill(0.2)).low).toBeGreaterThan(0)
  expect(pairedMeans(Array(10).fill(0))).toEqual({
    mean: 0,
    low: expect.closeTo(-0.28),
    high: expect.closeTo(0.28),
    p: 1,
  })
  expect(pairedMeans([])).toEqual({ mean: 0, low: -1, high: 1, p: 1 })
})

test('rounding noise is no change', () => {
  expect(pairedMeans(Array(30).fill(0.1 + 0.2 - 0.3)).p).toBe(1)
})

test('p is the share of sign patterns at least as extreme', () => {
  const random = seeded(1)
  for (let round = 0; round < 50; round++) {
    const counts = Array.from({ length: 1 + random.int(9) }, () => random.int(59) - 29)
    const distance = (mask) => Math.abs(counts.reduce((sum, count, at) => sum + ((mask >> at) & 1 ? -count : count), 0))
    const all = Array.from({ length: 2 ** counts.length }, (_, mask) => distance(mask))
    const expected = all.filter((each) => each >= distance(0)).length / all.length
    expect(pairedMeans(counts.map((count) => count / 29)).p).toBeCloseTo(expected, 12)
  }
})

test.each([
  [3, 0],
  [12, 0],
  [5, 0.2],
  [30, 0.2],
])('keeps its error rates with %d cases and a true gain of %d', (cases, gain) => {
  const random = seeded(cases)
  const rate = (chance) => Array.from({ length: 5 }, () => random.next() < chance).filter(Boolean).length / 5
  const results = Array.from({ length: 600 }, () =>
    pairedMeans(Array.from({ length: cases }, () => rate(0.7 + gain) - rate(0.7))),
  )
  const share = (holds) => results.filter(holds).length / results.length
  expect(share(({ low, high }) => low <= gain && gain <= high)).toBeGreaterThan(0.94)
  if (gain === 0) expect(share(({ p }) => p < 0.05)).toBeLessThan(0.05)
  if (cases === 30) expect(share(({ p }) => p < 0.05)).toBeGreaterThan(0.9)
})
