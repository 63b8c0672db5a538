// Through the command and real Vitest. The benchmark runs every other scenario in the same way, at full size.
import { existsSync, readdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { pruneRuns } from '../../src/store/prune.js'
import { readWhy, writeWhy } from '../../src/store/why.js'
import { until, untilGroupEnds } from '../support/until.js'
import { DIFFERENCES, regressedShop } from './shop.js'

const STEADY = { cases: 6, affected: 4, healthy: 0, hurt: 1 }
const HURT = ['shop/c0', 'shop/c1', 'shop/c2', 'shop/c3']

describe("a tool's changed result among eight differences", () => {
  let shop
  beforeAll(async () => {
    shop = await regressedShop({ ...STEADY, causes: [['result']] })
  })
  afterAll(() => shop.provider.close())

  test('diff points to why, and a dry run lists the differences and spends nothing', async () => {
    expect((await shop.project.cli(['diff'])).stdout).toContain('`runrecord why`')
    const { differences, expected_cost_usd } = await shop.why('--dry-run')
    expect(differences).toMatchObject(Object.values(DIFFERENCES).map(([, shown]) => shown))
    expect(expected_cost_usd).toBeGreaterThan(0)
    expect(shop.provider.requests).toEqual([])
  })

  test('it refuses a working tree that is not the one that regressed', async () => {
    const text = shop.project.read('support.md')
    shop.project.write({ 'support.md': 'Fixed already.' })
    const { exitCode, stderr } = await shop.project.cli(['why'])
    shop.project.write({ 'support.md': text })
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('support.md (prompt)')])
  })

  test('an outage is no evidence', async () => {
    shop.state.before = () => ({ status: 503, error: 'Overloaded' })
    const result = await shop.why()
    shop.state.before = undefined
    expect(result).toMatchObject({ causes: [], noise: [], not_settled: { reason: 'no_answers', cases: HURT } })
    expect(result.warnings.join()).toContain('Overloaded')
  })

  test('it keeps to a budget, goes on after Ctrl-C, and pays for nothing twice', async () => {
    const { project, provider, state, why } = shop
    provider.requests.length = 0
    const budget = (await why('--dry-run')).expected_cost_usd / 6
    const stopped = await why('--fresh', '--budget-usd', String(budget))
    expect(stopped).toMatchObject({
      causes: [],
      not_settled: { reason: 'budget' },
      model_calls: provider.requests.length,
    })
    expect(stopped.cost_usd).toBeGreaterThan(0)
    expect(stopped.cost_usd).toBeLessThanOrEqual(budget)

    // The next batch has three tries. The last call of each hangs, so the interrupt finds two answers paid for in each.
    const interrupted = project.cli(['why'], {}, { detached: true })
    const hanging = []
    state.before = (request) => request.turn === 2 && hanging.push(request) && { hang: true }
    await until(() => hanging.length >= 3)
    process.kill(-interrupted.pid, 'SIGINT')
    await interrupted
    await untilGroupEnds(interrupted.pid)
    await until(() => hanging.every(({ aborted }) => aborted))
    state.before = undefined

    const before = provider.requests.length
    const result = await why()
    const { input } = hanging[0]
    expect(provider.requests.slice(before).find((request) => request.input === input).turn).toBe(2)
    expect(result).toMatchObject({
      causes: [{ ...DIFFERENCES.result[1], cases: HURT }],
      proofs: [{ as_is: { passes: 0 }, first_wrong_step: 'refund gets 42, not 4200, as amount' }],
      noise: [],
      not_settled: null,
      model_calls: provider.requests.length,
      rerun_model_calls: 18,
    })
    expect(readWhy(project.runs()[0].dir)).toEqual(result)
    expect(project.runs()).toHaveLength(2)
  })

  test('the step before the result is replayed, and the control is sampled afresh', () => {
    const asNow = shop.provider.requests.filter((request) =>
      ['unit', 'tone', 'template', 'input', 'model', 'temperature', 'description'].every((name) =>
        DIFFERENCES[name][0](request),
      ),
    )
    const count = (turn, result) =>
      asNow.filter((one) => one.turn === turn && (!result || one.toolResults[0] === result)).length
    expect(count(1, 'total: 4200')).toBeGreaterThan(8)
    expect(count(1, 'total: 42.00')).toBeGreaterThan(8)
    expect(count(0)).toBeLessThan(count(1) - 8)
  })

  test('a tool that its policy replays runs in no try', () => {
    expect(shop.project.read('../lookups.log')).toHaveLength(STEADY.cases)
  })

  test('asked again, it answers from what is stored', async () => {
    const before = shop.provider.requests.length
    const stored = readdirSync(shop.project.runs()[0].dir)
    const { stdout, stderr } = await shop.project.cli(['why', '--format', 'markdown'])
    const report = /Compare tab of (.*report-vs-.*\.html)/.exec(stderr)?.[1]
    expect(stored).not.toContain(basename(report))
    expect(shop.project.read(report)).toContain('"proofs":[{')
    expect(stdout).toContain(
      '#### Cause\n\n- the result of lookup\n  ```diff\n  - total: 4200\n  + total: 42.00\n  ```',
    )
    expect(shop.provider.requests).toHaveLength(before)
  })

  test('prune drops the tries and keeps the result, and a newer format is refused', async () => {
    const [{ dir }] = shop.project.runs()
    expect(existsSync(join(dir, 'experiments'))).toBe(true)
    pruneRuns(shop.project.path('eval/runs'), { compressAfterDays: 0, dropAfterDays: 0, dryRun: false })
    expect(existsSync(join(dir, 'experiments'))).toBe(false)
    const { exitCode, stderr } = await shop.project.cli(['why'])
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('has no record of shop/c0')])
    writeWhy(dir, { ...readWhy(dir), format_version: 99 })
    expect(() => readWhy(dir)).toThrow('has format version 99')
  })
})

test('a change in code that no request shows is elsewhere', async () => {
  const { provider, why } = await regressedShop({ ...STEADY, inCode: true })
  const result = await why().finally(() => provider.close())
  expect(result).toMatchObject({
    causes: [],
    not_restored: { cause: 'elsewhere', cases: HURT, passes: 0 },
    changed_files: ['agent.ts', 'shop.eval.test.ts'],
    warnings: [],
  })
})
