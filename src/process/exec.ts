// One command, from the servers that it is given to its exit.
import { clearRealTimeout, realTimeout, rounded } from '../capture/clock.js'
import type { OpenWork, Recorder } from '../capture/recorder.js'
import type { Scope } from '../capture/scope.js'
import { UserError } from '../record/user-error.js'
import { argsBehindProxy, hiddenFailure, versionOf } from './agents.js'
import { directToLoopback, type Env } from './environment.js'
import { type Command, type ExecResult, resultOf } from './options.js'
import { RecordingProxy } from './proxy.js'
import { type Receiver, receiveSpans } from './receiver.js'
import { spawnTree } from './spawn.js'
import { addEvidence, type StepRecord } from './step-record.js'
import { upstreamsOf } from './upstreams.js'

/** Throws if the attempt is over, since nothing would then end what `method` starts. */
export function checkRunning(recorder: Recorder, method: string): void {
  if (recorder.stopped) throw recorder.stopped
  if (recorder.draft.wall_clock_ms !== null) throw new UserError(`The test ended before ${method} began. Await it.`)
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
  { scope: { recorder }, command, cwd, env, step }: Job,
  closeServers: () => void,
): Promise<void> {
  const { input, timeout } = command.options
  const feed = (name: 'stdout' | 'stderr') => (chunk: Buffer) => {
    step[name].push(chunk)
    step.arrived()
  }
  const tree = spawnTree({ ...command, cwd, env, input, stdout: feed('stdout'), stderr: feed('stderr') })
  const elapsed = (): number => rounded(recorder.now() - (step.entry.started_at_ms ?? 0))
  const work: OpenWork = {
    flush: () => step.flush(false),
    stop() {
      recorder.open.delete(work)
      if (tree.kill()) step.update({ signal: 'SIGKILL', duration_ms: elapsed() })
      step.flush(false)
    },
  }
  recorder.open.add(work)
  const expire = (limit: number): void => {
    if (!tree.kill()) return
    step.update({ timed_out: true })
    recorder.warn(`Step "${step.entry.id}" was killed at its timeout of ${limit} ms.`)
  }
  const timer = timeout === undefined ? undefined : realTimeout(expire, timeout, timeout)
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
    addEvidence(recorder, ['exit_code'])
  } finally {
    clearRealTimeout(timer)
    recorder.open.delete(work)
  }
}

/** Runs a command to its end. */
export async function execute(job: Job): Promise<ExecResult> {
  const { scope, command, step } = job
  const { recorder } = scope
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
        if (problem) recorder.warn(problem)
        step.arrived()
      })
    }
    checkRunning(recorder, 'run.exec()')
    const env = {
      ...job.env,
      ...proxy.env,
      ...receiver?.env,
      ...((options.proxy || receiver) && directToLoopback(job.env)),
    }
    if (agent !== null) recorder.set({ agent, agent_version: null })
    await supervise({ ...job, env, command: { ...command, args: argsBehindProxy(command, proxy.env) } }, closeServers)
  } finally {
    closeServers()
  }
  if (options.proxy && proxy.calls.length === 0) {
    const variables = Object.keys(proxy.env).join(', ')
    recorder.warn(`No model call came through the proxy. The command must take its base URL from one of ${variables}.`)
  }
  if (agent !== null && !step.trace?.agent_version && !recorder.stopped)
    recorder.set({ agent, agent_version: await versionOf(command, job.cwd, job.env) })
  return resultOf({ ...step.entry, stdout: step.stdout.text(), stderr: step.stderr.text() })
}
