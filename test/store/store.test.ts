import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { parse } from 'yaml'
import { carryOver } from '../../reporters/run-directory/carry-over.js'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { yamlFields } from '../../reporters/run-directory/yaml.js'
import { Attempt } from '../../src/attempt/attempt.js'
import { findBaseline } from '../../src/plugin/conclude.js'
import { blankLlmCall, blankRecord } from '../../src/record/blank.js'
import { packRecord, unpackRecord } from '../../src/record/pack.js'
import { createRun } from '../../src/store/create-run.js'
import { findRun, findRuns } from '../../src/store/find-runs.js'
import { attemptFolder } from '../../src/store/folders.js'
import { Journal } from '../../src/store/journal.js'
import { openRun, RunReader } from '../../src/store/open-run.js'
import { readRecord } from '../../src/store/record-file.js'
import { openRecordSink } from '../../src/store/record-sink.js'
import { replayJournal } from '../../src/store/recovery.js'
import { frame, readFrames } from '../../src/store/replies.js'
import { journalIn, storedAttempt } from '../support/attempt.js'
import { seeded } from '../support/random.js'

const scratch = () => mkdtempSync(join(inject('scratch'), 'store-'))

function makeRun(runsDir, config = {}, ids = ['a', 'b']) {
  const writer = new RunWriter(createRun(runsDir, config))
  for (const case_id of ids) writer.writeCase([blankRecord({ case_id, status: 'passed' })])
  writer.finish()
  return writer.dir
}

test('any history survives packing', () => {
  const random = seeded(3)
  for (let round = 0; round < 300; round++) {
    const pool = Array.from({ length: 6 }, () => random.json())
    const call = () =>
      blankLlmCall({
        system: random.pick(pool),
        request_messages: Array.from({ length: random.int(8) }, () => random.pick(pool)),
      })
    const record = blankRecord({ llm_calls: [call(), call(), blankLlmCall()], judge_calls: [call()] })
    expect(unpackRecord(JSON.parse(JSON.stringify(packRecord(record))))).toEqual(record)
  }
})

test('a long answer is stored once, and a text that only resembles it is kept', () => {
  const answer = 'é'.repeat(20_000)
  const said = (text) => blankLlmCall({ text, response_blocks: [{ type: 'text', text }] })
  const turn = { input: 'a', output: answer, restorable: true, error: null, started_at_ms: 0, duration_ms: 1 }
  const llm_calls = [said(`${answer}!`), said(answer)]
  const record = blankRecord({ final_message: answer, output: answer, turns: [turn], llm_calls })
  const stored = JSON.stringify(packRecord(record))
  expect(stored.split(`${answer}"`)).toHaveLength(2)
  expect(unpackRecord(JSON.parse(stored))).toStrictEqual(record)
})

test('a journal cut at any byte gives the lines that were whole, and a damaged one says so', () => {
  const dir = scratch()
  const attempt = storedAttempt({}, dir)
  for (const text of ['é', '😀', 'c'])
    attempt.add('llm_calls', blankLlmCall({ text, request_messages: ['same', text] }))
  const bytes = readFileSync(journalIn(dir))
  for (let end = 0; end <= bytes.length; end++) {
    const lines = bytes.subarray(0, end).filter((byte) => byte === 10).length
    expect(replayJournal(bytes.subarray(0, end), 'j').get('cases/a')?.llm_calls).toEqual(
      lines === 0 ? undefined : attempt.snapshot().llm_calls.slice(0, lines - 1),
    )
  }
  const damaged = replayJournal(Buffer.from(bytes.toString().replace('"😀"', '😀')), 'j').get('cases/a')
  expect([damaged.llm_calls.length, damaged.warnings]).toEqual([1, [expect.stringContaining('Line 3')]])
})

test('attempts that share a journal can each be read at any moment, and the journal does not outgrow them', () => {
  const [random, dir] = [seeded(5), scratch()]
  const journal = new Journal(dir)
  const open = []
  for (let step = 0; step < 400; step++) {
    if (open.length < 5) {
      const key = { case_id: `file/${step}`, trial: 1 + random.int(2), attempt: 1 }
      open.push(new Attempt(key, { sink: openRecordSink(journal, key) }))
    }
    const attempt = random.pick(open)
    attempt.add('llm_calls', blankLlmCall({ text: 'x'.repeat(random.int(30_000)), request_messages: ['same', step] }))
    if (step % 20 === 0)
      for (const one of open) expect(readRecord(one.folder, { running: true }).llm_calls).toEqual(one.draft.llm_calls)
    if (random.int(4) === 0) open.splice(open.indexOf(attempt), 1)[0].close({ status: 'passed', error: null })
    expect(readdirSync(join(dir, 'journals')).length).toBeLessThanOrEqual(3)
  }
  for (const attempt of open) attempt.close({ status: 'passed', error: null })
  journal.close()
  expect(readdirSync(join(dir, 'journals'))).toEqual([])
})

test('frames keep any bytes, and a cut file gives the whole ones', () => {
  const bodies = [Buffer.from([10, 0, 255]), Buffer.alloc(0), Buffer.from('{"bytes":1}\n')]
  const file = Buffer.concat(bodies.map((body, call) => frame({ call }, body)))
  expect(readFrames(file)).toEqual({ whole: true, frames: bodies.map((body, call) => ({ call, body })) })
  for (let end = 1; end < file.length; end++) {
    const { frames } = readFrames(file.subarray(0, end))
    expect(frames.map(({ body }) => body)).toEqual(bodies.slice(0, Math.min(frames.length, 2)))
  }
})

test('distinct attempts get distinct, safe folders, and are all found again', () => {
  const random = seeded(4)
  const parts = [
    'a',
    'A',
    '..',
    '.',
    '',
    'trial-2',
    'attempt-2',
    'artifacts',
    'record.json',
    'nul',
    'a b',
    'a-b',
    '😀',
    '\ud800',
    '\ud801',
    'x'.repeat(300),
    '__proto__',
    'a.',
  ]
  const ids = [
    ...new Set(
      Array.from({ length: 400 }, () => Array.from({ length: 1 + random.int(3) }, () => random.pick(parts)).join('/')),
    ),
  ]
  const folders = ids.flatMap((case_id) => [1, 2].map((trial) => attemptFolder({ case_id, trial, attempt: trial })))
  expect(new Set(folders.map((folder) => folder.toLowerCase())).size).toBe(folders.length)
  for (const folder of folders) expect(folder).toMatch(/^cases(?:\/[\w~][\w.~-]{0,63})+$/)

  const dir = makeRun(scratch(), {}, ids)
  expect([...new RunReader(dir).cases()].map(([record]) => record.case_id).sort()).toEqual(ids.toSorted())
  expect(Object.keys(JSON.parse(readFileSync(join(dir, 'run_result.json'), 'utf8')).per_case).sort()).toEqual(
    ids.toSorted(),
  )
})

test('our YAML reads back as it was written, in both versions of YAML', () => {
  const random = seeded(5)
  const odd = {
    yes: 'no',
    '1e3': 1e-7,
    '': {},
    'a: b #c': '\u2028\u007f\ufeff\t',
    ['k'.repeat(2000)]: { deep: [1, null, 'x'] },
  }
  for (const fields of [odd, ...Array.from({ length: 200 }, () => ({ [random.text()]: random.json() }))]) {
    for (const version of ['1.1', '1.2'])
      expect(JSON.stringify(parse(yamlFields(fields), { version }))).toBe(JSON.stringify(fields))
  }
})

test('a damaged record or item is named, and the rest stays readable', () => {
  const dir = makeRun(scratch())
  writeFileSync(join(dir, 'cases/a/record.json'), '{"format_version": 1, "case')
  writeFileSync(join(dir, 'items.jsonl'), readFileSync(join(dir, 'items.jsonl'), 'utf8').slice(5))
  const told = []
  const run = new RunReader(dir, { onDamage: (error) => told.push(error.message) })
  expect([
    [...run.cases()].flat().map((record) => record.case_id),
    [...run.allItems()].map((item) => item.item_id),
  ]).toEqual([['b'], ['b']])
  expect(told).toEqual([
    expect.stringContaining('record.json is damaged'),
    expect.stringContaining('items.jsonl:1 is damaged'),
  ])
})

test('a newer format is refused, and other runs are still listed', async () => {
  const runsDir = scratch()
  const [newer] = [makeRun(runsDir, { format_version: 99 }), makeRun(runsDir)]
  await expect(openRun(newer)).rejects.toThrow(/format version 99, and this vitest-runrecord reads up to \d\. Upgrade/)
  expect(findRuns(runsDir, { onDamage() {} })).toHaveLength(1)
})

test('a baseline passes over partial runs unless it is named', () => {
  const runsDir = scratch()
  for (const [day, partial] of [
    [1, false],
    [2, false],
    [3, true],
  ])
    makeRun(runsDir, { run_id: `day-${day}`, partial, started_at: `2026-01-0${day}T00:00:00Z` })
  expect(findRun('latest', runsDir).id).toBe('day-3')
  expect(['latest', 'previous', 'day-3'].map((ref) => findRun(ref, runsDir, { comparable: true }).id)).toEqual([
    'day-2',
    'day-1',
    'day-3',
  ])
})

test("a gate's latest run is of its own suite, and a merged run stands in for its shards", () => {
  const runsDir = scratch()
  const on = (day, config) => makeRun(runsDir, { started_at: `2026-01-0${day}T00:00:00Z`, ...config })
  on(1, { run_id: 'own' })
  on(2, { run_id: 'named', name: 'other' })
  on(3, { run_id: 'traces', kind: 'import' })
  expect(findBaseline({ baseline: 'latest' }, undefined, runsDir).id).toBe('own')
  expect(findBaseline({ baseline: 'latest' }, 'other', runsDir).id).toBe('named')

  on(5, { run_id: 'shard', shard: { index: 1, count: 1 } })
  expect(findRun('latest', runsDir).id).toBe('shard')
  on(4, { run_id: 'merged', parents: ['shard'] })
  expect(findRun('latest', runsDir).id).toBe('merged')
})

test("merged shards keep each other's batches apart", () => {
  const runsDir = scratch()
  const merged = new RunWriter(createRun(runsDir, {}))
  for (const id of ['a', 'b']) {
    const dir = makeRun(runsDir, {}, [id])
    for (const nth of [1, 2]) mkdirSync(join(dir, `batch/${nth}/artifacts`), { recursive: true })
    for (const file of ['stdout.log', 'batch/1/artifacts/out']) writeFileSync(join(dir, file), `${id}1`)
    for (const file of ['stdout.log', 'artifacts/out']) writeFileSync(join(dir, 'batch/2', file), `${id}2`)
    carryOver(dir, merged)
  }
  const textsOf = (files) => files.map((file) => readFileSync(join(merged.dir, file), 'utf8')).join()
  expect(textsOf([1, 2, 3, 4].map((nth) => `batch/${nth}/artifacts/out`))).toBe('a1,a2,b1,b2')
  expect(textsOf(['stdout.log', ...[2, 3, 4].map((nth) => `batch/${nth}/stdout.log`)])).toBe('a1,a2,b1,b2')
})
