// What the release inferred for its users. pins.ts cannot see this, since comparing erases type parameters.
import { z } from 'zod'
import {
  dataset,
  defineMatcher,
  describe,
  evalOutput,
  evalValue,
  expect,
  type Run,
  test,
  thread,
  tool,
} from '../../../src/index.js'
import type { Same } from './breaks.js'

declare function typeOf<Found>(value: Found): { is<Wanted>(same: Same<Found, Wanted>): void }

const rows = dataset('a.csv', { schema: z.object({ cents: z.number() }) })

describe('suite', { trials: 2 }, () => {
  test('plain', { minTrialPassRate: 0.5 }, async ({ run }) => {
    typeOf(run).is<Run>(true)
    typeOf(await run.agent({ cents: 1 }, async ({ cents }, { signal }) => (signal.aborted ? 0 : cents))).is<number>(
      true,
    )
    expect(run).not.toHaveCalledTool('pay')
    // @ts-expect-error a tool's name is text
    expect(run).toHaveCalledTool(1)
  })
  for (const form of [test, test.only, test.skip, test.concurrent, test.skipIf(false), test.runIf(true)])
    typeOf(form.cases).is<typeof test.cases>(true)
  test.cases(rows, ({ row }) => typeOf(row).is<{ cents: number }>(true))
  test.cases(dataset('a.csv'), { trials: 2 }, ({ row }) => typeOf(row).is<Record<string, unknown>>(true))
  test.batch(
    rows,
    ({ rows }) => typeOf(rows).is<{ cents: number }[]>(true),
    ({ row }) => typeOf(row.cents).is<number>(true),
  )
  test.for([1])('for', (each, { run }) => run.agent(each, (input) => typeOf(input).is<number>(true)))
  const extended = test.extend<{ answer: string }>({ answer: async ({ run }, use) => use(run.path) })
  extended.cases(rows, ({ answer }) => typeOf(answer).is<string>(true))
  test.extend({ shop: 'mugs' }).concurrent('extended', ({ run, shop }) => run.path.includes(shop))
})

typeOf(tool('pay', (cents: number) => `${cents}`)).is<(cents: number) => string>(true)
typeOf(thread('side', () => [1])).is<number[]>(true)
typeOf(evalValue([1])).is<number[]>(true)
typeOf(evalOutput([1])).is<number[]>(true)
expect.extend({
  toCallAtMost: defineMatcher((record, most: number) => ({
    pass: record.tool_calls.length <= most,
    message: 'Too many.',
  })),
})
