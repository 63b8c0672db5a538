/** What code may need to tell apart. Bad input that nothing branches on is `invalid`. */
export type ErrorCode = 'invalid' | 'damaged' | 'newer_format' | 'cannot_write'

/** Bad input or usage. Its message names the file, the place and the fix, so it is shown without a stack trace. */
export class UserError extends Error {
  override name = 'RunrecordError'
  readonly code: ErrorCode

  constructor(message: string, code: ErrorCode = 'invalid') {
    super(message)
    this.code = code
    this.stack = `${this.name}: ${message}`
  }
}

/** Whether an error is a `UserError`, also one from another copy of this module. */
export function isUserError(error: unknown): error is UserError {
  return error instanceof Error && error.name === 'RunrecordError'
}

/** What `act` gives, or what `instead` makes of its `UserError`. Any other error is a fault of ours, and goes on. */
export function catchUserError<Value, Other = undefined>(
  act: () => Value,
  instead?: (error: UserError) => Other,
): Value | Other {
  try {
    return act()
  } catch (error) {
    if (isUserError(error)) return instead?.(error) as Other
    throw error
  }
}

/** What `act` gives. Its `UserError` gets `start` before its message, which says where the problem is. */
export function explained<Value>(start: string, act: () => Value): Value {
  return catchUserError(act, ({ message }) => {
    throw new UserError(start + message)
  })
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at)
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1]
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1, (row[j] ?? 0) + (a[i] === b[j] ? 0 : 1)))
    }
    row = next
  }
  return row[b.length] ?? 0
}

/** ` Did you mean "x"?` for the nearest of `known`, or nothing if none is near. */
export function didYouMean(given: string, known: Iterable<string>): string {
  const wanted = given.slice(0, 200).toLowerCase()
  let best: string | undefined
  let least = Math.max(2, wanted.length / 3) + 1
  for (const name of known) {
    const candidate = name.slice(0, 200).toLowerCase()
    const distance = Math.min(
      editDistance(wanted, candidate),
      wanted.length > 3 && candidate.startsWith(wanted) ? 2 : 999,
    )
    if (distance < least) [best, least] = [name, distance]
  }
  return best === undefined ? '' : ` Did you mean "${best}"?`
}
