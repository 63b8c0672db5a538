import { isObject } from '../../record/raw-json.js'
import { type HandlerStart, runHandler } from '../handlers.js'

/** A function of someone else's, whose types we do not import. */
export type Foreign = (this: unknown, ...args: unknown[]) => unknown

/** Where a package is patched as it loads. Paths are relative to the package's folder. */
export interface Hook {
  package: string
  /** The module that declares or exports the patched names. */
  file: RegExp
  /** A module that cannot load without `file`, so that a moved `file` is noticed. By default `file` itself. */
  entry?: RegExp
  /** Top-level functions, or `Class.method`. Versions differ, so the hook fits if any of them is there. */
  names: string[]
  wrap(original: Foreign): Foreign
  /** What is lost where the hook does not fit. Without it, that is what tool handlers received. */
  loses?: string
}

/** `original` with its calls sent through `around`. A proxy keeps its name and fields, and a mock stays a mock. */
export function intercept(
  original: Foreign,
  around: (call: (args: unknown[]) => unknown, args: unknown[], self: unknown) => unknown,
): Foreign {
  return new Proxy(original, {
    apply: (target, self, args) => around((given) => Reflect.apply(target, self, given), args, self),
  })
}

const originals = new WeakMap<object, object>()

/** A live view of an object with some values replaced. The user's own is never changed, and may be frozen. */
export function view(original: unknown, replace: (key: string, value: unknown) => unknown): unknown {
  if (!isObject(original)) return original
  const get = (_: unknown, key: string | symbol): unknown => {
    const own: unknown = Reflect.get(original, key)
    const value = typeof key === 'string' ? replace(key, own) : own
    if (typeof value !== 'function' || key === 'constructor') return value
    // A method that reads private fields needs the real object as its `this`.
    return new Proxy(value, { apply: (method, self, args) => Reflect.apply(method, originals.get(self) ?? self, args) })
  }
  const proxy = new Proxy(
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
  originals.set(proxy, original)
  return proxy
}

/** The value at a path of keys, if it is a string. */
export function textAt(value: unknown, ...path: string[]): string | null {
  const found = path.reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), value)
  return typeof found === 'string' ? found : null
}

/** A view of a tool whose handler, the method named `key`, is recorded. `about` reads the handler's arguments. */
export function recordedTool(
  tool: unknown,
  key: string,
  about: (args: unknown[]) => Pick<HandlerStart, 'name' | 'callId'>,
): unknown {
  return view(tool, (read, value) =>
    read === key && typeof value === 'function'
      ? intercept(value as Foreign, (call, args) =>
          runHandler({ ...about(args), arguments: args[0], by: 'framework' }, () => call(args)),
        )
      : value,
  )
}
