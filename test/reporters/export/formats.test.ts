import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'csv-parse/sync'
import { expect, test } from 'vitest'
import { readTrace, readTraces } from '../../../src/traces/read.js'
import { call, grading, record, storeRun } from '../../analysis/suite.js'
import { makeProject } from '../../support/project.js'

const FORMULAS = ['=1+1', '+1', '-1', '@SUM(A1)', '\t=1', '\r=1', '  =1', '＝1']
const project = makeProject()
const run = storeRun(project.path('eval/runs'), 'one', [
  ...FORMULAS.map((final_message, at) => record(`formula/${at}`, { final_message })),
  record('quoted', { final_message: 'a,"b"\r\né😀', gradings: [grading({ score: -0.5 })], cost_usd: null }),
  record('long', { final_message: `=${'😀'.repeat(20_000)}`, tool_calls: [call('refund', '{"cents": 42.0}')] }),
])
const cli = (...args) => project.cli(['export', ...args], {}, { stripFinalNewline: false })

test('CSV has no formula and no overlong cell, and numbers stay numbers', async () => {
  const { stdout } = await cli('one', '-o', 'out.csv', '--json')
  expect(JSON.parse(stdout)).toEqual({ run_id: 'one', format: 'csv', path: project.path('out.csv'), rows: 11 })
  expect([...readFileSync(project.path('out.csv')).subarray(0, 3)]).toEqual([0xef, 0xbb, 0xbf])
  const rows = parse(project.read('out.csv'), { bom: true, columns: true })
  expect(rows.slice(0, 8).map((row) => row.output_text)).toEqual(FORMULAS.map((text) => `'${text}`))
  expect(rows[9]).toMatchObject({ grader: 'quality', score: '-0.5', cost_usd: '', output_text: 'a,"b"\r\né😀' })
  expect(rows[10].output_text).toBe(`'=${'😀'.repeat(16_382)}…`)
})

test('JSONL on standard output is the items, whole', async () => {
  const { stdout } = await cli('one', '--format', 'jsonl')
  expect(stdout).toBe(readFileSync(join(run.dir, 'items.jsonl'), 'utf8'))
})

test('a link given as the file is written through, not replaced', async () => {
  project.write({ 'target.jsonl': '' })
  symlinkSync('target.jsonl', project.path('link.jsonl'))
  await cli('one', '-o', 'link.jsonl')
  expect(project.read('target.jsonl')).toBe(readFileSync(join(run.dir, 'items.jsonl'), 'utf8'))
})

test('OTLP reads back, as one trace for each attempt', async () => {
  await Promise.all([
    cli('one', '-o', 'new/all.otlp'),
    cli('one', '--format', 'otlp', '--case', 'long', '-o', 'long.json'),
  ])
  expect(await readTraces(project.path('new/all.otlp'))).toHaveLength(10)
  expect(await readTrace(project.path('long.json'))).toMatchObject({
    case_id: 'long',
    final_message: run.attemptsOf('long')[0].final_message,
    tool_calls: [{ name: 'refund', arguments_raw: '{"cents": 42.0}' }],
  })
})

test('a run without records leaves no OTLP file', async () => {
  rmSync(join(storeRun(project.path('eval/runs'), 'pruned', [record('a')]).dir, 'cases'), { recursive: true })
  expect((await cli('pruned', '-o', 'none.otlp')).stderr).toContain('has no records')
  expect(existsSync(project.path('none.otlp'))).toBe(false)
})

test.concurrent.each([
  [[], 'Say where to'],
  [['--format', 'csv', '--json'], 'add -o <file>'],
  [['--format', 'csv', '--case', 'lung'], 'Did you mean "long"?'],
  [['-o', 'eval/runs/one/items.jsonl'], 'is inside the run'],
  [['-o', 'package.json/out.csv'], 'Cannot write package.json/out.csv'],
])('refuses %j', async (args, message) => {
  expect(await cli('one', ...args)).toMatchObject({ exitCode: 2, stdout: '', stderr: expect.stringContaining(message) })
})
