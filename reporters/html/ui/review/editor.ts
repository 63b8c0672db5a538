// A change to a review is kept here until the server has taken it, and is sent again for as long as it has not.
import { commentOn, isConflict, itemKey } from '../../../../src/store/labels.js'
import type { Review, ReviewChange } from '../../../../src/store/review.js'

/** Where a run's review is kept. */
export interface ReviewServer {
  read(): Promise<Review | undefined>
  save(change: ReviewChange): Promise<Review>
}

/** A change that is not in the file yet, and why the last try failed, if one has. */
export interface UnsavedChange {
  change: ReviewChange
  error?: string
}

const RETRY_MS = 3000

const keyOf = (change: ReviewChange): string =>
  'comment' in change ? JSON.stringify([change.case_id]) : itemKey(change)

/** One run's review, with the changes that are still to be saved. */
export class ReviewEditor {
  /** As the server last gave it. */
  review: Review | undefined
  /** Why the file could not be read again. */
  readError: string | undefined
  /** The cases in which something was saved. */
  readonly savedCases = new Set<string>()
  /** Called whenever there is something new to show. */
  onChange: (() => void) | undefined
  readonly #server: ReviewServer
  readonly #unsaved = new Map<string, UnsavedChange>()
  #queue = Promise.resolve()
  #timer: ReturnType<typeof setTimeout> | undefined

  constructor(review: Review | undefined, server: ReviewServer) {
    this.review = review
    this.#server = server
    addEventListener('beforeunload', (event) => {
      if (this.#unsaved.size === 0) return
      this.flush()
      event.preventDefault()
    })
  }

  get unsaved(): UnsavedChange[] {
    return [...this.#unsaved.values()]
  }

  /** Takes a change in place of any earlier one to the same label or comment, and saves it after `delay`. */
  put(change: ReviewChange, delay = 0): void {
    this.#unsaved.set(keyOf(change), { ...this.#unsaved.get(keyOf(change)), change })
    this.#flushAfter(delay)
    this.onChange?.()
  }

  /** Gives up a change. */
  drop(change: ReviewChange): void {
    this.#unsaved.delete(keyOf(change))
    this.onChange?.()
  }

  /** Sends every unsaved change, except a comment in conflict, which waits for its writer to choose. */
  flush(): void {
    this.#inTurn(async () => {
      for (const key of [...this.#unsaved.keys()]) await this.#send(key)
      if (!this.unsaved.some(({ error }) => error)) return
      // The cause may be another's comment, which only the file can show.
      await this.#read()
      this.#flushAfter(RETRY_MS)
    })
  }

  /** Reads the file again, since someone else may have changed it. */
  refresh(): void {
    this.#inTurn(() => this.#read())
  }

  /** One request at a time, so that the last answer is the newest review. */
  #inTurn(step: () => Promise<void>): void {
    this.#queue = this.#queue.then(step).then(() => this.onChange?.())
  }

  #flushAfter(delay: number): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.flush(), delay)
  }

  async #read(): Promise<void> {
    try {
      this.review = await this.#server.read()
      this.readError = undefined
    } catch (error) {
      this.readError = (error as Error).message
    }
  }

  async #send(key: string): Promise<void> {
    const sent = this.#unsaved.get(key)?.change
    if (!sent || isConflict(this.review, sent)) return
    try {
      this.review = await this.#server.save(sent)
      this.readError = undefined
      this.savedCases.add(sent.case_id)
      const newest = this.#unsaved.get(key)?.change
      if (!newest || newest === sent) this.#unsaved.delete(key)
      else {
        // What was typed meanwhile builds on what has just been saved.
        const base = 'comment' in newest && { base: commentOn(this.review, sent.case_id) }
        this.#unsaved.set(key, { change: { ...newest, ...base } })
      }
    } catch (error) {
      const waiting = this.#unsaved.get(key)
      if (waiting) waiting.error = (error as Error).message
    }
  }
}
