// The site of a process or thread that is no worker. It asks the worker that its token names about each model call.
import { AsyncLocalStorage } from 'node:async_hooks'
import { appendFileSync } from 'node:fs'
import { connect, type Socket } from 'node:net'
import { onMessages, sendMessage } from '../json/socket-lines.js'
import type { SightRules } from '../plan/sight.js'
import { messageOf } from '../record/storable.js'
import type { WireRequest } from '../wire/protocol.js'
import { recognise } from '../wire/protocols.js'
import { type FromWorker, packRequest, type ToWorker } from './link-messages.js'
import { linkAddress } from './notes.js'
import {
  type Admission,
  type Caller,
  type ReplyWatcher,
  refusal,
  type Sighting,
  type Site,
  unrecorded,
} from './site.js'

/** What a process is told as it is started. */
export interface Introduction {
  rules: SightRules
  token?: string
  /** If the worker is blocked until the process ends: the file in which to leave sightings for it. */
  notes?: string
}

const HEADERS = ['content-type', 'retry-after', 'retry-after-ms']
const NOT_REPLAYED = 'Replay refused this model call, since it could not be tied to a running test and answered there.'

/** The link to one worker. It keeps the process alive only while an answer is due. */
class Link {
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

  send(message: ToWorker): void {
    sendMessage(this.#socket, message)
  }

  /** Null if the worker is gone. */
  async admit(token: string, request: WireRequest): Promise<Admission | null> {
    if (this.#socket.destroyed) return null
    const id = ++this.#requests
    if (this.#waiting++ === 0) this.#socket.ref()
    this.send({ id, token, admit: packRequest(request) })
    const answer = await new Promise<FromWorker | undefined>((resolve) => this.#listeners.set(id, resolve))
    this.#listeners.delete(id)
    if (--this.#waiting === 0) this.#socket.unref()
    if (!answer) return null
    if ('stop' in answer) throw new Error(answer.stop)
    if ('local' in answer) return { ...answer.local, body: Buffer.from(answer.local.body, 'base64') }
    const { watch, edited } = answer
    return watch ? this.#watcher(id, edited && { ...edited, url: new URL(edited.url) }) : undefined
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

/** The site of a process that was given this introduction. */
export function remoteSite({ rules, token: own, notes }: Introduction): Site {
  const served = new AsyncLocalStorage<string | undefined>()
  const inFlight = new Set<string>()
  const links = new Map<string, Link>()

  function linkOf(token: string): Link {
    const address = linkAddress(rules, token)
    if (!links.has(address)) links.set(address, new Link(address))
    return links.get(address) as Link
  }

  function caller(): Caller {
    // Code that lost its context works for one of the requests being served, or else for whoever started the process.
    const tokens = [served.getStore() ?? (inFlight.size > 0 ? [...inFlight] : (own ?? []))].flat()
    const token = tokens.length === 1 ? tokens[0] : undefined
    const isBlocked = notes !== undefined && token === own
    const notice = (sighting: Sighting): void => {
      if (isBlocked) appendFileSync(notes, `${JSON.stringify(sighting)}\n`)
      else for (const one of tokens) linkOf(one).send({ token: one, notice: sighting })
    }
    async function admit(request: WireRequest): Promise<Admission> {
      const admission = token === undefined || isBlocked ? null : await linkOf(token).admit(token, request)
      if (admission !== null) return admission
      const known = recognise(request)
      if (!known) return undefined
      const url = request.url.origin + request.url.pathname
      notice({ kind: 'unrecorded', url, why: isBlocked ? 'blocked' : 'shared', isStep: !known.protocol.auxiliary })
      return rules.sealed ? refusal(NOT_REPLAYED) : unrecorded()
    }
    return { admit, notice, token: () => token }
  }

  return {
    rules,
    notes,
    caller,
    serve(token) {
      if (token !== undefined) inFlight.add(token)
      return { run: (fn) => served.run(token, fn), end: () => void inFlight.delete(token ?? '') }
    },
  }
}
