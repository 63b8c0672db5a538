// How long a large report takes to write and to become usable in Chromium.
//   node build.mjs && node test/bench/report-load.mjs [cases=3100] [kilobytes a record=40]
import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { build } from 'esbuild'

const [cases = 3100, kilobytes = 40] = process.argv.slice(2).map(Number)
const REPEATS = 3
const repo = fileURLToPath(new URL('../..', import.meta.url))
const scratch = mkdtempSync(join(tmpdir(), 'runrecord-bench-'))
// The writers are not public, so they are bundled here, beside the page's script and style.
const bundle = join(repo, 'dist', `bench-report-${process.pid}.js`)
const modules = [
  'reporters/html/write',
  'reporters/run-directory/writer',
  'src/record/blank',
  'src/store/create-run',
  'src/store/open-run',
  'test/report/chromium',
  'test/support/random',
]
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]
const ms = (values) =>
  `${median(values).toFixed(0)} ms (${Math.min(...values).toFixed(0)} to ${Math.max(...values).toFixed(0)})`

function makeRun({ RunWriter, blankLlmCall, blankRecord, blankToolCall, createRun, seeded }) {
  const random = seeded(1)
  // Words drawn by Zipf's law compress about as English does. Repeated filler would flatter the result.
  const letters = () => Array.from({ length: 2 + random.int(7) }, () => random.pick('etaoinshrdlucmfwypvbgk')).join('')
  const vocabulary = Array.from({ length: 5000 }, letters)
  const prose = (length) => {
    let text = ''
    while (text.length < length) text += `${vocabulary[Math.floor(5000 ** random.next()) - 1]} `
    return text
  }
  const system = prose(kilobytes * 120)
  const writer = new RunWriter(createRun(join(scratch, 'eval/runs'), {}))
  for (let number = 0; number < cases; number++) {
    const [input, answer, failed] = [prose(200), prose(kilobytes * 15), random.next() < 0.1]
    const results = [prose(kilobytes * 190), prose(kilobytes * 190)]
    const messages = [input, ...results].map((content) => ({ role: 'user', content }))
    const llm_calls = [0, 1, 2].map((turn) =>
      blankLlmCall({
        model: 'scripted',
        system,
        request_messages: messages.slice(0, turn + 1),
        response_blocks: turn === 2 ? [{ type: 'text', text: answer }] : [],
        started_at_ms: turn * 1000,
        duration_ms: 300 + random.int(600),
      }),
    )
    const tool_calls = results.map((result_raw, llm_call) =>
      blankToolCall({ name: 'search', arguments_raw: '{"page": 1}', completed: true, result_raw, llm_call }),
    )
    const outcome = failed ? { status: 'failed', error: { name: 'Error', message: prose(120) } } : { status: 'passed' }
    const fields = { case_id: `suite/case-${number}`, tags: [`tag-${number % 7}`], input, final_message: answer }
    writer.writeCase([blankRecord({ ...fields, ...outcome, llm_calls, tool_calls })])
  }
  writer.finish()
  return writer.dir
}

/** In a fresh process, as at the end of a run. */
function timeWriting(dir) {
  const script = `const { writeReport, RunReader } = await import(${JSON.stringify(pathToFileURL(bundle))})
    const [start, before] = [performance.now(), process.resourceUsage().maxRSS]
    const usage = process.cpuUsage()
    await writeReport(new RunReader(${JSON.stringify(dir)}), { runsDir: ${JSON.stringify(join(dir, '..'))} })
    const { user, system } = process.cpuUsage(usage)
    console.log(JSON.stringify([performance.now() - start, (process.resourceUsage().maxRSS - before) / 1024, (user + system) / 1000]))`
  return JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script]))
}

/** Milliseconds from the start of navigation until `selector` has been drawn. */
async function timeUntil(browser, url, selector) {
  const page = await browser.newPage()
  await page.addInitScript((wanted) => {
    window.drawn = new Promise((resolve) => {
      const look = () =>
        document.querySelector(wanted) ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look)
      look()
    })
  }, selector)
  await page.goto(url)
  const time = await page.evaluate(() => window.drawn)
  await page.close()
  return time
}

/** The page's own processor time for reading the whole file, which a busy machine does not inflate. */
async function busyTime(browser, url) {
  const page = await browser.newPage()
  const session = await page.context().newCDPSession(page)
  await session.send('Performance.enable')
  await page.goto(url)
  const { metrics } = await session.send('Performance.getMetrics')
  await page.close()
  return metrics.find(({ name }) => name === 'ThreadTime').value * 1000
}

async function frameTimes(browser, url) {
  const page = await browser.newPage()
  await page.goto(url)
  const times = await page.locator('.case-list').evaluate(async (list) => {
    const stamps = []
    for (let frame = 0; frame < 180; frame++) {
      list.scrollTop += 300
      stamps.push(await new Promise(requestAnimationFrame))
    }
    return stamps.slice(1).map((stamp, at) => stamp - stamps[at])
  })
  await page.close()
  return times
}

let browser
try {
  const contents = modules.map((path) => `export * from './${path}.ts'`).join('\n')
  const options = { bundle: true, platform: 'node', format: 'esm', packages: 'external', outfile: bundle }
  await build({ ...options, stdin: { contents, resolveDir: repo } })
  const own = await import(pathToFileURL(bundle))
  const dir = makeRun(own)
  const written = Array.from({ length: REPEATS }, () => timeWriting(dir))
  const size = (path) => statSync(join(dir, path)).size
  console.log(
    `${cases} cases of ${(size('cases/suite/case-0/record.json') / 1024).toFixed(0)} KB; median of ${REPEATS}, and range`,
  )
  console.log(`report.html            ${(size('report.html') / 2 ** 20).toFixed(1)} MB`)
  console.log(
    `writing it             ${ms(written.map(([time]) => time))}, peak memory +${median(written.map(([, memory]) => memory)).toFixed(0)} MB`,
  )

  console.log(`  processor time       ${ms(written.map(([, , busy]) => busy))}`)

  browser = await own.launchChromium()
  const url = pathToFileURL(join(dir, 'report.html')).href
  const items = [...new own.RunReader(dir).allItems()]
  const last = items.findLast((item) => item.verdict === 'PASS')?.item_id
  for (const [name, hash, selector] of [
    ['overview drawn', '', '.figures'],
    [
      'link to a failure',
      `#case=${items.find((item) => item.verdict === 'FAIL')?.item_id}`,
      '.conversation, article .empty',
    ],
    ['link to the last case', `#case=${last}`, '.conversation, article .empty'],
  ]) {
    const times = []
    for (let repeat = 0; repeat < REPEATS; repeat++) times.push(await timeUntil(browser, url + hash, selector))
    console.log(`${name.padEnd(22)} ${ms(times)}${hash ? '' : '; target 1000 ms'}`)
  }
  console.log(`whole file read        ${(await busyTime(browser, url)).toFixed(0)} ms of processor time`)
  console.log(`a frame of scrolling   ${ms(await frameTimes(browser, `${url}#view=cases`))}`)
} finally {
  await browser?.close()
  rmSync(bundle, { force: true })
  rmSync(scratch, { recursive: true, force: true })
}
