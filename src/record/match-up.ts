/** One way to find the partner of `one` among the `others` that have none yet. */
export type MatchWay<Ours, Theirs = Ours> = (one: Ours, others: readonly Theirs[]) => Theirs | undefined

/**
 * Gives each of `ours` one of `theirs`, or none, and takes that one out of `theirs`. Each of `ways` is tried on all
 * before the next, so that an id decides ahead of a mere likeness. Among equals, the order of the lists decides.
 */
export function matchUp<Ours, Theirs>(
  ours: readonly Ours[],
  theirs: Theirs[],
  ...ways: MatchWay<Ours, Theirs>[]
): (Theirs | undefined)[] {
  const matched = ours.map((): Theirs | undefined => undefined)
  for (const find of ways) {
    for (const [at, one] of ours.entries()) {
      const found = matched[at] === undefined ? find(one, theirs) : undefined
      if (found !== undefined) matched[at] = theirs.splice(theirs.indexOf(found), 1)[0]
    }
  }
  return matched
}
