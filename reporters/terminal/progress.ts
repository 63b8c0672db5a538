import { dollars, duration } from '../../src/text/format.js'

const PLAIN_LINE_EVERY_MS = 10_000

/** How far a run has come. */
export class Progress {
  /** The cases collected so far. It grows as Vitest reaches more files. */
  total = 0
  #done = 0
  #passed = 0
  #spent = 0
  readonly #began = Date.now()
  #lastPrinted = Date.now()

  add(passed: boolean, spent: number): void {
    this.#done++
    this.#passed += Number(passed)
    this.#spent += spent
  }

  /** `12/40 done, 11 passed, $0.31, about 25.0 s left` */
  line(): string {
    const waiting = Math.max(0, this.total - this.#done)
    const left =
      this.#done > 0 && waiting > 0
        ? `, about ${duration(((Date.now() - this.#began) / this.#done) * waiting)} left`
        : ''
    return `${this.#done}/${Math.max(this.total, this.#done)} done, ${this.#passed} passed, ${dollars(this.#spent)}${left}`
  }

  /** Whether a log without a terminal is due another line. */
  isLineDue(): boolean {
    if (Date.now() - this.#lastPrinted < PLAIN_LINE_EVERY_MS) return false
    this.#lastPrinted = Date.now()
    return true
  }
}
