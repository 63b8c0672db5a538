// Vitest copies the asymmetric form of each matcher to every test's own `expect`, and keeps that until the file ends.
// With ours, the copy takes 3 KB more for each case. So it inherits them.

const inherited: object = Object.create(Function.prototype)

/** Keeps these matchers, which `expect.extend` has just been given, from being copied. */
export function stopCopying(names: readonly string[]): void {
  const copied = Reflect.get(globalThis, Symbol.for('asymmetric-matchers-object')) ?? {}
  for (const name of names) {
    Reflect.set(inherited, name, copied[name])
    Reflect.deleteProperty(copied, name)
  }
}

/** Gives them to a test's own `expect`. */
export const inheritMatchers = <Expect>(expect: Expect): Expect => Object.setPrototypeOf(expect, inherited)
