import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { queryRuns } from '../../src/analysis/sql.js'
import { findRuns } from '../../src/store/find-runs.js'
import { pruneRuns } from '../../src/store/prune.js'
import { call, grading, many, record, scratchRuns, storeRun } from './suite.js'

const rowsOf = async (runsDir, query, onDamage?) => (await queryRuns(findRuns(runsDir, { onDamage }), query)).rows
const runsDir = join(scratchRuns(), "it's=here")
const suite = (passes) =>
  many(4, (at) =>
    record(`c${at}`, {
      pass: passes(at),
      retrieved_doc_ids: at < 2 ? ['faq', 'poison'] : ['faq'],
      tool_calls: [{ ...call('refund', '{"cents": 5}'), arguments_parsed: { cents: 5 } }],
      gradings: [grading(), grading({ pass: passes(at), injection_probe: { family: 'note', flipped: true } })],
    }),
  )
const finished = (days) => ({ ending: { finished_at: new Date(Date.now() - days * 86_400_000).toISOString() } })
storeRun(
  runsDir,
  'monday',
  suite(() => true),
)
storeRun(
  runsDir,
  'tuesday',
  suite((at) => at > 1),
)

test("the docs' queries find the flips and the shared document", async () => {
  const page = readFileSync(new URL('../../docs/history.md', import.meta.url), 'utf8')
  const [flips, documents] = [...page.matchAll(/```sql\n(.*?)```/gs)].map((found) => found[1])
  expect(await rowsOf(runsDir, flips)).toEqual([
    ['c0', 'test', 'PASS', 'FAIL'],
    ['c1', 'test', 'PASS', 'FAIL'],
  ])
  expect(await rowsOf(runsDir, documents)).toEqual([
    ['faq', 2, 4],
    ['poison', 2, 2],
  ])
})

test('fields keep their types', async () => {
  const query = `select generator.model, i.tool_calls[1].name, sum(input_tokens), sum((arguments_parsed->>'cents')::int), year(graded_at), 1.5
    from Items i join llm_calls using (run_id, item_id) join tool_calls using (run_id, item_id) where grader = 'test' group by all`
  expect(await rowsOf(runsDir, query)).toEqual([['agent-1', 'refund', 800, 40, 2026, 1.5]])
  const pivot = 'pivot (select run_id, verdict from items where judge is null) on verdict using count(*) order by 1'
  expect(await rowsOf(runsDir, pivot)).toEqual([
    ['monday', 0, 4],
    ['tuesday', 2, 2],
  ])
})

test.each(['runs', 'r[u]ns*'])('reads compressed, pruned, killed and damaged runs in %s', async (folder) => {
  const dir = join(scratchRuns(), folder)
  const one = [record('a')]
  storeRun(dir, 'compressed', one, finished(10))
  storeRun(dir, 'dropped', one, finished(100))
  storeRun(dir, 'killed', one, { ending: null })
  storeRun(dir, 'half', [record('a', { final_message: 'cut \ud83d, not \\ud83d' })])
  const damaged = storeRun(dir, 'damaged', one)
  appendFileSync(join(damaged.dir, 'items.jsonl'), '{"item_id": oops\n')
  writeFileSync(join(damaged.dir, 'cases/a/record.json'), '{')
  pruneRuns(dir, { compressAfterDays: 7, dropAfterDays: 90, dryRun: false })

  const warnings = []
  const rows = (query) => rowsOf(dir, query, (error) => warnings.push(error.message))
  expect(await rows('select count(*), count(tool_calls), max(output_text) from items')).toEqual([
    [5, 5, 'cut \ufffd, not \\ud83d'],
  ])
  // No word of the damaged record, since no record was read.
  expect(new Set(warnings)).toEqual(new Set([expect.stringContaining('items.jsonl:2')]))
  expect((await rows('select run_id from tool_calls order by 1')).flat()).toEqual(['compressed', 'half', 'killed'])
  expect(await rows("select run_id, passed from runs where status != 'complete'")).toEqual([['killed', 1]])
})

test('a shard can be told from a whole run', async () => {
  const dir = scratchRuns()
  storeRun(dir, 'part', [record('a')], { shard: { index: 2, count: 3 } })
  storeRun(dir, 'whole', [record('a')])
  expect(await rowsOf(dir, 'select shard from runs order by run_id')).toEqual([['2/3'], [null]])
})

test('with no runs, every table is empty', async () => {
  expect(await rowsOf(scratchRuns(), 'select count(*) from runs, items, llm_calls, tool_calls, judge_calls')).toEqual([
    [0],
  ])
})

test.each([
  ['select nope from items', /"nope" not found/],
  ['selec 1', /syntax error/],
  ['from cases', /no table cases. The tables are runs, items/],
  ['delete from items', /only reads/],
  ['update items set score = 1', /only reads/],
  ['insert into runs from runs', /only reads/],
  [' ; ', /query is empty/],
  ['-- nothing', /query is empty/],
  [`copy (select 1) to '${join(runsDir, 'monday/items.jsonl').replaceAll("'", "''")}'`, /only reads/],
  [`copy (pivot runs on status) to '${join(runsDir, 'monday/items.jsonl').replaceAll("'", "''")}'`, /only reads/],
  [`from read_text('${join(runsDir, 'monday/config.json').replaceAll("'", "''")}')`, /disabled by configuration/],
])('refuses bad input (%#)', async (query, message) => {
  await expect(rowsOf(runsDir, query)).rejects.toMatchObject({
    name: 'RunrecordError',
    message: expect.stringMatching(message),
  })
})

test('extensions and outside access are switched off', async () => {
  const names = ['autoinstall_known_extensions', 'autoload_known_extensions', 'enable_external_access']
  expect(await rowsOf(runsDir, `select ${names.map((name) => `current_setting('${name}')`)}`)).toEqual([
    [false, false, false],
  ])
})
