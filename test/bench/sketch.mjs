// A setup file that does only what any recorder of our kind must: see each model call on the wire, have it on disk
// before the agent goes on, and leave a record in a folder for each case. It has no tools, matchers, items or report,
// so its time is a lower bound for ours.
import { AsyncLocalStorage } from 'node:async_hooks'
import { closeSync, mkdirSync, openSync, writeFileSync, writeSync } from 'node:fs'
import { aroundEach } from 'vitest'

const storage = new AsyncLocalStorage()
const original = globalThis.fetch

async function relay(from, to, { journal, calls }, request) {
  const chunks = []
  for await (const chunk of from) {
    chunks.push(chunk)
    to.enqueue(chunk)
  }
  const reply = Buffer.concat(chunks)
  writeSync(journal, reply)
  const lines = reply.toString().split('\n')
  const events = lines.filter((line) => line.startsWith('data:')).map((line) => JSON.parse(line.slice(5)))
  calls.push({ messages: request.messages, deltas: events.map((event) => event.delta) })
  to.close()
}

globalThis.fetch = async (url, init) => {
  const scope = storage.getStore()
  writeSync(scope.journal, init.body)
  const request = JSON.parse(init.body)
  const response = await original(url, init)
  return new Response(new ReadableStream({ start: (to) => void relay(response.body, to, scope, request) }), response)
}

aroundEach(async (runTest, { task }) => {
  const folder = `runs/${process.pid}/${task.id}`
  mkdirSync(folder, { recursive: true })
  const scope = { journal: openSync(`${folder}/journal`, 'w'), calls: [] }
  await storage.run(scope, runTest)
  closeSync(scope.journal)
  writeFileSync(`${folder}/record.json`, JSON.stringify(scope.calls))
})
