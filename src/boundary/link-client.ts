// The other process's end of the link to one worker.
import { connect, type Socket } from 'node:net'
import { onMessages, sendMessage } from '../json/socket-lines.js'
import { messageOf } from '../record/storable.js'
import type { WireRequest } from '../wire/protocol.js'
import { KEPT_HEADERS } from '../wire/reply-headers.js'
import { type FromWorker, packRequest, type ToWorker } from './link-messages.js'
import { type Admission, type ReplyWatcher, unrecorded } from './site.js'

const HEADERS = ['content-type', 'retry-after', 'retry-after-ms', ...KEPT_HEADERS]

/** The link to one worker. It keeps the process alive only while an answer is due. */
export class Link {
  readonly #socket: Socket
  readonly #listeners = new Map<number, (message: FromWorker | undefined) => void>()
  #requests = 0
  #waiting = 0

  constructor(address: string) {
    this.#socket = connect(address).unref()
    this.#socket.on('error', () => {})
    this.#socket.on('close', () => {
      for (const listener of this.#listeners.values()) listener(undefined)
    })
    onMessages<FromWorker>(this.#socket, (message) => this.#listeners.get(message.id)?.(message))
  }

  /** A number for the messages about one call. */
  nextId(): number {
    return ++this.#requests
  }

  send(message: ToWorker): void {
    sendMessage(this.#socket, message)
  }

  /** Sends a message and waits for its answer; undefined if the worker is gone. */
  async ask(message: ToWorker & { id: number }): Promise<FromWorker | undefined> {
    if (this.#socket.destroyed) return undefined
    if (this.#waiting++ === 0) this.#socket.ref()
    this.send(message)
    const answer = await new Promise<FromWorker | undefined>((resolve) => this.#listeners.set(message.id, resolve))
    this.#listeners.delete(message.id)
    if (--this.#waiting === 0) this.#socket.unref()
    return answer
  }

  /** `reach` names the tools whose handlers can be stood in for. It gives null if the worker is gone. */
  async admit(token: string, request: WireRequest, reach: string[]): Promise<Admission | null> {
    const id = this.nextId()
    const answer = await this.ask({ id, token, admit: packRequest(request), reach })
    if (!answer) return null
    if ('stop' in answer) throw new Error(answer.stop)
    if ('local' in answer) return { ...answer.local, body: Buffer.from(answer.local.body, 'base64') }
    if (!('watch' in answer && answer.watch)) return undefined
    return this.#watcher(id, answer.edited && { ...answer.edited, url: new URL(answer.edited.url) })
  }

  #watcher(id: number, edited: ReplyWatcher['edited']): ReplyWatcher {
    const end = (ending: 'end' | 'fail' | 'cancel', message?: string): void => {
      if (this.#listeners.delete(id)) this.send({ id, ending, message, timedOut: watcher.timedOut })
    }
    const watcher: ReplyWatcher = {
      ...unrecorded(),
      edited,
      respond: (respond, header, encoding) => {
        const headers = Object.fromEntries(HEADERS.map((name) => [name, header(name) ?? undefined]))
        this.send({ id, respond, headers, encoding })
      },
      chunk: (bytes) => this.send({ id, chunk: Buffer.from(bytes).toString('base64') }),
      end: () => end('end'),
      fail: (error) => end('fail', messageOf(error)),
      cancel: () => end('cancel'),
    }
    this.#listeners.set(id, (message) => message && 'stop' in message && watcher.onStop?.(new Error(message.stop)))
    return watcher
  }
}
