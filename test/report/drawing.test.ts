// How the page draws turns, gaps, stand-in answers, state and the result of `why`.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { writeReport } from '../../reporters/html/write.js'
import { RunReader } from '../../src/store/open-run.js'
import { writeWhy } from '../../src/store/why.js'
import { startView } from '../../src/view/server.js'
import { makeProject, repo } from '../support/project.js'
import { lacksChromium, launchChromium } from './chromium.js'
import { newRunsDir, storeRun } from './stored.js'
import { TALK_SUITE } from './talk-suite.js'

const DESK = { width: 1280, height: 800 }
const edit = {
  id: 1,
  factor: 'prompt',
  title: 'An edit',
  location: 'support.md:3',
  removed: 'Cents.',
  added: '<i>$</i>',
}
const WHY = {
  ...{ format_version: 2, baseline_id: 'before', run_id: 'after', finished_at: '2026-03-01T00:00:00.000Z' },
  ...{ regressed: ['mug', 'pan'], differences: [edit], causes: [{ ...edit, cases: ['mug'] }], noise: ['pan'] },
  proofs: [
    {
      ...{ differences: [1], relation: 'alone', cases: ['mug'], p: 0.001, first_wrong_step: null, breaks: null },
      ...{ undone: { passes: 9, tries: 9 }, as_is: { passes: 0, tries: 9 } },
    },
  ],
  ...{ not_restored: null, not_settled: null, not_examined: [], fixed: { cases: 0, checked: 0 }, changed_files: [] },
  ...{ warnings: [], model_calls: 40, cost_usd: 0.5, replayed_calls: 0, rerun_model_calls: null },
}

describe.skipIf(lacksChromium())('in Chromium', () => {
  let [browser, page, summary, live, replayed] = []
  let [errors, loads] = [[], 0]

  const load = (hash, path = live) => page.goto(`${pathToFileURL(path)}?load=${++loads}#${hash}`)
  const section = (name) => page.getByRole('region', { name, exact: true })
  const texts = async (locator) => {
    await locator.first().waitFor()
    return (await locator.allInnerTexts()).map((text) => text.replace(/\s+/g, ' ').trim())
  }
  const lines = async (id, path?) => {
    await load(`case=talk/${id}`, path)
    return texts(section('Conversation').locator('.conversation > li'))
  }
  const starting = (...starts) => starts.map((start) => expect.toSatisfy((line) => line.startsWith(start), start))

  beforeAll(async () => {
    const project = makeProject(TALK_SUITE, { RUNRECORD_MODE: 'auto' })
    summary = (await project.evals()).stdout
    await project.evals(['-t', 'recorded'])
    ;[replayed, live] = project.runs().map((run) => join(run.dir, 'report.html'))
    browser = await launchChromium()
    page = (await browser.newPage({ viewport: DESK })).on('pageerror', (error) => errors.push(error.message))
  })
  afterEach(() => expect(errors.splice(0)).toEqual([]))
  afterAll(() => browser?.close())

  test('a conversation has each message once, under its turn, between its goal and its end', async () => {
    expect(await lines('simulated')).toEqual(
      starting(
        'Start A model plays the user. Goal Get a refund for a mug. Persona Brief.',
        ...['Turn 1 1 model call ·', 'System You are', 'User My mug arrived cracked.', 'Model 1'],
        ...['Turn 2 3 model calls · 2 tool calls', 'User It is order <b>A-1001</b>.', 'Model 2'],
        ...['Tool lookup_order Mocked', 'Model 3', 'Tool issue_refund call_', 'Model 4'],
        'End The user was done after 2 turns. I got my money back.',
      ),
    )
    expect(await texts(section('State').locator('tbody tr'))).toEqual([
      'refunds Before turn 1 []',
      'After turn 2 [{"order_id":"A-1001","cents":4200}] changed',
    ])
    expect(await texts(section("The test's own calls").locator('.text'))).toHaveLength(3)
  })

  test('an approval, a handoff and an error stand where they happened', async () => {
    const approval = await lines('approval')
    expect(approval.slice(5, -2)).toEqual(
      starting(
        ...['Tool send_voucher Approved', 'Approval The agent paused to ask about send_voucher', 'Reply May I'],
        ...['Turn 2', 'User Yes', 'Approval Approved: send_voucher'],
      ),
    )
    expect(approval[5]).toContain('This came later, in turn 2.')
    expect((await lines('handoff')).slice(-2)).toEqual(starting('Handoff triage → billing', 'Model 2'))
    const [call, error, end] = (await lines('outage')).slice(-3)
    expect(call).toContain('Provider error')
    expect(error).toContain('Your credit balance is too low.')
    expect(end).toBe('End The agent threw an error in turn 2.')
  })

  test("only an answer that was not the handler's or the provider's is marked", async () => {
    const marks = async (id, path?) => lines(id, path).then(() => page.locator('.stand-in').allInnerTexts())
    expect(await marks('recorded')).toEqual([])
    expect(await marks('recorded', replayed)).toEqual(Array(5).fill('Replayed'))
    expect(await marks('denied')).toEqual(['Denied'])
  })

  test('a gap in a case that passed shows in the overview, the list and the case, also on a phone', async () => {
    await page.setViewportSize({ width: 360, height: 700 })
    onTestFinished(() => page.setViewportSize(DESK))
    const gaps = page.getByRole('note', { name: 'Gaps' })
    await load('')
    expect(await gaps.innerText()).toMatch(/^Gaps in 1 case, of which 1 passed\..*model call 1 broke off/s)
    await gaps.getByRole('link').click()
    expect(await texts(page.locator('.case-row .id'))).toEqual(['talk/ gap Gap'])
    await page.locator('.case-row').click()
    expect(await gaps.innerText()).toMatch(/^This record has a gap\..*model call 1 broke off/s)
    await lines('simulated')
    expect(await gaps.count()).toBe(0)
    expect(await page.locator('article').evaluate((pane) => pane.scrollWidth - pane.clientWidth)).toBe(0)
  })

  test('the terminal, the overview and the call say why it is unpriced', async () => {
    const why = '1 call to shop-tuned-7b: its model is not on the price list'
    expect(summary).toMatch(new RegExp(`Unpriced .*${why}`, 's'))
    await load('')
    await page.getByText(why).waitFor()
    expect((await lines('unpriced')).at(-1)).toContain('unpriced: its model is not on the price list')
    expect(await texts(section("The agent's other calls").locator('li'))).toEqual(starting('Embeddings text-embedding'))
  })

  test('a result of why appears in view as it is stored, and only against its own baseline', async () => {
    const runsDir = newRunsDir()
    const cases = (status) => WHY.regressed.map((case_id) => ({ case_id, status }))
    const [older] = ['older', 'before'].map((run_id) => storeRun(runsDir, cases('passed'), { run_id }))
    const run = storeRun(runsDir, cases('failed'), { run_id: 'after' })
    const view = await startView({ runsDir, reviewer: 'tester', port: 0 })
    onTestFinished(() => void view.server.close())
    await page.goto(`${view.url}#view=compare`)
    await section('Flips').waitFor()
    const path = writeWhy(run.dir, WHY)
    expect(await texts(section('Why').locator('.finding'))).toEqual(
      starting('Cause support.md:3 - Cents. + <i>$</i> With only this undone, 9 of 9', 'Noise 1 case', 'Spent 40'),
    )
    expect(await texts(section('Flips').locator('.note.clipped'))).toEqual(starting('Cause: support.md:3', 'Nothing'))
    await section('Why').locator('.proved summary').click()
    await section('Why').getByRole('link').click()
    await page.getByRole('heading', { name: 'mug' }).waitFor()

    await load('view=compare', await writeReport(run, { baseline: older, out: join(runsDir, '../older.html') }))
    await page.getByText('against another baseline, before').waitFor()
    expect(await page.getByText('support.md:3').count()).toBe(0)

    writeFileSync(path, '{}')
    await load('view=compare', await writeReport(run, { baseline: older, out: join(runsDir, '../damaged.html') }))
    await page.getByText('why.json').waitFor()
    await section('Flips').waitFor()
  })

  test('every record of format version 1 is drawn', async () => {
    const run = new RunReader(join(repo, 'test/compatibility/fixtures/v1/eval/runs/whole'))
    await load('', await writeReport(run, { out: `${live}.v1.html` }))
    for (const [{ case_id }] of run.cases()) {
      await page.evaluate((id) => location.assign(`#case=${encodeURIComponent(id)}`), case_id)
      await page.getByRole('heading', { name: case_id, exact: true }).waitFor()
      await section('Conversation').waitFor()
      expect(await page.locator('article').innerText(), case_id).not.toMatch(/cannot be shown|undefined|NaN/)
    }
  })

  test('Escape leaves the search box with its words', async () => {
    await load('view=cases&q=voucher')
    await page.getByRole('searchbox').press('Escape')
    await page.keyboard.press('j')
    await page.getByRole('heading', { name: 'talk/approval' }).waitFor()
  })
})
