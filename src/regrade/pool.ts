/** How many outputs are graded at once, unless a flag says otherwise. */
export const CONCURRENCY = 8

/** Maps `inputs` a few at a time and yields in their order, so memory stays flat. */
export async function* inOrder<Input, Result>(
  inputs: Iterable<Input>,
  width: number,
  work: (input: Input) => Promise<Result>,
): AsyncGenerator<Result> {
  const open: Promise<Result>[] = []
  for (const input of inputs) {
    const result = work(input)
    // It rejects when its turn comes, not as an unhandled rejection before that.
    result.catch(() => {})
    if (open.push(result) >= width) yield await (open.shift() as Promise<Result>)
  }
  for (const result of open) yield await result
}
