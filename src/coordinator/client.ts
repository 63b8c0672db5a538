// A worker's line to the main process, for what must hold over all workers. It is a local socket of our own
// because Vitest's channel is batched and one-way, and because its closing tells each side that the other died.

import { connect, type Socket } from 'node:net'
import { isoNow, now, sleep } from '../host/node/clock.js'
import { onMessages, sendMessage } from '../json/socket-lines.js'

/** How a file served an eval file. `dir` is a folder in which a new file would add a case. */
export type UseKind = 'prompt' | 'rubric' | 'dataset' | 'dir' | 'read' | 'written'

/** What a worker tells the main process. */
export type WorkerMessage =
  | { acquire: number; newCase: boolean }
  | { release: number; spent: number }
  | { pause: number }
  | { secret: string }
  | { used: string; as: UseKind; by: string }

/** What the main process tells a worker. */
export type MainMessage = { grant: number; refusal?: string } | { pause: number }

const LONGEST_PAUSE_MS = 30_000
const waiting = new Map<number, (refusal?: string) => void>()
let socket: Socket | undefined
let tickets = 0
let pausedUntil = 0

/** Connects once. `onLost` is called if the main process goes away. */
export function connectCoordinator(address: string, onLost: () => void): void {
  if (socket || address === '') return
  let connected = false
  socket = connect(address, () => {
    connected = true
  }).unref()
  onMessages<MainMessage>(socket, (message) => {
    if ('pause' in message) pausedUntil = Math.max(pausedUntil, now() + message.pause)
    else waiting.get(message.grant)?.(message.refusal)
  })
  socket.on('error', () => {})
  socket.on('close', () => {
    for (const wake of waiting.values()) wake('the main process cannot be reached')
    if (connected) onLost()
  })
}

/** Sends a message, if there is a main process to hear it. */
export function tell(message: WorkerMessage): void {
  sendMessage(socket, message)
}

/** Waits for a place among the cases in flight. It gives the way to hand the place back, or why there is none. */
export function acquireSlot(newCase: boolean): Promise<{ release: (spent: number) => void } | { refusal: string }> {
  const ticket = ++tickets
  return new Promise((resolve) => {
    if (!socket?.writable) return resolve({ refusal: 'the main process cannot be reached' })
    waiting.set(ticket, (refusal) => {
      waiting.delete(ticket)
      resolve(refusal === undefined ? { release: (spent) => tell({ release: ticket, spent }) } : { refusal })
    })
    tell({ acquire: ticket, newCase })
  })
}

/** Holds back every worker's new cases for as long as a 429 asks, or for a second if it does not say. */
export function noteRateLimit(header: (name: string) => string | null | undefined): void {
  // Retry-After is a number of seconds or a date (RFC 9110, 10.2.3).
  const after = header('retry-after') || ''
  const untilDate = Math.max(0, Date.parse(after) - Date.parse(isoNow()))
  const asked = [Number(header('retry-after-ms') || Number.NaN), Number(after || Number.NaN) * 1000, untilDate]
  const pause = Math.min(asked.find((ms) => ms >= 0) ?? 1000, LONGEST_PAUSE_MS)
  pausedUntil = Math.max(pausedUntil, now() + pause)
  tell({ pause })
}

/** Waits until a rate limit lets new cases start, or `signal` aborts. Calls in cases that have begun are never held. */
export async function waitOutRateLimit(signal: AbortSignal): Promise<void> {
  while (pausedUntil > now() && !signal.aborted) await sleep(pausedUntil - now(), signal)
}
