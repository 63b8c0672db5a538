import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { test } from 'vitest'
import { readRecord } from '../../src/store/record-file.js'
import { HELD_LIMITS } from '../support/project.js'
import { PATIENCE } from '../support/until.js'
import { projectWith } from './project.js'

/** The states of those of a command's five processes that still run. */
function survivors(project, name) {
  const pids = project.read(`${name}.pids`).trim().split('\n')
  if (pids.length !== 5) throw new Error(`${name} had started ${pids.length} of 5 processes.`)
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', pids.join(',')], { encoding: 'utf8' })
  return stdout.split('\n').filter((state) => /^\s*[^Z\s]/.test(state))
}

test.concurrent('a timeout, an exit or the end of the test leaves no process and a full record', async ({ expect }) => {
  const project = projectWith(['endings'])
  const { all } = await project.evals([], HELD_LIMITS)
  const records = project.records()
  expect(all).not.toContain('Unhandled')
  for (const name of ['case_timeout', 'step_timeout', 'leftovers', 'unawaited']) {
    await expect.poll(() => survivors(project, name), PATIENCE).toEqual([])
    expect(records[`endings/${name}`].status).toBe(name === 'case_timeout' ? 'timed_out' : 'passed')
  }
  expect(records['endings/case_timeout']).toMatchObject({
    steps: [{ signal: 'SIGKILL', stdout: expect.stringContaining('working'), duration_ms: expect.any(Number) }],
    tool_calls: [{ name: 'Agent' }, { name: 'Glob' }],
  })
})

test.concurrent.for([
  ['Ctrl-C', (main) => process.kill(-main, 'SIGINT')],
  ['SIGKILL of the worker', (_, worker) => process.kill(worker, 'SIGKILL')],
  ['SIGKILL of the main process', (main) => process.kill(main, 'SIGKILL')],
])('%s leaves no process or workspace, and keeps what had arrived', async ([, end], { expect }) => {
  const project = projectWith(['killed'], { 'repo/a.txt': '' })
  const vitest = project.evals([], {}, { detached: true })
  const worker = () => JSON.parse(project.read('worker.json'))
  await expect.poll(() => readRecord(worker().folder).steps[0].stdout, PATIENCE).toContain('working')
  expect(survivors(project, 'hangs')).toHaveLength(5)
  end(vitest.pid, worker().pid)
  await vitest
  await expect.poll(() => survivors(project, 'hangs'), PATIENCE).toEqual([])
  await expect.poll(() => existsSync(worker().workspace), PATIENCE).toBe(false)
  expect(readRecord(worker().folder)).toMatchObject({
    status: 'killed',
    agent: 'claude-code',
    steps: [{ stdout: expect.stringContaining('working') }],
    tool_calls: [{ name: 'Agent' }, { name: 'Glob' }],
  })
})
