// The main process's end of the workers' line: places for cases in flight, the budget, and rate-limit pauses.

import { mkdtempSync, rmSync } from 'node:fs'
import { createServer, type Server, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onMessages, sendMessage } from '../json/socket-lines.js'
import { addSecret } from '../store/credentials.js'
import { dollars } from '../text/format.js'
import type { MainMessage, UseKind, WorkerMessage } from './client.js'

interface Limits {
  concurrency?: number
  budgetUsd?: number
}

const send: (socket: Socket, message: MainMessage) => void = sendMessage

/** Serves all workers of one Vitest. */
export class Coordinator {
  /** How many cases of this run did not start because the budget was spent. */
  refused = 0
  readonly #limits: Limits
  readonly #onUse: (path: string, as: UseKind, by: string) => void
  /** How many places each worker holds. */
  readonly #held = new Map<Socket, number>()
  #queue: { socket: Socket; ticket: number; newCase: boolean }[] = []
  #spent = 0
  #pausedUntil = 0
  #server: Server | undefined
  #folder: string | undefined
  #address: Promise<{ address: string; folder: string }> | undefined

  constructor(limits: Limits, onUse: (path: string, as: UseKind, by: string) => void) {
    this.#limits = limits
    this.#onUse = onUse
  }

  /** Starts a run's accounts afresh, and gives the address for its workers and the private folder that holds it. */
  open(): Promise<{ address: string; folder: string }> {
    this.#spent = this.refused = 0
    this.#address ??= new Promise((resolve, reject) => {
      // Only this user can enter the folder. A socket's path may be at most about 100 bytes long.
      const folder = mkdtempSync(join(tmpdir().length > 70 ? '/tmp' : tmpdir(), 'runrecord-'))
      this.#folder = folder
      const address = join(process.platform === 'win32' ? '\\\\?\\pipe' : '', folder, 'line')
      this.#server = createServer((socket) => this.#serve(socket)).unref()
      this.#server.once('error', reject).listen(address, () => resolve({ address, folder }))
    })
    return this.#address
  }

  close(): void {
    this.#server?.close()
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true })
  }

  #serve(socket: Socket): void {
    this.#held.set(socket.unref(), 0)
    if (this.#pausedUntil > Date.now()) send(socket, { pause: this.#pausedUntil - Date.now() })
    onMessages<WorkerMessage>(socket, (message) => this.#handle(socket, message))
    socket.on('error', () => {})
    // A worker that dies gives its places back.
    socket.on('close', () => {
      this.#held.delete(socket)
      this.#queue = this.#queue.filter((waiting) => waiting.socket !== socket)
      this.#grant()
    })
  }

  #handle(socket: Socket, message: WorkerMessage): void {
    if ('secret' in message) addSecret(message.secret)
    else if ('used' in message) this.#onUse(message.used, message.as, message.by)
    else if ('acquire' in message) this.#queue.push({ socket, ticket: message.acquire, newCase: message.newCase })
    else if ('release' in message) {
      this.#spent += message.spent
      this.#held.set(socket, (this.#held.get(socket) ?? 1) - 1)
    } else {
      this.#pausedUntil = Math.max(this.#pausedUntil, Date.now() + message.pause)
      for (const other of this.#held.keys()) if (other !== socket) send(other, message)
    }
    this.#grant()
  }

  #grant(): void {
    const { concurrency = Number.POSITIVE_INFINITY, budgetUsd = Number.POSITIVE_INFINITY } = this.#limits
    let inFlight = [...this.#held.values()].reduce((total, held) => total + held, 0)
    for (let next = this.#queue[0]; next && inFlight < concurrency; next = this.#queue[0]) {
      this.#queue.shift()
      // A case that has begun finishes its trials, so that its verdict means something.
      if (next.newCase && this.#spent >= budgetUsd) {
        this.refused++
        send(next.socket, { grant: next.ticket, refusal: `the budget of ${dollars(budgetUsd)} is spent` })
      } else {
        inFlight++
        this.#held.set(next.socket, (this.#held.get(next.socket) ?? 0) + 1)
        send(next.socket, { grant: next.ticket })
      }
    }
  }
}
