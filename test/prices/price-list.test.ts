import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { waitForUpdate } from '@pydantic/genai-prices'
import { expect, inject, test } from 'vitest'
import { askLibrary, listedCost } from '../../src/prices/price-list.js'
import { seeded } from '../support/random.js'

test('kept rates give what the library gives, for its models and on both sides of their tiers', async () => {
  const random = seeded(6)
  const cache = mkdtempSync(join(inject('scratch'), 'prices-'))
  // With no update set up, this gives the bundled list.
  const models = (await waitForUpdate())
    .filter(({ id }) => /^(?:anthropic|openai|google|deepseek|aws|x-ai)$/.test(id))
    .flatMap(({ models }) => models)
  let priced = 0
  for (const { id } of models) {
    for (const size of [100, 60_000, 400_000]) {
      const tokens = [0, 1, 2, 3].map(() => random.int(size))
      const expected = askLibrary(tokens, id, null)?.total_price ?? null
      expect(listedCost(tokens, id, null, cache), id).toEqual(expected === null ? null : expect.closeTo(expected, 9))
      priced += Number(expected > 0)
    }
  }
  expect(priced).toBeGreaterThan(300)
})
