// The program of an agent's subprocess. It runs a worker's capture, and sends each change to the worker's recorder.

import { writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { Attempt } from '../attempt/attempt.js'
import { enterEvalFile } from '../attempt/eval-file.js'
import { inScope, rootScope, setOnlyScope } from '../attempt/scope.js'
import { localSite } from '../boundary/local-site.js'
import { openBridge } from '../boundary/marks.js'
import { connectCoordinator } from '../coordinator/client.js'
import { hookFrameworks, warnOfUnhookedVersions } from '../host/frameworks/install.js'
import { toStorable, toStoredError } from '../record/storable.js'
import { onSecret } from '../store/credentials.js'
import type { RecordSink } from '../store/record-sink.js'
import { hookFetch } from '../transports/fetch.js'
import { hookFileReads } from '../transports/file-reads.js'
import { hookTransports } from '../transports/install.js'
import { importUserModule } from '../user-modules/import.js'
import {
  type AgentMessage,
  type CallJob,
  CHANNEL_FD,
  type Ended,
  encode,
  onValues,
  type ProbeJob,
} from './agent-channel.js'
import { agentIn, agentsIn } from './agent-ref.js'

const send = (message: AgentMessage): void => writeFileSync(CHANNEL_FD, encode(message))
let attempt: Attempt | undefined

function end(ended: Ended): void {
  for (const work of attempt?.open ?? []) work.stop()
  send({ ...ended, fault: attempt?.faults[0]?.error.message, at: attempt?.now() })
  // Output that is still queued would be lost.
  process.stdout.write('', () => process.stderr.write('', () => process.exit()))
}

async function probe({ probe: { agent, graders, cwd } }: ProbeJob): Promise<unknown> {
  const judges = graders === null ? [] : await (await import('../user-modules/judges.js')).loadJudges(graders)
  process.chdir(cwd)
  return { agents: [...agentsIn(await importUserModule(agent)).keys()], judges: judges.map(({ name }) => name) }
}

function call({ call: { agent, args, plan, evalFile, origin }, fields }: CallJob): Promise<unknown> {
  const sink: RecordSink = {
    folder: '',
    path: '',
    write(changes) {
      for (const change of changes) send({ change })
    },
    writeReply: (reply) => send({ reply }),
    finish() {},
  }
  const own = new Attempt(fields, { plan, sink })
  attempt = own
  own.skipTo(Date.now() - origin)
  onSecret((secret) => send({ secret }))
  connectCoordinator(plan.coordinator, () => {})
  openBridge(enterEvalFile(evalFile, plan))
  hookFileReads()
  hookFrameworks()
  hookTransports(localSite(plan))
  const scope = { ...rootScope(own), turn: 0 }
  setOnlyScope(scope)
  return inScope(scope, async () => {
    const file = resolve(plan.root, agent.file)
    const run = agentIn(await importUserModule(file), { ...agent, file })
    hookFetch()
    try {
      return toStorable(await run(args, { signal: own.signal }))
    } finally {
      warnOfUnhookedVersions()
    }
  })
}

const fail = (error: unknown): void => end({ error: toStoredError(error) })

process.on('uncaughtException', fail)
process.once('beforeExit', () => fail(new Error('The agent is waiting for a promise that nothing can settle.')))
process.once('SIGTERM', () => {
  const reason = new Error('The case was stopped.')
  attempt?.stop(reason)
  fail(reason)
})
onValues<ProbeJob | CallJob>(process.stdin, (job) => {
  ;('probe' in job ? probe(job) : call(job)).then((output) => end({ output }), fail)
})
