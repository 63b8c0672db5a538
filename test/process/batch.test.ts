import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { shareFiles } from '../../src/process/batch-files.js'
import { projectWith, rescored } from './project.js'

describe('test.batch', () => {
  const ids = ['alpha', 'beta', 'beta-2']
  let project, run
  const statuses = (name, records = project.records(run)) => ids.map((id) => records[`batch/${name}/${id}`].status)
  beforeAll(async () => {
    const rows = ids.map((id, at) => JSON.stringify({ id, word: `word${at}` })).join('\n')
    project = projectWith(['batch'], { 'rows.jsonl': rows, 'repo/a.txt': 'one\n' })
    await project.evals()
    run = project.runs()[0]
  })

  test('invokes once, and gives each row its files and its own input', () => {
    expect(statuses('files')).toEqual(['passed', 'passed', 'passed'])
    expect(project.read('ran.txt')).toBe('ran\n')
    expect(project.records(run)['batch/files/alpha'].input).toEqual({ word: 'word0' })
  })

  test('counts the invocation once, and keeps its logs at the root', () => {
    expect(run.result).toMatchObject({ execution_mode: 'batch', cost_usd: 0.5, num_turns: 3, unpriced_calls: 0 })
    expect(run.result.permission_denials).toHaveLength(1)
    for (const log of ['stdout.log', 'stderr.log', 'events.json', 'subagents/t1.jsonl'])
      expect(existsSync(join(run.dir, log))).toBe(true)
  })

  test('gives a row the events of the sub-agent that names it', () => {
    const events = (id) => join(run.dir, 'cases/batch/files', id, 'events.json')
    expect(ids.map((id) => existsSync(events(id)))).toEqual([false, true, false])
    expect(JSON.parse(readFileSync(events('beta'), 'utf8')).map(({ type }) => type)).toEqual([
      'assistant',
      'tool_result',
    ])
  })

  test('an invocation that fails or times out fails every row', () => {
    expect(statuses('broken')).toEqual(['errored', 'errored', 'errored'])
    expect(statuses('slow')).toEqual(['timed_out', 'timed_out', 'timed_out'])
  })

  test('a re-score checks the rows again and invokes nothing', async () => {
    const again = await rescored(project, run)
    for (const name of ['files', 'broken', 'slow']) expect(statuses(name, again)).toEqual(statuses(name))
    expect(again['batch/files/alpha'].assertions).toHaveLength(4)
    expect(project.read('ran.txt')).toBe('ran\n')
  })
})

test.for([
  [
    'prefix',
    ['r1', 'r10'],
    undefined,
    ['r10.md', 'r1-notes.md', 'r1/a', 'other'],
    [['r1-notes.md', 'r1/a'], ['r10.md']],
  ],
  ['pattern', ['a', 'b'], 'RFE-{n:03d}', ['RFE-002-x.md', 'RFE-001.md'], [['RFE-001.md'], ['RFE-002-x.md']]],
  ['position', ['a', 'b'], undefined, ['x10/f', 'x9.md', 'x10/g'], [['x9.md'], ['x10/f', 'x10/g']]],
  ['no guess when a file is missing', ['a', 'b'], undefined, ['x2.md'], [[], []]],
  ['the outermost name', ['a', 'b'], undefined, ['b/a.txt', 'a/b.txt'], [['a/b.txt'], ['b/a.txt']]],
  [
    'a numbered prefix',
    ['a', 'b'],
    undefined,
    ['R-2.md', 'R-1.md', 'R-1-log.md'],
    [['R-1.md', 'R-1-log.md'], ['R-2.md']],
  ],
  ['all', ['a', 'b'], '*', ['x'], [['x'], ['x']]],
])('files go to rows: %s', ([, ids, pattern, names, expected]) => {
  const artifacts = names.map((name) => ({ path: `out/${name}`, output: 'out' }))
  const { shares, warnings } = shareFiles({ artifacts, modified_files: [] }, ids, pattern)
  expect(shares.map((share) => share.artifacts.map(({ path }) => path.slice(4)))).toEqual(expected)
  expect(warnings).toHaveLength(Number(new Set(expected.flat()).size < names.length))
})

test.for([
  [undefined, [1, 1]],
  ['{id}', [1, 0]],
])("an edit to a file that starts with a row's id, under the pattern %s", ([pattern, counts]) => {
  const { shares } = shareFiles({ artifacts: [], modified_files: [{ path: 'a.txt' }] }, ['a', 'b'], pattern)
  expect(shares.map((share) => share.modified_files.length)).toEqual(counts)
})
