// One round of the kill harness: SIGKILL a real run at a seeded moment, check what is left, and resume it.
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'
import { findRuns, isComparable } from '../../src/store/find-runs.js'
import { vitestBin } from '../support/project.js'
import { seeded } from '../support/random.js'
import { hasEnded, until } from '../support/until.js'
import { CASES, LEDGER_LENGTH, suiteProject, trialsIn } from './suite.js'

const LIST_WORKERS = fileURLToPath(new URL('./list-workers.mjs', import.meta.url))

/** Moments are tied to the run's progress, so that a seed means much the same on a fast machine and a slow one. */
function momentOf(random, victim, project) {
  const hasWorker = () => project.lines('workers.log').length > 0
  const hasFolder = () => existsSync(project.path('eval/runs'))
  const entries = (count) => () => project.lines('ledger.log').length >= count
  const roll = random.int(10)
  if (roll === 0) return { phase: 'start', reached: victim === 'main' ? hasFolder : hasWorker, ms: random.int(5) }
  if (roll === 1) return { phase: 'loading', reached: hasWorker, ms: random.int(500) }
  if (roll === 2) return { phase: 'end', reached: entries(LEDGER_LENGTH), ms: random.int(120) }
  return { phase: 'cases', reached: entries(1 + random.int(LEDGER_LENGTH - 1)), ms: random.int(8) }
}

function liveWorkers(project) {
  const pids = project.lines('workers.log').map(Number)
  return pids.filter((pid) => pid > 0 && !pids.includes(-pid))
}

function signal(pid, name) {
  try {
    return process.kill(pid, name)
  } catch {
    return false
  }
}

function expectLedgerIn(run, ledger) {
  const held = [...run.cases()]
    .flat()
    .flatMap(({ case_id, llm_calls, tool_calls }) => [
      ...llm_calls.map(({ text }) => `${case_id} model ${text}`),
      ...tool_calls.map(({ result_raw }) => `${case_id} tool ${result_raw}`),
    ])
  const lost = ledger.map(({ id, kind, value }) => `${id} ${kind} ${value}`).filter((entry) => !held.includes(entry))
  expect(lost, 'calls that returned to the agent, and are not in its record').toEqual([])
}

function expectWhole(run) {
  expect(trialsIn(run)).toEqual(CASES)
  const records = [...run.cases()].flat()
  expect(records.map((one) => [one.llm_calls.length, one.tool_calls.length, one.suite_run_id])).toEqual(
    Array(9).fill([3, 4, run.id]),
  )
  expect(run.result).toMatchObject({ partial: false, cases: { passed: 5, failed: 1, errored: 0, skipped: 0 } })
}

/** Plays the round of one seed, and says what happened. Odd seeds kill a worker, and even ones the main process. */
export async function killRound(seed, provider) {
  const random = seeded(seed)
  const project = suiteProject(provider)
  const victim = seed % 2 ? 'worker' : 'main'
  const { phase, reached, ms } = momentOf(random, victim, project)
  const vitest = project.node(['--import', LIST_WORKERS, vitestBin, 'run', '--project', 'evals'])
  const isRunning = () => vitest.exitCode === null && vitest.signalCode === null
  while (isRunning() && !reached()) await sleep(1)
  await sleep(ms)
  const worker = random.pick(liveWorkers(project))
  const hit = isRunning() && (victim === 'main' ? vitest.kill('SIGKILL') : !!worker && signal(worker, 'SIGKILL'))
  // Vitest waits a minute for a worker that died as it started, well after the run has ended.
  const hasReport = () => findRuns(project.path('eval/runs')).some(({ dir }) => existsSync(`${dir}/report.html`))
  await until(() => !isRunning() || hasReport())
  const lingering = setTimeout(() => vitest.kill('SIGKILL'), 3000)
  const { exitCode, all } = await vitest
  clearTimeout(lingering)
  await until(() => liveWorkers(project).every(hasEnded))

  const runs = () => findRuns(project.path('eval/runs'), { onDamage: (error) => expect.fail(error.message) })
  const [run, ...others] = runs()
  const ledger = project.ledger()
  expect(others).toEqual([])
  if (run) {
    expectLedgerIn(run, ledger)
    expect(project.read('eval/runs/.gitignore')).toContain('*')
    expect(run.status).not.toBe('running')
    const looksDone = exitCode === 0 || run.result?.exit_code === 0 || run.status === 'complete' || isComparable(run)
    if (looksDone) expect(trialsIn(run), all).toEqual(CASES)
    if (looksDone) expectWhole(run)

    rmSync(project.path('ledger.log'), { force: true })
    const resumed = await project.cli(['resume', run.id])
    expect(resumed.exitCode, resumed.all).toBe(0)
    const next = runs().find(({ id }) => id !== run.id)
    expect(next.status).toBe('complete')
    expectWhole(next)
    expectLedgerIn(next, project.ledger())
    // A case is either run again or carried over with all that it did.
    const again = new Set(project.ledger().map(({ id }) => id))
    expectLedgerIn(
      next,
      ledger.filter(({ id }) => !again.has(id)),
    )
    expect(project.ledger()).toHaveLength([...again].reduce((total, id) => total + 7 * CASES[id], 0))
    expect(readdirSync(next.dir).filter((name) => /\.(?:tmp|part)$/.test(name))).toEqual([])
  } else {
    expect([ledger, exitCode === 0]).toEqual([[], false])
  }
  if (!process.env.KEEP_SCRATCH) rmSync(dirname(project.dir), { recursive: true })
  return `${hit ? victim : 'nothing'} killed in ${phase}, after ${ledger.length} calls: ${run?.status ?? 'no run'}`
}
