// Vitest's timer cannot pause, and a wait of our own making must not time a case out. So attempts have this one.
import { clearRealTimeout, now, realTimeout } from '../host/node/clock.js'

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1

/** The time that a test's body may take. */
export class Deadline {
  #expire: (() => void) | undefined
  #timer: NodeJS.Timeout | undefined
  #left = 0
  #since = 0
  #pauses = 0

  /** Runs `body` for at most `limit` ms of its own time, and then rejects with what `onExpiry` gives. 0 is no limit. */
  run(limit: number, body: () => Promise<unknown>, onExpiry: () => Error): Promise<unknown> {
    if (!(limit > 0 && limit <= LONGEST_TIMER_MS)) return body()
    return new Promise((resolve, reject) => {
      const expire = (): void => {
        this.#expire = undefined
        reject(onExpiry())
      }
      const end = (settle: (value: unknown) => void) => (value: unknown) => {
        clearRealTimeout(this.#timer)
        // A busy loop keeps the timer from firing.
        if (this.#expire && this.#pauses === 0 && now() - this.#since >= this.#left) expire()
        else settle(value)
        this.#expire = undefined
      }
      this.#expire = expire
      this.#left = limit
      this.#start()
      body().then(end(resolve), end(reject))
    })
  }

  /** Stops the clock until the function that it gives is called. */
  pause(): () => void {
    if (this.#pauses++ === 0) {
      clearRealTimeout(this.#timer)
      this.#left -= now() - this.#since
    }
    return () => {
      this.#pauses--
      this.#start()
    }
  }

  #start(): void {
    this.#since = now()
    if (this.#expire && this.#pauses === 0) this.#timer = realTimeout(this.#expire, this.#left)
  }
}
