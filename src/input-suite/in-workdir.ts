// The worker's side of an input with a `working_dir`.

import { mkdirSync, realpathSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { currentFile } from '../attempt/eval-file.js'
import { UserError } from '../errors/user-error.js'
import { copyFixture } from '../process/fixture-copy.js'
import { LogFile } from '../process/log.js'
import { fromStorable } from '../record/storable.js'
import { addSecret } from '../store/credentials.js'
import { IN_ATTEMPT } from '../store/layout.js'
import { CleanStream } from '../store/write.js'
import type { AgentRef } from './agent-ref.js'
import { startAgentProcess } from './subprocess.js'

function openLog(attempt: Attempt, name: string): { write(chunk: Buffer): void; close(): void } {
  const log = new LogFile(attempt, join(attempt.folder, name))
  const stream = new CleanStream((clean) => log.appendStored(clean))
  return {
    write: (chunk) => stream.write(chunk),
    close() {
      stream.end()
      log.close()
    },
  }
}

/** Copies the working folder for an attempt. It gives a function that calls the agent there, in a subprocess. */
export function inWorkdir(attempt: Attempt, agent: AgentRef, workingDir: string): (args: unknown) => Promise<unknown> {
  const cwd = join(attempt.folder, IN_ATTEMPT.workdir)
  mkdirSync(cwd)
  const { plan } = attempt
  const resume = attempt.deadline.pause()
  copyFixture(attempt, realpathSync(resolve(plan.root, workingDir)), cwd)
  resume()

  return async (args) => {
    attempt.signal.throwIfAborted()
    const { case_id, trial, input, prompts } = attempt.draft
    const logs = { stdout: openLog(attempt, IN_ATTEMPT.stdout), stderr: openLog(attempt, IN_ATTEMPT.stderr) }
    const { ended, stop } = startAgentProcess(
      {
        call: { agent, args, plan, evalFile: currentFile() ?? '', origin: Date.now() - attempt.now() },
        fields: { case_id, trial, attempt: attempt.draft.attempt, input, prompts },
      },
      {
        cwd,
        onOutput: (stream, chunk) => logs[stream].write(chunk),
        onMessage(message) {
          if ('change' in message) attempt.apply(message.change)
          else if ('reply' in message) attempt.keepReply(message.reply)
          else addSecret(message.secret)
        },
      },
    )
    const work = { flush() {}, stop }
    const gone = ended.then(() => {
      for (const log of Object.values(logs)) log.close()
    })
    attempt.open.add(work)
    // After a timeout the test moves on, and the record must still get what the process says last.
    attempt.beforeGrading.push(() => gone)
    const ending = await gone.then(() => ended)
    attempt.open.delete(work)
    if (ending.at !== undefined) attempt.skipTo(ending.at)
    if (ending.fault !== undefined) attempt.addFault(new UserError(ending.fault))
    if ('output' in ending) return fromStorable(ending.output)
    const { name, message, stack } = ending.error
    throw Object.assign(new Error(message), { name, stack: stack ?? `${name}: ${message}` })
  }
}
