// What goes wrong when people really read and review a run: on a phone, by keyboard, in two tabs, with a failing disk.
import { once } from 'node:events'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { writeReport } from '../../reporters/html/write.js'
import { rangeText } from '../../src/analysis/calibration/wording.js'
import { blankLlmCall, blankToolCall } from '../../src/record/blank.js'
import { readReview } from '../../src/store/review.js'
import { startView } from '../../src/view/server.js'
import { makeProject } from '../support/project.js'
import { PATIENCE } from '../support/until.js'
import { lacksChromium, launchChromium } from './chromium.js'
import { graded, newRunsDir, storeRun } from './stored.js'

/** What only real Vitest can give: its diffs, its soft assertions and the death of a worker. */
const LIVE_SUITE = `import { test } from 'vitest-runrecord'
import { recordModelCall } from 'vitest-runrecord/agent'
test('soft', ({ expect }) => {
  expect.soft({ cents: 42, order: 'A-1' }).toEqual({ cents: 4200, order: 'A-1' })
  expect.soft('rude').toContain('sorry')
  throw new TypeError('And then it crashed')
})
test('table', ({ run, expect }) => {
  const call = { name: 'issue_refund', arguments: '{"order_id": "A-1001-0000-0000-0000", "amount_cents": "42"}' }
  recordModelCall({ toolCalls: [call] })
  expect(run).toHaveReceivedRawArg('issue_refund', 'amount_cents', 4200)
})
test.skip('skipped', () => {})
test('dies', async () => {
  await new Promise((resolve) => setTimeout(resolve, 300))
  process.kill(process.pid, 'SIGKILL')
})
test('never_started', () => {})
`

const PHONE = { width: 360, height: 700 }
const DESK = { width: 1280, height: 800 }
const failed = (message) => ({ status: 'failed', error: { name: 'Error', message } })
const took = (duration_ms, more) => ({ llm_calls: [blankLlmCall({ started_at_ms: 0, duration_ms, ...more })] })
const sent = (raw) => ({
  tool_calls: [blankToolCall({ name: 'refund', arguments_raw: raw, arguments_parsed: JSON.parse(raw) })],
})
const trials = (case_id, ...all) => all.map((fields, at) => ({ case_id, trial: at + 1, trials: all.length, ...fields }))
const plain = Array.from({ length: 80 }, (_, at) => ({ case_id: `plain-${at}`, tags: at % 2 ? ['odd'] : [] }))

const BEFORE = [{ case_id: 'float', ...sent('{"id": "A", "cents": 4200}') }, trials('mixed', {}, {}, {}), ...plain]
const AFTER = [
  { case_id: 'float', ...sent('{"id":"\\u0041","cents":4200.0}'), ...failed('It sent a float.') },
  trials(
    'mixed',
    { status: 'errored', error: { name: 'Error', message: 'The provider is down.' }, ...took(10) },
    { ...failed('It refunded twice.'), ...took(900) },
    took(20),
  ),
  { case_id: 'replayed', ...took(5000, { replayed: true }) },
  { case_id: 'bowl', input: { text: 'この茶碗は割れた' } },
  { case_id: 'argument', ...sent('{"item": "\\u6025\\u9808"}') },
  { case_id: 'advised', gradings: [graded('tone', 'FAIL'), { ...graded('facts', 'PASS'), advisory: false }] },
  { case_id: 'long', tool_calls: Array.from({ length: 30 }, () => blankToolCall({ name: 'step' })) },
  ...plain,
]

describe.skipIf(lacksChromium())('in Chromium', () => {
  let [browser, context, page, project, view, runsDir, report, liveReport] = []
  let [errors, loads] = [[], 0]

  const newPage = async () => (await context.newPage()).on('pageerror', (error) => errors.push(error.message))
  const load = (hash, path = report) => page.goto(`${pathToFileURL(path)}?load=${++loads}#${hash}`)
  const serve = (hash, tab = page, url = view.url) => tab.goto(`${url}?load=${++loads}#${hash}`)
  const settled = (read) => expect.poll(read, PATIENCE)
  const section = (name, tab = page) => tab.getByRole('region', { name, exact: true })
  const button = (item, name, tab = page) => tab.getByRole('group', { name: item }).getByRole('button', { name })
  const state = (tab = page) => section('Review', tab).locator('output').textContent()
  const listed = () => page.locator('.case-row').evaluateAll((rows) => rows.map((row) => row.title))
  const inHash = () => Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)))
  const reviewPath = () => join(runsDir, 'after/review.yaml')
  const review = () => readReview(join(runsDir, 'after'))
  const onPhone = async () => {
    await page.setViewportSize(PHONE)
    onTestFinished(() => page.setViewportSize(DESK))
  }
  /** Saves of which `fails` says so get an error, until the test ends or `page.unrouteAll` is called. */
  const failSaves = async (fails) => {
    await page.route('**/api/review*', (route) => {
      const change = route.request().postDataJSON()
      return change && fails(change) ? route.fulfill({ status: 500, body: 'The disk is full.' }) : route.continue()
    })
    onTestFinished(() => page.unrouteAll())
  }

  beforeAll(async () => {
    project = makeProject({ 'live.eval.test.ts': LIVE_SUITE })
    await project.evals()
    liveReport = join(project.runs()[0].dir, 'report.html')
    runsDir = newRunsDir()
    const baseline = storeRun(runsDir, BEFORE, { run_id: 'before' })
    report = await writeReport(storeRun(runsDir, AFTER, { run_id: 'after' }), { baseline })
    view = await startView({ runsDir, reviewer: 'tester', port: 0 })
    browser = await launchChromium()
    context = await browser.newContext({ viewport: DESK })
    page = await newPage()
  })
  afterEach(() => {
    rmSync(reviewPath(), { force: true })
    expect(errors.splice(0)).toEqual([])
  })
  afterAll(async () => {
    await browser?.close()
    view?.server.close()
  })

  test('a comment that failed to save stays unsaved through other saves and cases, and is tried again', async () => {
    await failSaves((change) => 'comment' in change)
    await serve('run=after&case=advised')
    await page.getByLabel('Comment').fill('Too curt.')
    await button('facts', 'Pass').click()
    await button('facts', 'Pass').and(page.locator('[aria-pressed=true]')).waitFor()
    expect(await state()).toBe('Not saved')
    await page.getByTitle('bowl').click()
    expect(await page.getByRole('alert').textContent()).toContain('Still trying to save 1 change. The disk is full.')
    await page.getByTitle('advised').click()
    await settled(() => page.getByLabel('Comment').inputValue()).toBe('Too curt.')
    await page.unrouteAll()
    await settled(state).toBe('Saved')
    expect(review().feedback).toEqual({ advised: 'Too curt.' })
  })

  test('comments from two tabs conflict, and both can be kept', async () => {
    const other = await newPage()
    onTestFinished(() => other.close())
    // The second tab has not heard of the first one's comment when it saves.
    await serve('run=after&case=bowl', other)
    await other.getByLabel('Comment').waitFor()
    await other.route('**/api/runs*', () => {})
    await serve('run=after&case=bowl')
    await page.getByLabel('Comment').fill('First.')
    await settled(state).toBe('Saved')
    await other.getByLabel('Comment').fill('Second.')
    await settled(() => other.locator('.conflict .text').textContent()).toBe('First.')
    expect([await state(other), review().feedback.bowl]).toEqual(['Not saved', 'First.'])
    await other.getByRole('button', { name: 'Keep both' }).click()
    await settled(() => page.getByLabel('Comment').inputValue()).toBe('First.\n\nSecond.')
    expect(review().feedback.bowl).toBe('First.\n\nSecond.')
  })

  test('labels given through two servers at once are all kept', async () => {
    const second = project.cli(['view', '--port', '0', '--runs-dir', runsDir])
    onTestFinished(() => second.kill() && second)
    const url = /http:\S+/.exec(await once(second.stdout, 'data'))[0]
    const label = async (through, cases) => {
      const tab = await newPage()
      await serve('run=after&view=review', tab, through)
      await tab.evaluate(
        async (ids) => {
          for (const case_id of ids) {
            const body = JSON.stringify({ case_id, trial: 1, grader: 'test', verdict: 'PASS' })
            await fetch('/api/review?run=after', {
              method: 'POST',
              headers: { 'content-type': 'application/json' },
              body,
            })
          }
        },
        cases.map((one) => one.case_id),
      )
      await tab.close()
    }
    await Promise.all([label(view.url, plain.slice(0, 25)), label(url, plain.slice(25, 50))])
    expect(review().labels).toHaveLength(50)
  })

  test('an error moves nothing, so a second click on the same spot labels the same judge', async () => {
    let tries = 0
    await failSaves(() => ++tries === 1)
    await serve('run=after&case=advised')
    await button('facts', 'Fail').scrollIntoViewIfNeeded()
    const spot = await button('facts', 'Fail').boundingBox()
    await page.mouse.click(spot.x + 9, spot.y + 9)
    await page.getByRole('alert').waitFor()
    expect(await button('facts', 'Fail').boundingBox()).toEqual(spot)
    await page.mouse.click(spot.x + 9, spot.y + 9)
    await settled(state).toBe('Saved')
    expect(review().labels).toEqual([{ case_id: 'advised', trial: 1, grader: 'facts', verdict: 'FAIL' }])
  })

  test('a hand-written label that fits nothing is named, without a reload', async () => {
    await serve('run=after')
    await page.locator('.figure').first().waitFor()
    const labels = ['case_id: advized', 'case_id: advised, grader: tome', 'case_id: bowl, trial: 2', 'case_id: bowl']
    writeFileSync(reviewPath(), `labels: [${labels.map((fields) => `{ ${fields}, verdict: PASS }`)}]`)
    await settled(() => page.getByRole('note').locator('p').allTextContents()).toEqual([
      'review.yaml names the case "advized", which this run does not have. Did you mean "advised"?',
      'review.yaml labels trial 1 of "advised" under "tome", but this run has no such verdict. Did you mean "tone"?',
      'review.yaml labels trial 2 of "bowl" under "test", but this run has no such verdict.',
    ])
  })

  test('the review offers cases until a judge can be corrected, and agrees with the command', async () => {
    const judged = (verdict) => ({ gradings: [{ ...graded('tone', verdict), grader_sha256: 'v1' }] })
    const cases = (fails) => plain.map(({ case_id }, at) => ({ case_id, ...judged(at < fails ? 'FAIL' : 'PASS') }))
    const first = storeRun(runsDir, cases(40), { run_id: 'first', name: 'judged' })
    onTestFinished(() => rmSync(join(runsDir, 'judged'), { recursive: true }))
    const calibrated = async (id) =>
      JSON.parse((await project.cli(['calibrate', id, '--json', '--runs-dir', runsDir])).stdout).judges[0]
    const figures = () => section('tone').locator('.calibration strong').allTextContents()
    await serve('run=judged/first&view=review')
    expect(await page.getByRole('note').textContent()).toContain('Label 10 more in this run.')
    await page.getByRole('navigation', { name: 'Label next' }).getByRole('link').first().click()
    for (let labelled = 1; labelled <= 10; labelled++) {
      await page.getByRole('heading', { name: inHash().case, exact: true }).waitFor()
      await button('tone', Number(inHash().case.slice(6)) < 40 ? 'Fail' : 'Pass').click()
      await page.locator('.top a', { hasText: `Review${labelled}` }).waitFor()
      await page.getByRole('link', { name: labelled < 10 ? 'Next case for tone' : 'Back to the review' }).click()
    }
    await settled(figures).toEqual(['50.0%', '50.0%', '100.0%', '100.0%'])
    const { interval, next } = await calibrated(first.id)
    expect(await section('tone').textContent()).toContain(rangeText(interval))
    expect(await section('tone').locator('nav a').allTextContents()).toEqual(next.map((item) => item.case_id))

    await load('view=review', await writeReport(storeRun(runsDir, cases(20), { name: 'judged' }), { runsDir }))
    await settled(figures).toEqual(['75.0%', '75.0%', '100.0%', '100.0%'])
    expect(await section('tone').textContent()).toContain('10 labels in run first')
  })

  test('links and the history keep their run and baseline when a newer run finishes', async () => {
    await serve('')
    await page.getByRole('link', { name: 'float' }).click()
    const place = { case: 'float', reason: 'It sent a float.' }
    await settled(inHash).toEqual({ run: 'after', baseline: 'before', ...place })
    const newer = storeRun(runsDir, [{ case_id: 'float' }], { run_id: 'newer' })
    onTestFinished(() => rmSync(newer.dir, { recursive: true }))
    await settled(inHash).toEqual({ run: 'newer', baseline: 'after', ...place })
    await page.goBack()
    await page.getByRole('list', { name: 'Failures' }).getByText('It sent a float.').waitFor()
    await page.goBack()
    await section('Failures and errors').waitFor()
    await settled(inHash).toEqual({ run: 'after', baseline: 'before' })
    await page.getByLabel('Run', { exact: true }).selectOption('')
    await settled(inHash).toEqual({ run: 'newer', baseline: 'after' })
  })

  test('a search finds words of inputs and of tool arguments, in a file and from the server', async () => {
    for (const open of [load, serve]) {
      await open('view=cases&q=茶碗')
      await settled(listed).toEqual(['bowl'])
      await page.getByRole('searchbox').fill('急須 REFUND')
      await settled(listed).toEqual(['argument'])
    }
  })

  test('keys that belong to an input method are not commands', async () => {
    await load('view=cases&q=bowl')
    const box = page.getByRole('searchbox')
    await box.focus()
    for (const key of ['Enter', 'Escape']) {
      await box.dispatchEvent('keydown', { key, isComposing: true })
      await box.dispatchEvent('keydown', { key, keyCode: 229 })
    }
    expect([await box.evaluate((input) => input.matches(':focus')), inHash().case]).toEqual([true, undefined])
    await box.dispatchEvent('keydown', { key: 'Enter' })
    await settled(() => inHash().case).toBe('bowl')
  })

  test('a case shows its diff and every failure', async () => {
    await load('case=live/soft', liveReport)
    const failures = page.getByRole('list', { name: 'Failures' })
    await settled(() => failures.locator('li > .text').allTextContents()).toEqual([
      'TypeError: And then it crashed',
      expect.stringContaining('to deeply equal'),
      "AssertionError: expected 'rude' to contain 'sorry'",
    ])
    expect(await failures.locator('.removed').allTextContents()).toContain('-   "cents": 4200,')
    expect(await failures.locator('.added').allTextContents()).toContain('+   "cents": 42,')
  })

  test('the change is the difference of the rates shown, and the paired change says what it is', async () => {
    await load('view=compare')
    const rates = section('Pass rates')
    const [head, cells] = [rates.locator('th'), rates.getByRole('row', { name: /^test/ }).locator('td')]
    await settled(async () => (await cells.allTextContents()).slice(1, 5)).toEqual(['100.0%', '97.7%', '-2.3', '-2.0'])
    expect((await head.allTextContents()).slice(3, 5)).toEqual(['Change', 'Paired change'])
    expect(await rates.textContent()).toContain("the mean change in each case's share of passing trials")
  })

  test('4200 and 4200.0 differ, though spacing and escapes do not', async () => {
    await load('view=compare&flip=float')
    await settled(() => page.locator('.differs mark').allTextContents()).toEqual(['4200', '4200.0'])
  })

  test('all latencies are those of the live trials, as in the stored result', async () => {
    await load('')
    expect(await page.locator('.figure').last().textContent()).toBe('Median latency20 ms95th percentile 812 ms')
    expect(await section('Latency').textContent()).toContain('3 trials by latency; the slowest took 900 ms')
    const { latency_ms } = JSON.parse(readFileSync(join(runsDir, 'after/run_result.json'), 'utf8'))
    expect(latency_ms).toEqual({ p50: 20, p95: 812, max: 900 })
    await load('case=mixed')
    expect(await page.locator('.divider').textContent()).toContain('900 ms latency')
  })

  test('the list gives the reason of the trial that a case opens on, under named columns', async () => {
    await load('view=cases')
    expect(await page.locator('.case-columns').innerText()).toMatch(/^Case.*Judges and tags.Mean latency.Mean cost$/s)
    expect(await page.getByTitle('mixed').locator('.reason').textContent()).toBe('It refunded twice.')
    await page.getByTitle('mixed').click()
    expect(await page.getByRole('list', { name: 'Failures' }).textContent()).toBe('It refunded twice.')
    expect(await section('Trials').textContent()).toContain('FailureThe provider is down.It refunded twice.None')
  })

  test('a failing advisory judge is advice everywhere', async () => {
    await serve('run=after&judge=tone&case=advised')
    await section('Review').waitFor()
    expect(await page.locator('svg.FAIL').count()).toBe(0)
    expect(await page.locator('svg.advice').count()).toBe(4)
  })

  test('when a worker is killed, every case is counted', async () => {
    await load('', liveReport)
    expect(await page.locator('.verdicts a .mark > span').allTextContents()).toEqual([
      '0 passed',
      '1 failed',
      '2 errored',
      '2 skipped',
    ])
    expect(await page.getByRole('link', { name: 'Cases' }).textContent()).toBe('Cases5')
    await load('case=live/never_started', liveReport)
    expect(await page.getByRole('note').textContent()).toContain('Not started')
  })

  test('on a phone, the list is where it was after a case', async () => {
    await onPhone()
    await load('view=cases')
    await page.locator('.case-list').evaluate((list) => list.scrollTo(0, 3500))
    const row = page.getByTitle('plain-65')
    const place = await row.boundingBox()
    for (const leave of [() => page.goBack(), () => page.getByRole('link', { name: 'All cases' }).click()]) {
      await row.click()
      await row.waitFor({ state: 'hidden' })
      await leave()
      await row.waitFor()
      expect(await row.boundingBox()).toEqual(place)
    }
  })

  test("on a phone, a matcher's table scrolls sideways and its sentence wraps", async () => {
    await onPhone()
    await load('case=live/table', liveReport)
    const sizes = await page.locator('.columns').evaluate((table) => ({
      lines: table.firstChild.offsetHeight / 18,
      scrolls: table.scrollWidth > table.clientWidth,
      sentence: table.previousSibling.scrollWidth <= 360,
    }))
    expect(sizes).toEqual({ lines: 3, scrolls: true, sentence: true })
  })

  test('the keyboard alone scrolls a long case, and the list after it', async () => {
    const scrolled = (selector) => page.locator(selector).evaluate((pane) => pane.scrollTop)
    await load('view=cases')
    await page.getByRole('searchbox').waitFor()
    await page.keyboard.type('/long\n')
    await section('Conversation').waitFor()
    await page.keyboard.press('PageDown')
    await settled(() => scrolled('article')).toBeGreaterThan(300)
    await load('case=float')
    await section('Conversation').waitFor()
    await page.keyboard.press('Escape')
    await page.locator('article').waitFor({ state: 'detached' })
    await page.keyboard.press('PageDown')
    await settled(() => scrolled('.case-list')).toBeGreaterThan(300)
  })

  test('the theme and the filters outlast a reload, also from another tab', async () => {
    await load('view=cases')
    await page.getByLabel('Tag', { exact: true }).selectOption('odd')
    await page.getByText('40 of 87 cases').waitFor()
    await page.getByRole('button', { name: 'Light or dark' }).click()
    await page.getByRole('link', { name: 'Overview' }).click()
    await page.reload()
    await page.getByRole('link', { name: /^Cases/ }).click()
    await page.getByText('40 of 87 cases').waitFor()
    expect(await page.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor)).toBe(
      'rgb(17, 19, 23)',
    )
  })
})
