import { existsSync, readdirSync } from 'node:fs'
import { beforeAll, expect, test } from 'vitest'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { blankRecord } from '../../src/record/blank.js'
import { createRun } from '../../src/store/create-run.js'
import { makeProject } from '../support/project.js'

const look = { type: 'command_execution', command: `grep ${'x'.repeat(300)}`, exit_code: 0 }
const edit = { type: 'file_change', changes: [{ path: 'sum.py', kind: 'update' }] }
const session = (thread_id, ...items) =>
  [
    { type: 'thread.started', thread_id },
    ...items.map((item, id) => ({ type: 'item.completed', item: { id: String(id), ...item } })),
    { type: 'turn.completed' },
  ]
    .map((event) => `${JSON.stringify(event)}\n`)
    .join('')

let project, imported
const cli = (line) => project.cli(line.split(' '))
beforeAll(async () => {
  project = makeProject({
    'a/log.jsonl': session('t1', look, edit),
    'b/log.jsonl': session('t2', edit, look),
    'both.jsonl': session('good', look, edit) + session('bad', edit),
    'notes.jsonl': '{"hello": 1}\n',
    'rules.yaml': '- name: looks first\n  expect: toHaveCalledToolBefore\n  args: [Bash, [Write, Edit]]\n',
  })
  imported = await cli('import a/log.jsonl b/log.jsonl ./a/log.jsonl both.jsonl --run-id in --name prod --json')
})

test('import makes one run, with a case for each trace', () => {
  expect(imported.exitCode, imported.all).toBe(0)
  const ids = JSON.parse(imported.stdout).cases.map(({ case_id }) => case_id)
  expect(ids).toEqual(['a/log', 'b/log', 'both/good', 'both/bad'])
  expect(project.runs()).toMatchObject([{ id: 'in', status: 'complete', config: { kind: 'import', name: 'prod' } }])
  expect(JSON.parse(project.read('eval/runs/prod/in/cases/a/log/events.json'))[1].tools[0].name).toBe('Bash')
  expect(existsSync(project.path('eval/runs/prod/in/report.html'))).toBe(true)
})

test('import prices calls as the latest run of the evals did', async () => {
  const reply = {
    role: 'assistant',
    content: 'Hi',
    model: 'ours',
    usage: { prompt_tokens: 1e6, completion_tokens: 1e6 },
  }
  const own = makeProject({ 'chat.json': JSON.stringify([reply]) })
  const options = { prices: { ours: { input: 1, output: 2 } } }
  new RunWriter(createRun(own.path('eval/runs'), { run_id: 'evals', options })).finish()
  expect((await own.cli(['import', 'chat.json'])).stdout).toMatch(/those of run evals[\s\S]*Cost +\$3\.00/)
})

test('import makes no run if one file is bad', async () => {
  const { exitCode, stderr } = await cli('import a/log.jsonl notes.jsonl')
  expect([exitCode, readdirSync(project.path('eval/runs')).includes('prod'), project.runs().length]).toEqual([
    2,
    true,
    1,
  ])
  expect(stderr).toContain('notes.jsonl holds no trace')
})

test('extract writes beside a trace, and prints its counts', async () => {
  expect((await cli('extract a/log.jsonl')).stdout).toContain(
    'Wrote a/log.eval.json: 4 events, 0 threads, 0 incomplete',
  )
  expect(JSON.parse(project.read('a/log.eval.json')).events[0].argsPreview).toHaveLength(200)
})

test.for(['', '/record.json'])('extract reads a stored case%s', async (file) => {
  const { all } = await cli(`extract eval/runs/prod/in/cases/a/log${file} -o out.json --compact --preview-chars 0`)
  expect(all).toContain('Wrote out.json: 4 events')
  expect(project.read('out.json').trim()).not.toContain('\n')
  expect(project.read('out.json')).toContain(look.command)
})

test('extract does not write over its input', async () => {
  expect((await cli('extract b/log.jsonl -o b/log.jsonl')).exitCode).toBe(2)
  expect(project.read('b/log.jsonl')).toBe(session('t2', edit, look))
})

test.for([
  ['a/log.jsonl', 0, '1 of 1 rule held on 1 record.'],
  ['both.jsonl', 1, 'both/bad: Expected the agent to call Bash before Write or Edit'],
  ['both.jsonl --trace-id good', 0, 'PASS  looks first'],
  ['in', 1, 'FAIL  looks first (rules.yaml:1): 2 of 4'],
  ['eval/runs/prod/in/cases/b/log', 1, '0 of 1 rule held on 1 record.'],
  ['gone.jsonl', 2, 'gone.jsonl does not exist'],
])('check %s exits %i', async ([target, code, text]) => {
  const { exitCode, all } = await cli(`check --rules rules.yaml ${target}`)
  expect(all).toContain(text)
  expect(exitCode).toBe(code)
})

test("check takes each trial's final attempt, and never passes on no records", async () => {
  const { 'a/log': good, 'b/log': bad } = project.records()
  const store = (run_id, attempts) => {
    const writer = new RunWriter(createRun(project.path('other'), { run_id }))
    writer.writeCase(attempts.map((one) => ({ ...one, case_id: 'c' })))
    writer.finish()
    return cli(`check --rules rules.yaml other/${run_id} --json`)
  }
  const retried = await store('retried', [bad, { ...good, attempt: 2 }, { ...bad, trial: 2 }])
  expect(JSON.parse(retried.stdout)).toMatchObject({ checked: 2, rules: [{ passed: 1, violations: [{ trial: 2 }] }] })
  const empty = await store('empty', [blankRecord({ status: 'skipped' })])
  expect([empty.exitCode, empty.stderr]).toEqual([2, expect.stringContaining('has no records to check')])
})

test('import takes a folder, makes trials of numbered traces, and names what it cannot read', async () => {
  const row = (trial) => ({
    task_id: 7,
    trial,
    reward: trial,
    traj: [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Hello' },
    ],
  })
  const own = makeProject({ 'logs/day/chats.json': JSON.stringify([row(1), row(0)]), 'logs/notes.json': '{}' })
  const refused = await own.cli(['import', 'logs'])
  expect(refused).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/logs\/notes\.json holds no trace.*--skip-unknown/s),
  })
  const { stdout } = await own.cli(['import', 'logs', '--skip-unknown', '--json'])
  expect(JSON.parse(stdout)).toMatchObject({ cases: [{ case_id: 'chats/7' }], skipped: ['logs/notes.json'] })
  expect(
    [...own.runs()[0].cases()].flat().map(({ trial, trials, gradings }) => [trial, trials, gradings[0].score]),
  ).toEqual([
    [1, 2, 0],
    [2, 2, 1],
  ])
})
