import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { benjaminiHochberg } from '../../src/stats/benjamini-hochberg.js'
import { fisherGreater } from '../../src/stats/fisher.js'
import { cohenKappa } from '../../src/stats/kappa.js'
import { mcnemarExact } from '../../src/stats/mcnemar.js'
import { passAtK, passHatK } from '../../src/stats/pass-k.js'
import { tango } from '../../src/stats/tango.js'
import { wilson } from '../../src/stats/wilson.js'
import { corpus, hasCorpus } from '../support/corpus.js'

const ends = (interval) => [interval.low, interval.high]

describe.skipIf(!hasCorpus)('agrees with SciPy, statsmodels and R', () => {
  test.each([
    ['wilson95', (row) => [ends(wilson(row.k, row.n)), ends(row)]],
    ['mcnemar_exact', (row) => [[mcnemarExact(row.b, row.c)], [row.p]]],
    ['pass_at_k', (row) => [[passAtK(row.n, row.c, row.k)], [row.value]]],
    ['pass_hat_k', (row) => [[passHatK(row.n, row.c, row.k)], [row.value]]],
    ['cohen_kappa', (row) => [[cohenKappa(row.table)], [row.value]]],
    ['benjamini_hochberg', (row) => [benjaminiHochberg(row.p), row.adjusted]],
    ['fisher_exact_greater', (row) => [[fisherGreater(row.table)], [row.p]]],
    [
      'paired_difference_95',
      (row) => [ends(tango(row.b, row.c, row.both_pass + row.b + row.c + row.both_fail)), ends(row)],
    ],
  ])('%s', (name, compute) => {
    const rows = JSON.parse(readFileSync(join(corpus, 'statistics.json'), 'utf8'))[name].filter(
      ({ method = 'tango' }) => method === 'tango',
    )
    expect(rows.length).toBeGreaterThan(5)
    for (const row of rows) {
      const [actual, expected] = compute(row)
      expect(actual).toHaveLength(expected.length)
      for (const [at, value] of expected.entries()) {
        if (value) expect(actual[at] / value, JSON.stringify(row)).toBeCloseTo(1, 9)
        else expect(actual[at], JSON.stringify(row)).toBe(value)
      }
    }
  })
})
