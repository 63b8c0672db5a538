// Each scenario of the `why` benchmark once, end to end: 300 cases of 3 calls, through the command and real Vitest.
import { expect, test } from 'vitest'
import { DIFFERENCES, regressedShop } from '../why/shop.js'

const SCENARIOS = {
  ...Object.fromEntries(Object.keys(DIFFERENCES).map((name) => [`one cause: ${name}`, { causes: [[name]] }])),
  'two that hurt only together': { causes: [['unit', 'description']] },
  'two separate causes': { causes: [['template'], ['model']] },
  'nothing but noise': {},
  'a change in code': { inCode: true, outcome: 'elsewhere' },
  'a provider that got worse': { causes: [[]], outcome: 'provider' },
}

test.for(Object.entries(SCENARIOS))('%s', async ([name, { outcome, ...planted }]) => {
  const { project, provider, why } = await regressedShop({ cases: 300, affected: 20, ...planted })
  const result = await why()
  console.log(`${name}\n${(await project.cli(['why'])).stdout}`)
  await provider.close()
  const wanted = Object.keys(DIFFERENCES).filter((one) => planted.causes?.flat().includes(one))
  expect(result.causes).toMatchObject(wanted.map((one) => DIFFERENCES[one][1]))
  expect(result.not_restored?.cause).toBe(outcome)
  expect(result.model_calls).toBe(provider.requests.length)
})
