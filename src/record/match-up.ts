/**
 * Gives each of `ours` one of `theirs`, or none, and takes that one out of `theirs`. Each of `tests` is tried on all
 * before the next, so that an id decides ahead of a mere likeness. Among equals, the order of the lists decides.
 */
export function matchUp<Ours, Theirs>(
  ours: readonly Ours[],
  theirs: Theirs[],
  tests: readonly ((one: Ours, other: Theirs) => boolean)[],
): (Theirs | undefined)[] {
  const matched = ours.map((): Theirs | undefined => undefined)
  for (const fits of tests) {
    for (const [at, one] of ours.entries()) {
      const found = matched[at] === undefined ? theirs.findIndex((other) => fits(one, other)) : -1
      if (found !== -1) matched[at] = theirs.splice(found, 1)[0]
    }
  }
  return matched
}
