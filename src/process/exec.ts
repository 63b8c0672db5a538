// One command, from the servers that it is given to its exit.

import type { Attempt, OpenWork } from '../attempt/attempt.js'
import { inScope, type Scope } from '../attempt/scope.js'
import { drainLink } from '../boundary/link-server.js'
import { noteSighting, WatchedCommands } from '../boundary/sightings.js'
import { whyNotUnseen } from '../boundary/tool-reach.js'
import { UserError } from '../errors/user-error.js'
import { rounded } from '../host/node/clock.js'
import { oneLine } from '../text/format.js'
import { directToLoopback } from '../transports/loopback.js'
import { unseenPrograms } from '../transports/programs.js'
import { PROXIED } from '../transports/proxied.js'
import { behindProxy, hiddenFailure, presetProxy, versionOf } from './agents.js'
import type { Env } from './environment.js'
import { type Command, type ExecResult, resultOf } from './options.js'
import { RecordingProxy } from './proxy.js'
import { type Receiver, receiveSpans } from './receiver.js'
import { spawnTree } from './spawn.js'
import { addEvidence, type StepRecord } from './step-record.js'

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

async function supervise({ scope, command, cwd, env, step }: Job, closeServers: () => void): Promise<void> {
  const { attempt } = scope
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
  const tree = inScope(scope, () => spawnTree({ ...command, ...output, cwd, env, input, timeout, onTimeout }))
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
    await drainLink()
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
  const { command, step } = job
  const seen = { calls: [], programs: [] }
  const scope = { ...job.scope, command: seen }
  const { attempt } = scope
  const { options, agent } = command
  const { sight } = attempt.plan
  const wanted = presetProxy(command, job, sight.sealed)
  // In a sealed run, a program that we cannot hook gets the proxy unasked, and so a refusal that says why.
  const isUnhooked = (): boolean =>
    unseenPrograms(sight, [command.command, ...command.args], job.cwd, job.env.PATH).length > 0
  const unseen = `The model calls of ${oneLine(command.command)} are not seen. Run it with { proxy: true }, or, if it makes none, declare it in evals({ programs }).`
  const unsafe = wanted.proxy ? undefined : whyNotUnseen(scope, unseen)
  if (unsafe && isUnhooked()) {
    const error = new UserError(unsafe)
    attempt.addFault(error)
    throw error
  }
  const upstreams = wanted.proxy || (sight.sealed && isUnhooked())
  const isWatched = Number(Boolean(wanted.proxy || options.otlp))
  const proxy = new RecordingProxy(() => scope)
  let receiver: Receiver | undefined
  const closeServers = (): void => {
    proxy.close()
    receiver?.close()
  }
  try {
    step.wire = seen.calls
    attempt.part(WatchedCommands).running += isWatched
    if (upstreams) await proxy.open(upstreams, wanted.env, job.cwd)
    if (options.otlp) {
      receiver = await receiveSpans(step.spans, (problem) => {
        if (problem) attempt.warn(problem)
        step.arrived()
      })
    }
    checkRunning(attempt, 'run.exec()')
    const { args, env: own } = behindProxy(command, job, proxy.env, sight.sealed)
    const env = {
      ...job.env,
      ...own,
      ...proxy.env,
      ...receiver?.env,
      ...(upstreams && { [PROXIED]: '1' }),
      ...((upstreams || receiver) && directToLoopback(job.env)),
    }
    if (agent !== null) attempt.set({ agent, agent_version: null })
    await supervise({ ...job, scope, env, command: { ...command, args } }, closeServers)
  } finally {
    attempt.part(WatchedCommands).running -= isWatched
    closeServers()
  }
  for (const name of isWatched || step.trace ? [] : seen.programs) noteSighting(job.scope, { kind: 'program', name })
  if (options.proxy && seen.calls.length === 0) {
    const variables = Object.keys(proxy.env).join(', ')
    attempt.warn(`No model call came through the proxy. The command must take its base URL from one of ${variables}.`)
  }
  if (agent !== null && !step.trace?.agent_version && !attempt.stopped)
    attempt.set({ agent, agent_version: await versionOf(command, job.cwd, job.env) })
  return resultOf({ ...step.entry, stdout: step.stdout.text(), stderr: step.stderr.text() })
}
