// The worker's side of an input with a `working_dir`.
import { appendFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import type { Recorder } from '../capture/recorder.js'
import { currentFile } from '../capture/scope.js'
import type { Session } from '../capture/session.js'
import { addSecret, redact } from '../record/secrets.js'
import { fromStorable } from '../record/storable.js'
import { UserError } from '../record/user-error.js'
import { writeFailure } from '../store/files.js'
import type { AgentRef } from './agent-ref.js'
import { startAgentProcess } from './subprocess.js'
import { copyWorkingDir } from './workdir.js'

/** The longest line that is held back, so that a credential is not split between two writes. */
const LONGEST_LINE = 1 << 20

function openLogs(recorder: Recorder): { write(stream: string, text: string): void; close(): void } {
  const held = new Map<string, string>()
  const append = (stream: string, text: string): void => {
    const path = join(recorder.folder, `${stream}.log`)
    try {
      if (text !== '') appendFileSync(path, redact(text))
    } catch (error) {
      recorder.fault ??= writeFailure(path, error)
    }
  }
  return {
    write(stream, text) {
      const all = (held.get(stream) ?? '') + text
      const cut = all.length > LONGEST_LINE ? all.length : all.lastIndexOf('\n') + 1
      append(stream, all.slice(0, cut))
      held.set(stream, all.slice(cut))
    },
    close() {
      for (const [stream, text] of held) append(stream, text)
    },
  }
}

/** Copies the working folder for an attempt. It gives a function that calls the agent there, in a subprocess. */
export async function inWorkdir(
  recorder: Recorder,
  session: Session,
  agent: AgentRef,
  workingDir: string,
): Promise<(args: unknown) => Promise<unknown>> {
  const cwd = join(recorder.folder, 'workdir')
  recorder.onWait?.(true)
  await copyWorkingDir(resolve(session.root, workingDir), cwd, session.runsDir).finally(() => recorder.onWait?.(false))

  return async (args) => {
    recorder.signal.throwIfAborted()
    const { case_id, trial, attempt, input, prompts } = recorder.draft
    const logs = openLogs(recorder)
    const { ended, stop } = startAgentProcess(
      {
        call: { agent, args, session, evalFile: currentFile() ?? '', origin: Date.now() - recorder.now() },
        folder: recorder.folder,
        fields: { case_id, trial, attempt, input, prompts },
      },
      {
        cwd,
        onOutput: logs.write,
        onMessage(message) {
          if ('change' in message) recorder.apply(message.change)
          else if ('reply' in message) recorder.keepReply(message.reply)
          else if ('secret' in message) addSecret(message.secret)
          else recorder.onWait?.(message.waiting)
        },
      },
    )
    const work = { flush() {}, stop }
    const gone = ended.then(logs.close)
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
