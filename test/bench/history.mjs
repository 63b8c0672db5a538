// Commands over stored items: two nightly runs of 3,100, then a year of them.
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { project, runrecord } from './contenders.mjs'
import { interleaved, measure, median, report, withProvider } from './measure.mjs'

/** Copies of one real run without its records, in which about 2% of the verdicts flip each night. */
async function nights(count) {
  const made = project('runrecord', { cases: 3100 })
  await withProvider(0, (env) => measure(made, { ...env, AGENT_EVAL_RUNS_DIR: 'first', RUNRECORD_RUN_ID: 'night' }))
  const first = join(made.cwd, 'first/night')
  const lines = readFileSync(join(first, 'items.jsonl'), 'utf8').trimEnd().split('\n')
  for (let night = 0; night < count; night++) {
    const dir = join(made.cwd, `eval/runs/night-${night}`)
    const renamed = (text) => text.replaceAll(/"run_id": ?"night"/g, `"run_id":"night-${night}"`)
    const flipped = (line, at) =>
      (at * 7 + night) % 100 === 0 ? line.replace('"verdict":"PASS","score":1', '"verdict":"FAIL","score":0') : line
    const config = JSON.parse(readFileSync(join(first, 'config.json'), 'utf8'))
    mkdirSync(dir, { recursive: true })
    for (const name of ['prompts', 'sources.jsonl']) cpSync(join(first, name), join(dir, name), { recursive: true })
    const items = Buffer.from(`${renamed(lines.map(flipped).join('\n'))}\n`)
    writeFileSync(join(dir, 'items.jsonl'), items)
    const result = renamed(readFileSync(join(first, 'run_result.json'), 'utf8'))
    const counted = result.replace(/"passed": 3100,(\s*)"failed": 0/, '"passed": 3069,$1"failed": 31')
    writeFileSync(join(dir, 'run_result.json'), counted.replace(/(?<="items_bytes": )\d+/, items.length))
    writeFileSync(
      join(dir, 'config.json'),
      JSON.stringify({
        ...config,
        run_id: `night-${night}`,
        started_at: new Date(Date.UTC(2025, 0, 1 + night)).toISOString(),
      }),
    )
  }
  return made.cwd
}

const PARSE = `for (const night of process.argv.slice(1)) for (const line of require('fs').readFileSync(night, 'utf8').split('\\n')) if (line) JSON.parse(line)`

export async function history(rounds = 41) {
  const cwd = await nights(365)
  const time = (args) => async () => (await measure({ cwd, args })).seconds
  const files = [0, 1].map((night) => `eval/runs/night-${night}/items.jsonl`)
  const results = await interleaved(rounds, {
    diff: time(runrecord('diff', 'night-0', 'night-1')),
    diffStart: time(runrecord('diff', '--help')),
    parse: time(['-e', PARSE, ...files]),
    parseStart: time(['-e', PARSE]),
  })
  const net = (name) => results.map((round) => round[name] - round[`${name}Start`])
  const parsing = net('parse')
  report(
    'diff of two 3,100-item runs, against parsing them',
    net('diff').map((seconds, round) => seconds / parsing[round]),
    {
      most: 3,
      note: `${(median(net('diff')) * 1000).toFixed(0)} ms without start-up`,
    },
  )

  const seconds = { most: 10, unit: ' s' }
  report('trend over 1.1 million items', await time(runrecord('trend'))(), seconds)
  report('  again', await time(runrecord('trend'))(), { unit: ' s' })
  const query = "select run_id, avg((verdict = 'PASS')::int) from items group by 1 order by 1"
  report('sql over 1.1 million items', await time(runrecord('sql', query))(), seconds)
  rmSync(cwd, { recursive: true })
}
