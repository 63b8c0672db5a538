// A service's cases run one at a time until it has shown that its model calls say whose they are.
import { now, sleep } from '../../host/node/clock.js'

/** How long the next case waits for the service to finish with one that has ended. */
const DRAIN_MS = 10_000

/** The queue of a service's cases. */
export class TurnTaking {
  /** Whether a case has had to wait. */
  hasHeldBack = false
  readonly #isBusy: () => boolean
  readonly #waiting: (() => void)[] = []
  #running = 0
  #traced = false
  #untraced = false
  #isOpen = false

  constructor(isBusy: () => boolean) {
    this.#isBusy = isBusy
  }

  /** Notes a model call, and whether it carried a case's `traceparent`. One that did not closes the queue for good. */
  note(isTraced: boolean): void {
    this.#traced ||= isTraced
    this.#untraced ||= !isTraced
    this.#isOpen &&= isTraced
  }

  /** Waits for a case's turn, and gives the way to end it. */
  readonly enter = async (): Promise<() => void> => {
    if (this.#isOpen || this.#running === 0) this.#running++
    else {
      this.hasHeldBack = true
      await new Promise<void>((resolve) => this.#waiting.push(resolve))
    }
    return () => void this.#leave()
  }

  async #leave(): Promise<void> {
    this.#isOpen = this.#traced && !this.#untraced
    const mustWait = (): boolean => !this.#isOpen && this.#running === 1 && this.#isBusy()
    for (const end = now() + DRAIN_MS; mustWait() && now() < end; ) await sleep(10)
    this.#running--
    const next = this.#waiting.splice(0, this.#isOpen ? this.#waiting.length : Number(this.#running === 0))
    this.#running += next.length
    for (const wake of next) wake()
  }
}
