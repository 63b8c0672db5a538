// A request of `node:http` or `node:https` keeps what it is given until its agent finds it a socket. Holding that
// step back lets us see the body first, and then use the caller's own agent, or no network at all.
import type { ClientRequest } from 'node:http'
import type { Socket } from 'node:net'
import { Duplex } from 'node:stream'

/** A request that has no socket yet. Call one of the two ways to go on. */
export interface WaitingRequest {
  request: ClientRequest
  url: URL | null
  /** Sends it as it would have gone. */
  connect(): void
  /** Keeps it off the network. It gets this reply, or, if it has been destroyed, its error. */
  answer(reply?: { status: number; headers: Record<string, string>; body: Buffer }): void
}

type Method = (this: unknown, ...args: unknown[]) => unknown

const SEEN = Symbol.for('vitest-runrecord.seen')

/** A socket that takes any request, and gives `reply` once. */
function answeringSocket({ status, headers, body }: NonNullable<Parameters<WaitingRequest['answer']>[0]>): Socket {
  const lines = Object.entries({ ...headers, 'content-length': body.length, connection: 'close' })
  const head = `HTTP/1.1 ${status} \r\n${lines.map(([name, value]) => `${name}: ${value}\r\n`).join('')}\r\n`
  let isAnswered = false
  const socket = new Duplex({
    read() {},
    write(_chunk, _encoding, done) {
      done()
      if (!isAnswered) process.nextTick(() => socket.push(Buffer.concat([Buffer.from(head), body])))
      isAnswered = true
    },
    final: () => void socket.destroy(),
  })
  const ignored = ['setTimeout', 'setNoDelay', 'setKeepAlive', 'ref', 'unref'].map((name) => [name, () => socket])
  return Object.assign(socket, Object.fromEntries(ignored))
}

/** Calls `listener`, in the caller's async context, with each request as it is made. */
export function onHttpRequest(listener: (waiting: WaitingRequest) => void): void {
  const { Agent, ClientRequest } = process.getBuiltinModule('node:http')
  const [agents, requests] = [Agent.prototype, ClientRequest.prototype] as unknown as [
    { addRequest: Method },
    { onSocket: Method },
  ]
  const { addRequest } = agents
  const { onSocket } = requests

  function announce(request: ClientRequest, connect: () => void, socket?: Socket): void {
    Object.assign(request, { [SEEN]: true })
    const origin = `${request.protocol}//${request.getHeader('host') ?? request.host}`
    const answer: WaitingRequest['answer'] = (reply) => {
      socket?.on('error', () => {}).destroy()
      onSocket.call(request, reply && !request.destroyed ? answeringSocket(reply) : undefined)
    }
    listener({ request, url: URL.parse(request.path, origin), connect, answer })
  }

  agents.addRequest = function (request, ...rest) {
    const connect = (): unknown => addRequest.call(this, request, ...rest)
    return SEEN in (request as object) ? connect() : announce(request as ClientRequest, connect)
  }
  // A request with `createConnection`, or with an agent that is no `http.Agent`, is first seen with its socket.
  requests.onSocket = function (socket, error) {
    if (SEEN in (this as object) || error || !socket) return onSocket.call(this, socket, error)
    let early: unknown
    const keep = (failure: unknown): void => {
      early = failure
    }
    const connect = (): unknown => onSocket.call(this, (socket as Socket).off('error', keep), early)
    return announce(this as ClientRequest, connect, (socket as Socket).on('error', keep))
  }
}
