/** What `act` gives; undefined if it throws. It is for a look at something that may well be absent or broken. */
export function orUndefined<Value>(act: () => Value): Value | undefined {
  try {
    return act()
  } catch {
    return undefined
  }
}
