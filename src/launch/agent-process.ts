// The program of an agent's subprocess. It runs a worker's capture, and sends each change to the worker's recorder.
import { resolve } from 'node:path'
import { connectCoordinator } from '../capture/coordinator-client.js'
import { hookFetch } from '../capture/fetch.js'
import { hookFileReads } from '../capture/file-reads.js'
import { hookFrameworks, warnOfMisfits } from '../capture/frameworks/install.js'
import { Recorder } from '../capture/recorder.js'
import { inScope, rootScope, worker } from '../capture/scope.js'
import { openBridge } from '../capture/worker-bridge.js'
import { importUserModule } from '../judge/user-module.js'
import { onSecret } from '../record/secrets.js'
import { toStorable, toStoredError } from '../record/storable.js'
import { writeAll } from '../store/files.js'
import { type Call, CHANNEL_FD, type Ended, encode, type Message, onValues, type Probe } from './agent-channel.js'
import { agentIn, agentsIn } from './agent-ref.js'

const send = (message: Message): void => writeAll(CHANNEL_FD, encode(message))
let recorder: Recorder | undefined

function end(ended: Ended): void {
  for (const work of recorder?.open ?? []) work.stop()
  send({ ...ended, fault: recorder?.fault?.message, at: recorder?.now() })
  // Output that is still queued would be lost.
  process.stdout.write('', () => process.stderr.write('', () => process.exit()))
}

async function probe({ probe: { agent, graders, cwd } }: Probe): Promise<unknown> {
  const judges = graders === null ? [] : await (await import('../judge/ref.js')).loadJudges(graders)
  process.chdir(cwd)
  return { agents: [...agentsIn(await importUserModule(agent)).keys()], judges: judges.map(({ name }) => name) }
}

function call({ call: { agent, args, session, evalFile, origin }, folder, fields }: Call): Promise<unknown> {
  const own = new Recorder(folder, fields, {
    write(changes) {
      for (const change of changes) send({ change })
    },
    writeReply: (reply) => send({ reply }),
  })
  recorder = own
  own.skipTo(Date.now() - origin)
  own.onWait = (waiting) => send({ waiting })
  onSecret((secret) => send({ secret }))
  worker.session = session
  worker.file = { path: evalFile, prompts: new Map(), used: new Set() }
  connectCoordinator(session.coordinator, () => {})
  hookFileReads()
  hookFrameworks()
  openBridge(session)
  hookFetch()
  // The process has one case, so a callback that lost its context belongs to it too.
  const [scope, getStore] = [rootScope(own), worker.storage.getStore.bind(worker.storage)]
  worker.storage.getStore = () => getStore() ?? scope
  return inScope(scope, async () => {
    const file = resolve(session.root, agent.file)
    const run = agentIn(await importUserModule(file), { ...agent, file })
    hookFetch()
    try {
      return toStorable(await run(args, { signal: own.signal }))
    } finally {
      warnOfMisfits()
    }
  })
}

const fail = (error: unknown): void => end({ error: toStoredError(error) })

process.on('uncaughtException', fail)
process.once('beforeExit', () => fail(new Error('The agent is waiting for a promise that nothing can settle.')))
process.once('SIGTERM', () => {
  const reason = new Error('The case was stopped.')
  recorder?.stop(reason)
  fail(reason)
})
onValues<Probe | Call>(process.stdin, (job) => {
  ;('probe' in job ? probe(job) : call(job)).then((output) => end({ output }), fail)
})
