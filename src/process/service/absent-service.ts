// A re-score starts no service. A request to it must fail, and "fetch failed" alone would not say why.
import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'
import { runningAttempts } from '../../attempt/scope.js'

const WHY =
  'A re-score does not start a service, so a request to it failed. ' +
  'Make such requests inside run.agent, run.converse or run.state, which a re-score skips.'

/** An address that drops every connection, and warns the running cases when it does. */
export async function absentService(): Promise<{ url: string; stop(): void }> {
  const server = createServer((socket) => {
    for (const attempt of runningAttempts) attempt.warn(WHY)
    socket.resetAndDestroy()
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, stop: () => void server.close() }
}
