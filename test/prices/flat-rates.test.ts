import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { waitForUpdate } from '@pydantic/genai-prices'
import { expect, inject, test } from 'vitest'
import { askLibrary } from '../../src/prices/library.js'
import { priceOf } from '../../src/prices/price.js'
import { seeded } from '../support/random.js'

test('kept rates give what the library gives, for its models and on both sides of their tiers', async () => {
  const random = seeded(6)
  const cache = mkdtempSync(join(inject('scratch'), 'prices-'))
  // With no update set up, this gives the bundled list.
  const models = (await waitForUpdate())
    .filter(({ id }) => /^(?:anthropic|openai|google|deepseek|aws|x-ai)$/.test(id))
    .flatMap(({ models }) => models)
    // Without a host, open weights have no price.
    .filter(({ id }) => !id.startsWith('gpt-oss'))
  let priced = 0
  for (const { id } of models) {
    for (const size of [100, 60_000, 400_000]) {
      const [input, output_tokens, read, write] = [0, 1, 2, 3].map(() => random.int(size))
      const usage = {
        input_tokens: input + read + write,
        output_tokens,
        cache_read_tokens: read,
        cache_write_tokens: write,
      }
      const call = {
        url: null,
        model: id,
        input_tokens: input,
        output_tokens,
        cache_read_input_tokens: read,
        cache_write_input_tokens: write,
      }
      const expected = askLibrary(usage, id, null)?.total_price ?? null
      expect(priceOf(call, { prices: {}, runsDir: cache }), id).toEqual(
        expected === null ? null : expect.closeTo(expected, 9),
      )
      priced += Number(expected > 0)
    }
  }
  expect(priced).toBeGreaterThan(300)
})
