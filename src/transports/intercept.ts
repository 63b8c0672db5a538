// Ways to stand between other people's code and its callers without changing that code.
import { isObject } from '../json/raw.js'

/** A function of someone else's, whose types we do not import. */
export type Foreign = (this: unknown, ...args: unknown[]) => unknown

/** `original` with its calls sent through `around`. A proxy keeps its name and fields, and a mock stays a mock. */
export function intercept(
  original: Foreign,
  around: (call: (args: unknown[]) => unknown, args: unknown[], self: unknown) => unknown,
): Foreign {
  return new Proxy(original, {
    apply: (target, self, args) => around((given) => Reflect.apply(target, self, given), args, self),
  })
}

/** A live view of an object with some values replaced. The user's own is never changed, and may be frozen. */
export function view(original: unknown, replace: (key: string, value: unknown) => unknown): unknown {
  if (!isObject(original)) return original
  const get = (_: unknown, key: string | symbol): unknown => {
    const own: unknown = Reflect.get(original, key)
    const value = typeof key === 'string' ? replace(key, own) : own
    if (typeof value !== 'function' || key === 'constructor') return value
    // A method that reads private fields needs the real object as its `this`.
    return new Proxy(value, {
      apply: (method, self, args) => Reflect.apply(method, self === proxy ? original : self, args),
    })
  }
  const proxy: object = new Proxy(
    {},
    {
      get,
      set: (_, key, value) => Reflect.set(original, key, value),
      has: (_, key) => key in original,
      ownKeys: () => Reflect.ownKeys(original),
      getPrototypeOf: () => Object.getPrototypeOf(original),
      getOwnPropertyDescriptor(_, key) {
        const found = Object.getOwnPropertyDescriptor(original, key)
        return (
          found && { value: get(_, key), enumerable: found.enumerable ?? false, writable: true, configurable: true }
        )
      },
    },
  )
  return proxy
}

/** Lets `listener` see the arguments of each call of one object's method, just before the method does. */
export function before(owner: object, method: string, listener: (...args: unknown[]) => unknown): void {
  const original: Foreign | undefined = Reflect.get(owner, method)
  if (typeof original !== 'function') return
  Reflect.set(owner, method, function (this: unknown, ...args: unknown[]) {
    listener(...args)
    return original.apply(this, args)
  })
}
