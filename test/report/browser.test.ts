import { once } from 'node:events'
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { LIMITS } from '../../reporters/html/types.js'
import { writeReport } from '../../reporters/html/write.js'
import { blankToolCall } from '../../src/record/blank.js'
import { caseFolder } from '../../src/store/folders.js'
import { RunReader } from '../../src/store/open-run.js'
import { pruneRuns } from '../../src/store/prune.js'
import { storedAttempt } from '../support/attempt.js'
import { configWith, makeProject } from '../support/project.js'
import { PATIENCE } from '../support/until.js'
import { lacksChromium, launchChromium } from './chromium.js'
import { graded, newRunsDir, storeRun } from './stored.js'
import { PROMPTS, SUITE, TEST_OPTIONS } from './suite.js'

const HOSTILE =
  '</script><script>window.hacked = 1</script><img src="http://127.0.0.1:1/x" onerror="window.hacked = 1"><!--'
const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

describe.skipIf(lacksChromium())('in Chromium', () => {
  let [browser, page, project, report] = []
  let [trouble, loads, served] = [[], 0, undefined]

  /** Loads a report from disk, offline. A request or an error in the page fails the test. */
  const load = (path, hash = '') => page.goto(`${pathToFileURL(path)}?load=${++loads}#${hash}`)
  /** Goes to a hash, and waits until it is drawn. */
  const follow = (hash) =>
    page.evaluate((to) => {
      const drawn = new Promise((done) => addEventListener('hashchange', () => setTimeout(done), { once: true }))
      const before = location.href
      location.assign(`#${to}`)
      return location.href === before || drawn
    }, hash)
  /** A view of the suite's report. Loading is most of a test's time, so the page is kept. */
  const show = (hash = '') => (page.url().startsWith(pathToFileURL(report).href) ? follow(hash) : load(report, hash))
  const section = (name) => page.getByRole('region', { name, exact: true })
  const settled = (read) => expect.poll(read, PATIENCE)
  const listed = () =>
    page.locator('.case-row').evaluateAll((rows) => rows.map((row) => row.title.replace('refund/', '')))

  beforeAll(async () => {
    const config = configWith('{ report: false, gate: { minPassRate: 0.7 } }', TEST_OPTIONS)
    project = makeProject({ ...SUITE, 'vitest.config.ts': config })
    await project.evals([], { RUNRECORD_RUN_ID: 'before', PACE: '0' })
    project.write({ 'support.md': PROMPTS[1] })
    await project.evals([], { RUNRECORD_RUN_ID: 'after' })
    const counts = { cases_compared: 1, wins_a: 1, wins_b: 0, ties: 0, errors: 0, sign_test_p: 1, order_sensitivity: 0 }
    const per_case = [{ case_id: 'refund/too_late', winner: 'a', error: null, reasoning: 'It is kinder.' }]
    const pairwise = { format_version: 1, run_a: 'before', run_b: 'after', ...counts, per_case }
    project.write({ 'eval/runs/after/pairwise/before.json': JSON.stringify(pairwise) })
    report = JSON.parse((await project.cli(['report', 'after', '--baseline', 'before', '--json'])).stdout).path
    browser = await launchChromium()
    page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 800 } })
    const isOwn = (url) => /^(?:file|blob|data):/.test(url) || (served && url.startsWith(served))
    page.on('request', (request) => isOwn(request.url()) || trouble.push(request.url()))
    page.on('pageerror', (error) => trouble.push(error.message))
    page.on('console', (message) => message.type() === 'error' && trouble.push(message.text()))
  })
  afterEach(() => {
    const seen = trouble
    trouble = []
    expect(seen).toEqual([])
  })
  afterAll(() => browser?.close())

  test('the overview leads to a coerced argument', async () => {
    await show()
    expect(await page.locator('.figure').first().textContent()).toBe('Pass rate44.4%95% interval 18.9% to 73.3%')
    expect(await section('Gates').textContent()).toContain('Not met: 44.4% (4 of 9)')
    expect(await section('Judges').getByRole('row', { name: 'polite' }).textContent()).toContain('87.5%')
    expect(await section('Tags').getByRole('row', { name: 'damaged' }).textContent()).toBe('damaged0.0%0300')
    expect(await page.locator('.annotations').textContent()).toContain('Prompt support.md')

    await page.getByRole('link', { name: 'refund/partial_damaged' }).click()
    const call = page.locator('.box.tool', { hasText: 'Coerced' })
    expect(await call.locator('[data-column=raw] .text').textContent()).toBe(
      '{"order_id": "A-1001", "amount_cents": "42"}',
    )
    expect(await call.locator('mark').allTextContents()).toEqual(['"42"', '"42"', '42'])
    expect(await call.locator('.coercions').textContent()).toBe('amount_cents "42" → 42 type changed')
    const retried = section('Timeline').getByRole('button', { name: 'Model 2' })
    expect(await retried.getAttribute('title')).toMatch(/^Failed try .* Retry sleep .* Until first token .* Model /)
    expect(await section('Judges').textContent()).toContain('It opens with an apology')
  })

  test('cases are listed failures first, and filters combine and survive a reload', async () => {
    await show('view=cases')
    const all = await listed()
    expect(all.slice(0, 5)).toEqual([
      'chipped_plate',
      'dented_pan',
      'partial_damaged',
      'vague_request',
      'provider_outage',
    ])
    await page.getByLabel('Tag', { exact: true }).selectOption('policy')
    await settled(listed).toEqual(['too_late', 'policy_question'])
    await page.getByLabel('Tool', { exact: true }).selectOption('issue_refund')
    await settled(listed).toEqual(['policy_question'])
    await page.reload()
    await settled(listed).toEqual(['policy_question'])
    await page.getByLabel('Status').selectOption('failed')
    await page.getByRole('link', { name: 'Clear the filters' }).click()
    await settled(listed).toEqual(all)
    await page.getByRole('searchbox').fill('CREDIT low')
    await settled(listed).toEqual(['provider_outage'])
    await follow('view=cases&judge=polite&status=failed')
    await settled(listed).toEqual(['too_late'])
    await follow('view=cases&status=flaky')
    await settled(listed).toEqual(['vague_request'])
  })

  test('the keyboard reaches a case', async () => {
    await show()
    await page.keyboard.press('2')
    await page.getByRole('searchbox').waitFor()
    for (const key of 'jjjk') await page.keyboard.press(key)
    await settled(() => page.locator('h1').textContent()).toBe('refund/dented_pan')
    await page.keyboard.press('Escape')
    await page.locator('article').waitFor({ state: 'detached' })
    await page.keyboard.type('/never')
    await page.keyboard.press('Enter')
    await settled(() => page.locator('h1').textContent()).toBe('refund/never_arrived')
  })

  test('a deep link opens trials side by side, on the one that failed', async () => {
    await load(report, `case=${encodeURIComponent('refund/vague_request')}`)
    expect(await page.locator('.divider b').textContent()).toBe('Trial 2')
    expect(await page.locator('.differs mark').allTextContents()).toEqual(['4200', '"42"', '4200'])
    await page.getByRole('link', { name: 'Trial 3' }).click()
    await settled(() => page.locator('.divider b').textContent()).toBe('Trial 3')
    await follow('case=refund/policy_question')
    expect(await page.locator('.threaded.model').textContent()).toContain('Damaged goods are refunded in full.')
  })

  test('the comparison shows the flips, their cause and both trajectories', async () => {
    await show('view=compare')
    expect(await section('What was edited').locator('.removed').textContent()).toBe(
      '-Give amount_cents as a whole number of cents.',
    )
    const flips = section('Flips').getByRole('link')
    expect(await flips.count()).toBe(3)
    expect(await flips.first().textContent()).toContain('refund/chipped_plateThe prompt · other arguments at step 2')
    await flips.first().click()
    await settled(() => page.locator('.differs mark').allTextContents()).toEqual(['4200', '"42"'])
    await section('Head to head').getByRole('link', { name: 'It is kinder.' }).click()
    await settled(() => section('Head to head').getByText('past our 30 days').count()).toBe(2)
  })

  test('no view is wider than a phone', async () => {
    await page.setViewportSize({ width: 360, height: 700 })
    for (const [hash, last] of [
      ['', '.facts'],
      ['case=refund/vague_request', '.conversation'],
      ['view=compare&flip=refund/dented_pan', '.trajectories'],
    ]) {
      await show(hash)
      await page.locator(last).waitFor()
      expect(await page.locator('.scroller').evaluate((view) => view.scrollWidth)).toBeLessThanOrEqual(360)
    }
    await page.setViewportSize({ width: 1280, height: 800 })
  })

  test('markup stays text wherever it stands, and artifacts and edits are shown', async () => {
    const id = `odd/${HOSTILE} & 100% #1+é`
    const file = (path, more = {}) => ({
      path,
      stored: `artifacts/${path}`,
      bytes: 9,
      output: null,
      change: null,
      diff: null,
      ...more,
    })
    const step = { id: 's', command: 'agent', args: [HOSTILE], exit_code: 1, stdout: `\x1b[2J${HOSTILE}`, stderr: null }
    const run = storeRun(newRunsDir(), [
      {
        case_id: id,
        status: 'failed',
        error: { name: 'Error', message: HOSTILE },
        tags: [HOSTILE, '__proto__'],
        input: HOSTILE,
        final_message: `${HOSTILE} ![x](http://127.0.0.1:1/y)`,
        gradings: [{ ...graded('constructor', 'FAIL'), evidence: HOSTILE }],
        tool_calls: [blankToolCall({ name: HOSTILE, arguments_raw: HOSTILE, completed: true, result_raw: HOSTILE })],
        steps: [
          { ...step, timed_out: false, started_at_ms: 0, duration_ms: 5, reported: null, permission_denials: [] },
        ],
        artifacts: [file('page.svg'), file('dot.png'), file('escape', { stored: '../../../config.json' })],
        modified_files: [file('a.ts', { change: 'modified', diff: `--- a\n+++ b\n@@ -1 +1 @@\n-old\n+${HOSTILE}\n` })],
      },
    ])
    const artifacts = join(run.dir, caseFolder(id), 'artifacts')
    mkdirSync(artifacts)
    writeFileSync(join(artifacts, 'page.svg'), HOSTILE)
    writeFileSync(join(artifacts, 'dot.png'), Buffer.from(PIXEL, 'base64'))
    await load(await writeReport(run))
    await section('Failures and errors').getByRole('link').click()
    for (const name of ['page.svg', 'dot.png', 'escape'])
      await section('Files').getByText(name, { exact: true }).click()
    await section('Files').getByText('Not shown here').waitFor()
    expect(await page.locator('h1').textContent()).toBe(id)
    expect(await section('Files').locator('.text').textContent()).toBe(HOSTILE)
    expect(await page.locator('.added').textContent()).toBe(`+${HOSTILE}`)
    expect(await page.locator('.command .text').textContent()).toBe(`\\u001b[2J${HOSTILE}`)
    await settled(() => page.locator('img').evaluateAll((images) => images.map((image) => image.naturalWidth))).toEqual(
      [1],
    )
    expect(await page.evaluate(() => window.hacked)).toBeUndefined()
  })

  test('a button shows the command that promotes a case, or those labelled fail', async () => {
    const id = "odd/it's $(date) <b>"
    const run = storeRun(newRunsDir(), [{ case_id: id, status: 'failed' }], { run_id: 'monday' })
    const labels = [{ case_id: id, trial: 1, grader: 'test', verdict: 'FAIL' }]
    writeFileSync(join(run.dir, 'review.yaml'), JSON.stringify({ labels }))
    const command = async (name) => {
      await page.getByRole('button', { name, expanded: false }).click()
      return page.locator('.promote pre').textContent()
    }
    await load(await writeReport(run), 'view=review')
    expect(await command('Promote the cases labelled fail')).toBe(
      'npx runrecord promote monday --label fail --to eval/regressions.yaml',
    )
    await section('Reviewed cases').getByRole('link').click()
    expect(await command('Promote to a test')).toBe(
      `npx runrecord promote monday '--case=odd/it'\\''s $(date) <b>' --to eval/regressions.yaml`,
    )
  })

  test('a long list draws only the rows in view, and past the limit failures keep their transcripts', async () => {
    const records = Array.from({ length: 300 }, (_, at) => ({
      case_id: `case-${at}`,
      status: at === 250 ? 'failed' : 'passed',
      final_message: `Answer ${at}`,
    }))
    const limit = LIMITS.recordBytes
    LIMITS.recordBytes = 150_000
    await load(
      await writeReport(storeRun(newRunsDir(), records)).finally(() => Object.assign(LIMITS, { recordBytes: limit })),
    )
    expect(await page.getByRole('note').textContent()).toMatch(/transcripts of \d+ cases are left out/)
    await follow('case=case-250')
    expect(await page.locator('.output .text').textContent()).toBe('Answer 250')
    expect((await listed()).length).toBeLessThan(40)
    await page.locator('.case-list').evaluate((list) => list.scrollTo(0, list.scrollHeight))
    await page.getByTitle('case-299').click()
    expect(await page.locator('article .empty').textContent()).toContain('See it with runrecord view')
  })

  test('a killed run shows its journal, and a damaged record spoils only its own case', async () => {
    const runsDir = newRunsDir()
    const killed = storeRun(runsDir, [{ case_id: 'done' }], { finish: false })
    const config = join(killed.dir, 'config.json')
    writeFileSync(config, readFileSync(config, 'utf8').replace(/"pid": \d+/, '"pid": 0'))
    storedAttempt({ case_id: 'cut', input: 'Half way' }, killed.dir)
    await load(await writeReport(new RunReader(killed.dir)))
    expect(await page.getByRole('note').textContent()).toContain('did not finish')
    await page.getByRole('link', { name: 'cut' }).click()
    expect(await page.locator('.input .text').textContent()).toBe('Half way')

    const run = storeRun(runsDir, [{ case_id: 'bad' }, { case_id: 'good', final_message: 'Fine' }])
    writeFileSync(join(run.dir, 'cases/bad/record.json'), '{"case_id": ')
    await load(await writeReport(run), 'case=bad')
    expect(await page.getByRole('alert').textContent()).toMatch(/record.json .*is damaged/)
    await follow('case=good')
    expect(await page.locator('.output .text').textContent()).toBe('Fine')
  })

  test('a compressed run keeps its transcripts, and a pruned one its verdicts', async () => {
    const run = storeRun(newRunsDir(), [{ case_id: 'old', final_message: 'Kept', gradings: [graded('tone', 'FAIL')] }])
    pruneRuns(join(run.dir, '..'), { compressAfterDays: 0, dropAfterDays: 1000, dryRun: false })
    expect(() => readFileSync(join(run.dir, 'cases/old/record.json'))).toThrow()
    await load(await writeReport(run), 'case=old')
    expect(await page.locator('.output .text').textContent()).toBe('Kept')
    rmSync(join(run.dir, 'cases'), { recursive: true })
    await load(await writeReport(run), 'case=old')
    expect(await page.locator('.empty').textContent()).toContain('pruned')
    expect(await page.locator('.checks li').allTextContents()).toEqual([
      'Passedtest',
      'Advice, which does not fail the casetone',
    ])
  })

  test('a review saved in `runrecord view` changes the kappa and survives a restart, and new runs appear', async () => {
    await page.context().setOffline(false)
    onTestFinished(() => page.context().setOffline(true))
    const serving = async (use) => {
      const server = project.cli(['view', '--port', '0', '--reviewer', 'tester'])
      try {
        served = /http:\S+/.exec(await once(server.stdout, 'data'))[0]
        await use(served)
      } finally {
        await page.goto('about:blank')
        server.kill()
        await server
      }
    }
    const label = async (url, name, item, verdict) => {
      await page.goto(`${url}#case=refund/${name}`)
      await page.getByRole('heading', { name }).waitFor()
      const group = page.getByRole('group', { name: item })
      await group.getByRole('button', { name: verdict }).click()
      await group.getByRole('button', { name: verdict, pressed: true }).waitFor()
    }
    const polite = page.getByRole('region', { name: 'polite' })
    const kappa = async (url) => {
      await page.goto(`${url}#view=review`)
      return polite.locator('.agreement .figure strong').first().textContent()
    }
    await serving(async (url) => {
      await label(url, 'wrong_colour', 'Overall', 'Pass')
      await label(url, 'too_late', 'polite', 'Fail')
      expect(await kappa(url)).toBe('1.00')
      await label(url, 'dented_pan', 'Overall', 'Fail')
      await page.getByLabel('Comment').fill('It refunded 42 cents.')
      await page.getByText('Saved', { exact: true }).waitFor()
      expect(await kappa(url)).toBe('0.40')
    })
    await serving(async (url) => {
      expect(await kappa(url)).toBe('0.40')
      expect(await polite.locator('tbody td').allTextContents()).toEqual(['1', '1', '0', '1'])
      expect(await polite.locator('.lines a').textContent()).toContain(
        'dented_panLabelled fail, judged pass · It refunded 42 cents.',
      )

      await page.goto(`${url}#view=cases`)
      storeRun(project.path('eval/runs'), [{ case_id: 'a' }, { case_id: 'b' }], {
        kind: 'import',
        started_at: new Date(Date.now() - 1).toISOString(),
      })
      const fields = { run_id: 'newest', started_at: new Date().toISOString() }
      storeRun(project.path('eval/runs'), [{ case_id: 'refund/dented_pan' }], fields)
      await settled(() => page.locator('.case-row').count()).toBe(1)
      await page.getByRole('link', { name: 'Compare' }).click()
      await page.getByRole('region', { name: 'Flips' }).getByText('refund/dented_pan').waitFor()
      await page.getByLabel('Baseline').selectOption('before')
      await page.getByText('No case flipped', { exact: true }).waitFor()
    })
  })
})
