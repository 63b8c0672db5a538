import { test } from 'vitest-runrecord'
import { supportAgent } from './agent'

for (let number = 1; number <= Number(process.env.CASES); number++) {
  const [damage, amount] = number % 15 === 0 ? ['scratched', 4200] : ['broken', 8400]

  test.concurrent(`order_${number}`, async ({ run, expect }) => {
    await run.agent(`My teapot came ${damage}. The order is A-${number}.`, supportAgent)

    expect(run).toHaveCalledTool('issue_refund', { order_id: `A-${number}`, amount })
  })
}
