// What a release stored must open in every later one. These files are never regenerated: a new format version gets
// a new folder beside them, from make-fixture.mjs.

import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import fastGlob from 'fast-glob'
import { describe, expect, test } from 'vitest'
import { compare } from '../../reporters/html/compared.js'
import { reopenSearch } from '../../src/optimize/state.js'
import { mergeShards } from '../../src/plugin/merge.js'
import { FORMAT_VERSION } from '../../src/record/blank.js'
import { readAcceptance } from '../../src/store/acceptance.js'
import { readCommitted } from '../../src/store/committed.js'
import { reasonsOf } from '../../src/store/counts.js'
import { findRuns } from '../../src/store/find-runs.js'
import { openFrozenSet } from '../../src/store/frozen.js'
import { readNoiseFloors } from '../../src/store/noise.js'
import { RunReader } from '../../src/store/open-run.js'
import { withPromotions } from '../../src/store/promotions.js'
import { readPromptText } from '../../src/store/prompt-texts.js'
import { readRationales } from '../../src/store/rationales.js'
import { cachedRecordings } from '../../src/store/replay-cache.js'
import { frame, readFrames, readReplies } from '../../src/store/replies.js'
import { readReview } from '../../src/store/review.js'
import { readBatches, readWhy } from '../../src/store/why.js'
import { configSchema, itemSchema, openRun, recordSchema, resultSchema } from '../../src/store.js'
import { scratchRuns } from '../analysis/suite.js'
import { makeProject } from '../support/project.js'

const fixtures = join(import.meta.dirname, 'fixtures')
const versions = readdirSync(fixtures).filter((name) => /^v\d+$/.test(name))
const REFUND = {
  name: 'issue_refund',
  arguments_raw: '{"cents": "42"}',
  arguments_received: { cents: 42 },
  result_raw: { refunded: 42 },
}
const LONG_ANSWER = 'word '.repeat(3300)
const ATTEMPT = { case_id: 'shop/refund', trial: 1, attempt: 1 }

function refuse(error) {
  throw error
}

async function read(dir) {
  const run = await openRun(dir, { onDamage: refuse })
  configSchema.parse(run.config)
  resultSchema.nullable().parse(run.result)
  const [records, items] = [[], []]
  for await (const record of run.records()) records.push(recordSchema.parse(record))
  for await (const item of run.items()) items.push(itemSchema.parse(item))
  return { status: run.status, records, items: items.map(({ grader, verdict }) => `${grader} ${verdict}`) }
}

/** The fixture's project, with no provider: whatever a case asks must be replayed. */
function projectOf(version) {
  const project = makeProject({}, { MODEL_URL: 'http://127.0.0.1:1' })
  cpSync(join(fixtures, version), project.dir, { recursive: true })
  for (const file of fastGlob.sync('eval/runs/.optimize/*/state.json', { cwd: project.dir }))
    project.write({ [file]: project.read(file).replaceAll('"/project', `"${project.dir}`) })
  return project
}

test('the current version has a fixture', () => {
  expect(versions).toContain(`v${FORMAT_VERSION}`)
})

describe.for(versions)('%s', (version) => {
  const runs = join(fixtures, version, 'eval/runs')
  const whole = join(runs, 'whole')

  test('a whole run opens, with its prompt, re-score, review and pairwise result', async () => {
    const graded = { status: 'complete', items: ['test PASS', 'polite FAIL'], records: [{ tool_calls: [REFUND] }] }
    const stored = await read(whole)
    expect(stored).toMatchObject(graded)
    expect(stored.records[0].llm_calls[1]).toMatchObject({
      system: 'Be brief.',
      request_messages: [{ role: 'user' }, {}, {}],
    })
    const [rescore] = findRuns(join(whole, 'rescores'))
    expect(await read(rescore.dir)).toMatchObject(graded)
    for (const dir of [whole, rescore.dir])
      expect(readPromptText(dir, stored.records[0].prompt_version)).toBe('Be brief.')
    expect(readReview(whole)).toMatchObject({
      feedback: { 'shop/refund': 'Sent the amount as text.' },
      labels: [{ case_id: 'shop/refund', trial: 1, grader: 'test', verdict: 'FAIL' }],
    })
    expect(compare(new RunReader(whole), new RunReader(whole)).pairwise).toMatchObject({
      ties: 1,
      per_case: [{ case_id: 'shop/refund', winner: 'tie' }],
    })
  })

  test('a killed run opens', async () => {
    expect(await read(join(runs, 'killed'))).toMatchObject({
      status: 'incomplete',
      items: ['test ERROR'],
      records: [{ status: 'killed', tool_calls: [REFUND] }],
    })
  })

  test('a compressed shard with trials and a folded answer merges, under its own gate', async () => {
    const { dir, result } = await mergeShards([new RunReader(join(runs, 'long/shard'))], { runsDir: scratchRuns() })
    expect(result).toMatchObject({ exit_code: 0, gates: [{ gate: 'minPassRate', met: true }] })
    const { records } = await read(dir)
    expect(records).toMatchObject([
      { output: LONG_ANSWER, llm_calls: [{ text: LONG_ANSWER }] },
      { trial: 1 },
      { trial: 2 },
    ])
    const [reply] = readReplies(join(dir, 'cases/long/a-long-answer~658f87c62c'))
    expect(reply.body.toString()).toContain(LONG_ANSWER)
  })

  test('noise floors, rationales and the times in the replay cache are read', () => {
    expect(readNoiseFloors(runs)).toMatchObject([{ judge: 'polite', churn: 0, repeats: 3, source: 'frozen:golden' }])
    expect(readRationales(runs)).toMatchObject([{ to: 'noted.mjs', text: 'The note is what counts.' }])
    const [cached] = cachedRecordings(join(runs, '.cache/replay'), ATTEMPT)
    expect(cached.startedAt).toBe(cached.open().record.started_at)
  })

  test('its replay cache answers', async () => {
    const project = projectOf(version)
    for (const name of ['whole', 'killed']) rmSync(project.path(`eval/runs/${name}`), { recursive: true })
    const { all } = await project.evals([], { RUNRECORD_MODE: 'replay', RUNRECORD_RUN_ID: 'replayed' })
    expect(new RunReader(project.path('eval/runs/replayed')).result, all).toMatchObject({
      exit_code: 0,
      replayed_calls: 2,
    })
  })

  test('commands take up its frozen set, its search and its suite of inputs', async () => {
    const project = projectOf(version)
    const [frozen, search, inputs] = await Promise.all([
      project.cli(['rescore', '--frozen-set', 'golden', '--from', 'noted.mjs', '--to', 'polite.mjs']),
      project.cli(['optimize', '--resume', 'latest', '--write']),
      project.cli(['rescore', 'inputs']),
    ])
    expect([frozen.exitCode, frozen.stdout]).toEqual([1, expect.stringMatching(/100\.0%[\s\S]* 0\.0%/)])
    expect(project.read('support.md'), search.all).toBe('Be brief. Apologise.')
    const [rescored] = findRuns(project.path('eval/runs/echo/inputs/rescores'))
    expect(rescored?.result, inputs.all).toMatchObject({ status: 'complete', cases: { passed: 1 } })
  })
})

describe.for(versions.slice(1))('%s, in what version 1 lacks', (version) => {
  const runs = join(fixtures, version, 'eval/runs')
  const POLICY = 'A damaged item is refunded in full.\n'.repeat(500)
  const ANSWERED = [
    { name: 'read_policy', result_raw: { text: POLICY } },
    { name: 'delete_order', answered_by: 'denial' },
    { name: 'send_mail', answered_by: 'mock' },
  ]

  test('a conversation, its state, failures and gaps open whole', async () => {
    const { records } = await read(join(runs, 'talk/talked'))
    expect(records).toMatchObject([
      {
        conversations: [{ user: 'script', turn_count: 2 }],
        turns: [{ tool_calls: [0, 1, 2] }, { output: 'You are welcome.' }],
        tool_calls: ANSWERED,
        test_calls: [{ system: 'Play the customer.' }],
        state_reads: [{ name: 'orders' }],
      },
      {
        error: { diff: expect.stringContaining('"open"'), others: [{}] },
        assertions: [{ about: 'send_mail was never called' }],
      },
      { auxiliary_calls: [{}], gaps: [{ kind: 'undecoded' }] },
    ])
    expect(JSON.stringify(records[0].llm_calls[2].request_messages).length).toBeGreaterThan(POLICY.length)
    expect(reasonsOf(new RunReader(join(runs, 'talk/talked')))[0].reason).toMatch(/in status$/)
  })

  test('the recordings in git answer, with no provider and no handler', async () => {
    const project = projectOf(version)
    rmSync(project.path('eval/runs'), { recursive: true })
    const { all } = await project.evals(['-t', 'conversation'], { SUITE: 'talk', RUNRECORD_MODE: 'replay' })
    const record = project.records()['talk/conversation']
    expect(record, all).toMatchObject({ status: 'passed', tool_calls: ANSWERED })
    expect(record.tool_calls[0].answered_by).toBe('recording')
  })

  test('a later promotion gives a value the stand-in that it had', async () => {
    const project = projectOf(version)
    project.write({ 'again.json': project.read('chat.json').replace('Where is my order?', 'Ask bo@example.com.') })
    const { all } = await project.cli(['promote', 'again.json', '--to', 'eval/promoted.yaml'])
    expect(project.read('eval/promoted.yaml'), all).toContain('Ask __EMAIL_2__. I am __EMAIL_1__')
  })

  test('a result of why, its experiment and an acceptance are read', () => {
    const dir = join(runs, 'drift/french')
    expect(readWhy(dir).causes).toMatchObject([{ location: 'greet.md:1', added: 'Speak French.' }])
    const [experiment] = readdirSync(join(dir, 'experiments'))
    expect(readBatches(join(dir, 'experiments', experiment))[0].tries).toHaveLength(3)
    expect(readAcceptance(new RunReader(dir))).toMatchObject({ reason: 'We have moved.' })
  })
})

describe('a newer version is refused', () => {
  const open = (name) => (runs) => read(join(runs, name))
  const frozen = (runs) => openFrozenSet('golden', runs)
  const READERS = {
    'runs/whole/config.json': open('whole'),
    'runs/whole/run_result.json': open('whole'),
    'runs/whole/cases/shop/refund/record.json': open('whole'),
    'runs/killed/journals/*.jsonl': open('killed'),
    'runs/drift/french/why.json': (runs) => readWhy(join(runs, 'drift/french')),
    'runs/drift/french/accepted.json': (runs) => readAcceptance(new RunReader(join(runs, 'drift/french'))),
    'recordings/talk/conversation.json': (runs) => readCommitted(join(runs, '../recordings/talk/conversation.json')),
    'runs/whole/review.yaml': (runs) => readReview(join(runs, 'whole')),
    'runs/whole/pairwise/whole.json': (runs) => {
      const run = new RunReader(join(runs, 'whole'))
      refuse(new Error(compare(run, run).diff.warnings.join()))
    },
    'runs/.cache/replay/*.raw': (runs) => [...cachedRecordings(join(runs, '.cache/replay'), ATTEMPT)],
    'runs/.optimize/*/state.json': (runs) => reopenSearch(runs, 'latest'),
    'runs/.promotions/*.json': (runs) => withPromotions(runs, join(runs, '../promoted.yaml'), () => {}),
    'frozen/golden/set.json': frozen,
    'frozen/golden/items.jsonl': frozen,
    'noise.jsonl': readNoiseFloors,
    'rationales.jsonl': readRationales,
  }

  function raised(path) {
    const [bytes, format_version] = [readFileSync(path), FORMAT_VERSION + 1]
    if (!path.endsWith('.raw')) return bytes.toString().replace(/(?<=format_version"?: ?)\d+/, format_version)
    const [{ body, ...head }] = readFrames(bytes).frames
    return frame({ ...head, format_version }, body)
  }

  test.for(Object.keys(READERS))('%s', async (file) => {
    const runs = scratchRuns()
    cpSync(join(fixtures, `v${FORMAT_VERSION}/eval`), dirname(runs), { recursive: true })
    const [path] = fastGlob.sync(file, { cwd: dirname(runs), absolute: true })
    writeFileSync(path, raised(path))
    await expect(async () => READERS[file](runs)).rejects.toThrow(
      new RegExp(`${basename(path)}.* has format version ${FORMAT_VERSION + 1}, .* Upgrade it`),
    )
  })
})
