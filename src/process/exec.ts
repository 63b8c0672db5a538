// One command, from the servers that it is given to its exit.

import type { Attempt, OpenWork } from '../attempt/attempt.js'
import type { Scope } from '../attempt/scope.js'
import { UserError } from '../errors/user-error.js'
import { rounded } from '../host/node/clock.js'
import { argsBehindProxy, hiddenFailure, versionOf } from './agents.js'
import { directToLoopback, type Env } from './environment.js'
import { type Command, type ExecResult, resultOf } from './options.js'
import { RecordingProxy } from './proxy.js'
import { type Receiver, receiveSpans } from './receiver.js'
import { spawnTree } from './spawn.js'
import { addEvidence, type StepRecord } from './step-record.js'
import { upstreamsOf } from './upstreams.js'

/** Throws if the attempt is over, since nothing would then end what `method` starts. */
export function checkRunning(attempt: Attempt, method: string): void {
  if (attempt.stopped) throw attempt.stopped
  if (attempt.draft.wall_clock_ms !== null) throw new UserError(`The test ended before ${method} began. Await it.`)
}

/** A command that is ready to start. */
export interface Job {
  scope: Scope
  command: Command
  cwd: string
  env: Env
  step: StepRecord
}

async function supervise(
  { scope: { attempt }, command, cwd, env, step }: Job,
  closeServers: () => void,
): Promise<void> {
  const { input, timeout } = command.options
  const feed = (name: 'stdout' | 'stderr') => (chunk: Buffer) => {
    step[name].push(chunk)
    step.arrived()
  }
  const onTimeout = (): void => {
    step.update({ timed_out: true })
    attempt.warn(`Step "${step.entry.id}" was killed at its timeout of ${timeout} ms.`)
  }
  const output = { stdout: feed('stdout'), stderr: feed('stderr') }
  const tree = spawnTree({ ...command, ...output, cwd, env, input, timeout, onTimeout })
  const elapsed = (): number => rounded(attempt.now() - (step.entry.started_at_ms ?? 0))
  const work: OpenWork = {
    flush: () => step.flush(false),
    stop() {
      attempt.open.delete(work)
      if (tree.kill()) step.update({ signal: 'SIGKILL', duration_ms: elapsed() })
      step.flush(false)
    },
  }
  attempt.open.add(work)
  try {
    const ending = await tree.ended
    const duration_ms = elapsed()
    closeServers()
    step.flush(true)
    const stderr = step.stderr.text()
    const failure = ending.exit_code === 0 && step.printed.format === 'claude-code' && hiddenFailure(step.trace, stderr)
    if (failure) {
      step.stderr.push(Buffer.from(`${/[^\n]$/.test(stderr) ? '\n' : ''}ERROR: ${failure}\n`))
      step.flush(true)
    }
    step.update({ ...ending, ...(failure && { exit_code: 1 }), duration_ms })
    addEvidence(attempt, ['exit_code'])
  } finally {
    attempt.open.delete(work)
  }
}

/** Runs a command to its end. */
export async function execute(job: Job): Promise<ExecResult> {
  const { scope, command, step } = job
  const { attempt } = scope
  const { options, agent } = command
  const proxy = new RecordingProxy(scope)
  let receiver: Receiver | undefined
  const closeServers = (): void => {
    proxy.close()
    receiver?.close()
  }
  try {
    step.wire = proxy.calls
    if (options.proxy) await proxy.open(upstreamsOf(options.proxy, job.env))
    if (options.otlp) {
      receiver = await receiveSpans(step.spans, (problem) => {
        if (problem) attempt.warn(problem)
        step.arrived()
      })
    }
    checkRunning(attempt, 'run.exec()')
    const env = {
      ...job.env,
      ...proxy.env,
      ...receiver?.env,
      ...((options.proxy || receiver) && directToLoopback(job.env)),
    }
    if (agent !== null) attempt.set({ agent, agent_version: null })
    await supervise({ ...job, env, command: { ...command, args: argsBehindProxy(command, proxy.env) } }, closeServers)
  } finally {
    closeServers()
  }
  if (options.proxy && proxy.calls.length === 0) {
    const variables = Object.keys(proxy.env).join(', ')
    attempt.warn(`No model call came through the proxy. The command must take its base URL from one of ${variables}.`)
  }
  if (agent !== null && !step.trace?.agent_version && !attempt.stopped)
    attempt.set({ agent, agent_version: await versionOf(command, job.cwd, job.env) })
  return resultOf({ ...step.entry, stdout: step.stdout.text(), stderr: step.stderr.text() })
}
