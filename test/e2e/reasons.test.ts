// A red run of 17 cases that failed for five reasons, wherever it is read.
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { lacksChromium, launchChromium } from '../report/chromium.js'
import { configWith, makeProject } from '../support/project.js'

const SUITE = `import { test } from 'vitest-runrecord'
import { recordModelCall } from 'vitest-runrecord/agent'
const kinds = { text: 6, skips: 4, crash: 3, state: 2, deletes: 2, fine: 3 }
for (const [kind, count] of Object.entries(kinds))
  for (let at = 1; at <= count; at++)
    test(kind + '-' + at, async ({ run, expect }) => {
      const [order, cents, name] = ['A-100' + at, 4200 + at, ['Ann', 'Bo Diaz', 'Cyd'][at % 3]]
      const goes = process.env.ONLY && kind !== process.env.ONLY ? 'fine' : kind
      await run.agent('Refund ' + order, () => {
        const call = (name, args) => ({ name, arguments: JSON.stringify(args) })
        recordModelCall({ toolCalls: [
          ...(goes === 'skips' ? [] : [call('lookup_order', { order, name })]),
          ...(goes === 'deletes' ? [call('delete_order', { order })] : []),
          call('issue_refund', { order, amount_cents: goes === 'text' ? String(cents) : cents }),
        ] })
        if (goes === 'crash') throw new RangeError('No customer ' + name + ' has order ' + order)
        return 'Done'
      })
      expect(run).toHaveCalledTool('lookup_order')
      expect(run).not.toHaveCalledTool('delete_order')
      expect(run).toHaveReceivedRawArg('issue_refund', 'amount_cents', cents)
      expect({ order, status: goes === 'state' ? 'open' : 'refunded' }).toEqual({ order, status: 'refunded' })
    })
`
const [TEXT, SKIPS, CRASH, STATE, DELETES] = [
  'toHaveReceivedRawArg: issue_refund.amount_cents',
  'toHaveCalledTool: lookup_order was never called',
  'RangeError: No customer … has order …',
  'expected … to deeply equal …, in status',
  'not.toHaveCalledTool: delete_order',
]
const NEW_FIRST = [
  [4, SKIPS, true],
  [3, CRASH, true],
  [2, STATE, true],
  [2, DELETES, true],
  [6, TEXT, false],
]

let project
let output
beforeAll(async () => {
  project = makeProject({ 'shop.eval.test.ts': SUITE })
  project.write({ 'vitest.config.ts': configWith('', "{ reporters: ['default'] }") })
  const chosen = await project.evals([], { ONLY: 'text', RUNRECORD_RUN_ID: 'before' })
  project.write({ 'vitest.config.ts': configWith("{ gate: { baseline: 'before' } }") })
  const brief = await project.evals([], { RUNRECORD_RUN_ID: 'after', GITHUB_STEP_SUMMARY: project.path('job.md') })
  output = { chosen: chosen.all, brief: brief.all, exitCode: brief.exitCode }
})

test('the terminal has one entry a reason, with an example in full and the other ids', () => {
  const { brief } = output
  const headings = [...brief.matchAll(/^(\d+) cases {2}(.*?)( \(new\))?$/gm)]
  expect(headings.map(([, count, reason, mark]) => [Number(count), reason, !!mark])).toEqual(NEW_FIRST)
  expect(output.exitCode).toBe(1)
  expect(brief.split('\n').length).toBeLessThan(100)
  expect(brief).toContain('17 cases did not pass, for 5 reasons')
  expect(brief).toContain('Also shop/skips-2, shop/skips-3, shop/skips-4')
  expect(brief).toMatch(/- +"status": "refunded",\n +\+ +"status": "open"/)
  expect(brief).toContain('at shop.eval.test.ts:16:')
  expect(brief.match(/No customer .* has order A/g)).toHaveLength(1)
})

test("with a reporter in the config or a flag, Vitest's own output is whole", async () => {
  const flagged = await project.evals(['--reporter=default', '-t', 'text'])
  for (const text of [output.chosen, flagged.all]) {
    expect(text.match(/ FAIL .*text-\d/g)).toHaveLength(6)
    expect(text).toContain(`6 cases  ${TEXT}`)
  }
})

test("Vitest's matchers are told apart by the code of their subject", async () => {
  const own = makeProject({
    'a b.eval.test.ts': `import { test } from 'vitest-runrecord'
const [balance, stock]: [number, Record<string, number>] = [3, { mug: 0, cup: 2 }]
test('balance', ({ expect }) => { expect(1).toBe(1); expect(balance).toBe(0) })
test('mug', ({ expect }) => expect(stock['mug']).toBe(1))
test('cup', ({ expect }) => {
  expect.soft(
    stock['cup'],
  ).toBe(1)
})
test('named', ({ expect }) => expect(balance, 'the refund').toBe(0))`,
  })
  expect((await own.evals()).all.match(/^\d cases? {2}.*/gm)).toEqual([
    '2 cases  stock…: expected … to be …',
    '1 case  balance: expected … to be …',
    '1 case  the refund: expected … to be …',
  ])
})

test('show, diff and the job summary have the same groups', async () => {
  const [shown, diff, markdown] = await Promise.all([
    project.cli(['show', 'after', '--baseline', 'before', '--json']),
    project.cli(['diff', 'before', 'after', '--json']),
    project.cli(['diff', 'before', 'after', '--format', 'markdown']),
  ])
  const { reasons } = JSON.parse(shown.stdout)
  expect(reasons.map(({ cases, reason, is_new }) => [cases.length, reason, is_new])).toEqual(NEW_FIRST)
  expect(JSON.parse(diff.stdout).reasons).toEqual(reasons)
  for (const text of [markdown.stdout, project.read('job.md')])
    expect(text).toContain(`| 3 | ${CRASH} (new) | shop/crash-1, shop/crash-2, shop/crash-3 |`)
})

describe.skipIf(lacksChromium())('the report', () => {
  test('lists the five reasons, and each opens to its cases', async () => {
    const browser = await launchChromium()
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    await page.goto(pathToFileURL(project.path('eval/runs/after/report.html')).href)
    await page.locator('.reason .new').nth(3).waitFor()
    expect(await page.locator('.reason summary').allTextContents()).toEqual(
      NEW_FIRST.map(([count, reason, isNew]) => `${count}${reason}${isNew ? 'New' : ''}`),
    )
    await page.getByText(CRASH).click()
    await page.getByRole('link', { name: 'shop/crash-2' }).click()
    await page.getByText('3 of 20 cases').waitFor()
  })
})
