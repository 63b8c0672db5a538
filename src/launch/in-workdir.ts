// The worker's side of an input with a `working_dir`.
import { mkdirSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Recorder } from '../capture/recorder.js'
import { currentFile } from '../capture/scope.js'
import type { Session } from '../capture/session.js'
import { copyFixture } from '../process/fixture-copy.js'
import { Log } from '../process/log.js'
import { Redactor } from '../process/redactor.js'
import { addSecret } from '../record/secrets.js'
import { fromStorable } from '../record/storable.js'
import { UserError } from '../record/user-error.js'
import type { AgentRef } from './agent-ref.js'
import { startAgentProcess } from './subprocess.js'

function openLog(recorder: Recorder, name: string): { write(chunk: Buffer): void; close(): void } {
  const [log, redactor] = [new Log(recorder, join(recorder.folder, name)), new Redactor()]
  return {
    write: (chunk) => log.write(redactor.push(chunk)),
    close() {
      log.write(redactor.end())
      log.close()
    },
  }
}

/** Copies the working folder for an attempt. It gives a function that calls the agent there, in a subprocess. */
export function inWorkdir(
  recorder: Recorder,
  session: Session,
  agent: AgentRef,
  workingDir: string,
): (args: unknown) => Promise<unknown> {
  const cwd = join(recorder.folder, 'workdir')
  mkdirSync(cwd)
  recorder.onWait?.(true)
  copyFixture(recorder, realpathSync(resolve(session.root, workingDir)), cwd)
  recorder.onWait?.(false)

  return async (args) => {
    recorder.signal.throwIfAborted()
    const { case_id, trial, attempt, input, prompts } = recorder.draft
    const logs = { stdout: openLog(recorder, 'stdout.log'), stderr: openLog(recorder, 'stderr.log') }
    const { ended, stop } = startAgentProcess(
      {
        call: { agent, args, session, evalFile: currentFile() ?? '', origin: Date.now() - recorder.now() },
        folder: recorder.folder,
        fields: { case_id, trial, attempt, input, prompts },
      },
      {
        cwd,
        onOutput: (stream, chunk) => logs[stream].write(chunk),
        onMessage(message) {
          if ('change' in message) recorder.apply(message.change)
          else if ('reply' in message) recorder.keepReply(message.reply)
          else if ('secret' in message) addSecret(message.secret)
          else recorder.onWait?.(message.waiting)
        },
      },
    )
    const work = { flush() {}, stop }
    const gone = ended.then(() => {
      for (const log of Object.values(logs)) log.close()
    })
    recorder.open.add(work)
    // After a timeout the test moves on, and the record must still get what the process says last.
    recorder.beforeGrading.push(() => gone)
    const ending = await gone.then(() => ended)
    recorder.open.delete(work)
    if (ending.at !== undefined) recorder.skipTo(ending.at)
    if (ending.fault !== undefined) recorder.fault ??= new UserError(ending.fault)
    if ('output' in ending) return fromStorable(ending.output)
    const { name, message, stack } = ending.error
    throw Object.assign(new Error(message), { name, stack: stack ?? `${name}: ${message}` })
  }
}
