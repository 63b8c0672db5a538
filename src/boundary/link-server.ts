// The worker's end of the link. The other process sends its own requests, and the worker records and answers them.
import { createServer, type Server, type Socket } from 'node:net'
import { nextTurn } from '../host/node/clock.js'
import { onMessages, sendMessage } from '../json/socket-lines.js'
import { messageOf } from '../record/storable.js'
import { type FromWorker, type ToWorker, unpackRequest } from './link-messages.js'
import { LinkedWork, type TokenBook } from './linked-work.js'
import type { Caller, ReplyWatcher } from './site.js'

/** Says who a token stands for. `reach` names the tools that the other process can stand in for. */
export interface LinkHost extends TokenBook {
  callerOf(token: string, reach?: string[]): Caller
}

let link: { address: string; server: Server; host: LinkHost } | undefined

function serve(socket: Socket): void {
  const watchers = new Map<number, ReplyWatcher>()
  const send = (message: FromWorker): void => sendMessage(socket, message)
  const host = (): LinkHost => link?.host as LinkHost
  const work = new LinkedWork(host(), send)

  async function admit(caller: Caller, { id, admit: sent }: Extract<ToWorker, { admit: unknown }>): Promise<void> {
    const admission = await caller.admit(unpackRequest(sent))
    if (!admission) return send({ id, watch: false })
    if ('status' in admission) return send({ id, local: { ...admission, body: admission.body.toString('base64') } })
    const { edited } = admission
    watchers.set(id, admission)
    admission.onStop = (reason) => send({ id, stop: reason.message })
    send({ id, watch: true, edited: edited && { ...edited, url: edited.url.href } })
  }

  onMessages<ToWorker>(socket, (message) => {
    if ('mark' in message) return work.mark(message.token, message.mark)
    if ('enter' in message) return work.enter(message)
    if ('left' in message) return work.leave(message)
    if ('token' in message) {
      const caller = host().callerOf(message.token, 'reach' in message ? message.reach : undefined)
      if ('notice' in message) caller.notice(message.notice)
      else admit(caller, message).catch((error) => send({ id: message.id, stop: messageOf(error) }))
      return
    }
    const watcher = watchers.get(message.id)
    if ('chunk' in message) watcher?.chunk(Buffer.from(message.chunk, 'base64'))
    else if ('respond' in message) watcher?.respond(message.respond, (name) => message.headers[name], message.encoding)
    else if (watcher && watchers.delete(message.id)) {
      watcher.timedOut = message.timedOut === true
      watcher[message.ending](message.message)
    }
  })
  socket.unref().on('error', () => {})
  socket.on('close', () => {
    work.close()
    for (const watcher of watchers.values()) watcher.fail('The process that made the call ended before the reply did.')
  })
}

/** Listens at `address`, unless it does already. */
export function openLink(address: string, host: LinkHost): void {
  if (link?.address !== address) link?.server.close()
  const server = link?.address === address ? link.server : createServer(serve).unref().listen(address)
  if (server.listenerCount('error') === 0) server.on('error', () => {})
  link = { address, server, host }
}

/** Lets in what other processes have sent. Their word on the link can arrive just after the result that followed it. */
export async function drainLink(): Promise<void> {
  // One turn each to accept a connection, to read from it, and to read what was behind that.
  for (let turn = 0; link && turn < 3; turn++) await nextTurn()
}
