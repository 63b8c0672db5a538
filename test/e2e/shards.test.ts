import fastGlob from 'fast-glob'
import { beforeAll, expect, test } from 'vitest'
import { RunReader } from '../../src/store/open-run.js'
import { scriptedProvider } from '../../src/testing.js'
import { AGENT, IMPORTS } from '../support/agents.js'
import { configWith, JSON_REPORT, makeProject } from '../support/project.js'

let project
let provider
let shards
const itemsOf = (run) =>
  [...run.allItems()]
    .map(({ run_id, graded_at, latency_ms, evidence, ...item }) => item)
    .sort((a, b) => a.item_id.localeCompare(b.item_id))
const named = (id) => new RunReader(project.path(`eval/runs/${id}`))

beforeAll(async () => {
  provider = await scriptedProvider(({ input }) => input)
  project = makeProject(
    {
      'vitest.config.ts': configWith('{ gate: { minPassRate: 0.8 } }'),
      'agent.ts': AGENT,
      'rows.jsonl': Array.from({ length: 30 }, (_, n) => JSON.stringify({ id: `row-${n}`, input: `${n}` })).join('\n'),
      'big.eval.test.ts': `${IMPORTS}
        test.cases(dataset('rows.jsonl'), async ({ run, row }) => { expect(Number(await run.agent(row.input, (text) => ask(URL_, text)))).toBeGreaterThan(3) })
        let state = 0
        test('first', () => { state++ })
        test('needs the first', () => { expect(state).toBe(1) })
        test.skip('skipped', () => {})`,
      'small.eval.test.ts': "import { test } from 'vitest'\ntest('alone', () => {})",
    },
    { MODEL_URL: provider.url },
  )
  await project.git('init')
  await project.git('commit', '--allow-empty', '-m', 'Start')
  // All at once in one folder, so they also share the replay cache.
  const shard = (index) => project.evals([`--shard=${index}/3`, '--reporter=blob'], { RUNRECORD_RUN_ID: `s${index}` })
  ;[, ...shards] = await Promise.all([project.evals([], { RUNRECORD_RUN_ID: 'whole' }), shard(1), shard(2), shard(3)])
})

test('a dataset is spread evenly, each case runs once, and gates wait for the merge', () => {
  expect(shards.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0])
  expect(
    [1, 2, 3].map((index) => itemsOf(named(`s${index}`)).filter(({ item_id }) => item_id.includes('row-')).length),
  ).toEqual([10, 10, 10])
  expect(provider.requests).toHaveLength(60)
})

test('runrecord merge gives the run that one machine would have', async () => {
  const { exitCode, stdout } = await project.cli(['merge', 's3', 'eval/runs/s1', 's2', '--run-id', 'merged'])
  expect([exitCode, stdout]).toEqual([0, expect.stringContaining('met  minPassRate: 87.9% (29 of 33)')])
  expect(itemsOf(named('merged'))).toEqual(itemsOf(named('whole')))
  const { cases, token_usage, cost_usd, status, partial } = named('whole').result
  expect(named('merged').result).toMatchObject({ cases, token_usage, cost_usd, status, partial })
  expect(Object.keys(project.records(named('merged')))).toHaveLength(34)
})

test("--merge-reports does too, and Vitest's own counts are those of one run", async () => {
  // As if the second shard's checkout lay in another folder.
  const [blob] = fastGlob.sync('.vitest*/**/blob-2-3.json', { cwd: project.dir })
  project.write({ [blob]: project.read(blob).replaceAll(project.dir, '/elsewhere') })
  const { exitCode } = await project.vitest(['--merge-reports', ...JSON_REPORT], {
    RUNRECORD_RUN_ID: 'blobs',
  })
  expect(exitCode).toBe(0)
  expect(JSON.parse(project.read('report.json'))).toMatchObject({
    numTotalTests: 34,
    numPassedTests: 29,
    numFailedTests: 4,
  })
  expect(itemsOf(named('blobs'))).toEqual(itemsOf(named('whole')))
})

test('runs at once left the replay cache whole', async () => {
  await project.evals([], { RUNRECORD_MODE: 'replay', RUNRECORD_RUN_ID: 'replayed' })
  expect(named('replayed').result).toMatchObject({ replayed_calls: 30, cases: { errored: 0 } })
})

test('a missing or doubled shard, or one of another commit, is an error', async () => {
  await project.git('commit', '--allow-empty', '-m', 'Later')
  await project.evals(['--shard=3/3'], { RUNRECORD_RUN_ID: 'later' })
  const before = project.runs().length
  const tries = [['s1', 's3'], ['s1', 's2', 's3', 's2'], ['s1', 's2', 'later'], ['whole']].map((refs) =>
    project.cli(['merge', ...refs]),
  )
  expect((await Promise.all(tries)).map(({ exitCode, stderr }) => [exitCode, stderr])).toEqual(
    ['shard 2/3 is missing', 'shard 2/3 is given twice', 'different commits', 'is not a shard'].map((said) => [
      2,
      expect.stringContaining(said),
    ]),
  )
  expect(project.runs()).toHaveLength(before)
})
