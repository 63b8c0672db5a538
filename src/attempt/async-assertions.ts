// An async assertion that nobody awaits can fail without failing its test. Vitest chains its own steps onto a
// matcher's promise, so we follow the chain: a rejection at a link that nothing was chained to was never seen.

/** The async assertions of one attempt. */
export class AsyncAssertions {
  readonly #ends = new Map<Promise<unknown>, Promise<unknown[]>>()

  /** The same promise, followed. */
  follow<Value>(source: Promise<Value>): Promise<Value> {
    const link = source.then((value) => value)
    const then = link.then.bind(link)
    this.#ends.set(
      link,
      then(
        () => [],
        (error) => [error],
      ),
    )
    // `await` goes through `then` only for a promise whose constructor is not `Promise`.
    return Object.defineProperties(link, {
      constructor: { value: undefined },
      // biome-ignore lint/suspicious/noThenProperty: it is a promise
      then: {
        value: (...handlers: Parameters<typeof then>) => {
          this.#ends.delete(link)
          return this.follow(then(...handlers))
        },
      },
    })
  }

  /** Waits for them all, and gives the failures that nobody saw. */
  async unseenFailures(): Promise<unknown[]> {
    const failures: unknown[] = []
    for (const [link, end] of this.#ends) {
      const errors = await end
      if (this.#ends.delete(link)) failures.push(...errors)
    }
    return failures
  }
}
