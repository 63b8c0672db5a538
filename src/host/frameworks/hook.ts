import { types } from 'node:util'
import { type HandlerStart, runHandler } from '../../boundary/handlers.js'
import { formOf } from '../../boundary/stand-ins.js'
import { controlsTools, withReach } from '../../boundary/tool-reach.js'
import { isObject } from '../../json/raw.js'
import { type Foreign, intercept, view } from '../../transports/intercept.js'

/** Where a package is patched as it loads. Paths are relative to the package's folder. */
export interface Hook {
  package: string
  /** The module that declares or exports the patched names. */
  file: RegExp
  /** A module that cannot load without `file`, so that a moved `file` is noticed. By default `file` itself. */
  entry?: RegExp
  /** Top-level functions, classes or `Class.method`. Versions differ, so the hook fits if any of them is there. */
  names: string[]
  wrap(original: Foreign): Foreign
  /** Further names in `file`, each with its own wrapper. They do not count towards whether this copy `fits`. */
  also?: Record<string, (original: Foreign, copy: { readonly fits: boolean }) => Foreign>
  /** What is lost where the hook does not fit. Without it, that is what tool handlers received. */
  loses?: string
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
  about: (args: unknown[]) => Pick<HandlerStart, 'name' | 'callId' | 'asError'>,
): unknown {
  return view(tool, (read, value) =>
    read === key && typeof value === 'function'
      ? intercept(value as Foreign, (call, args) =>
          runHandler(
            {
              ...about(args),
              ...(types.isGeneratorFunction(value) && formOf(value)),
              arguments: args[0],
              by: 'framework',
            },
            () => call(args),
          ),
        )
      : value,
  )
}

/** A class whose instances, and those of its subclasses, are shown to `onMade`. */
export function afterConstruct(Class: Foreign, onMade: (instance: Record<string, unknown>) => void): Foreign {
  return new Proxy(Class, {
    construct(target, args, made) {
      const instance = Reflect.construct(target, args, made)
      onMade(instance)
      return instance
    },
  })
}

/** The functions that stand in for a package's own. A name can be met again, where another file imports it. */
export const wrappers = new WeakSet<object>()

/** Wraps an object's method, once, on whichever of its prototypes has it. */
export function wrapWhereDefined(object: unknown, method: string, wrap: (original: Foreign) => Foreign): void {
  let owner = object
  while (isObject(owner) && !Object.hasOwn(owner, method)) owner = Object.getPrototypeOf(owner)
  const original = isObject(owner) ? owner[method] : undefined
  if (typeof original !== 'function' || wrappers.has(original)) return
  const wrapped = wrap(original as Foreign)
  wrappers.add(wrapped)
  Reflect.set(owner as object, method, wrapped)
}

/** `withReach` for a loop that is a generator, whose body runs in the context of whoever asks for its next value. */
export function stepsWithReach(steps: Record<string, unknown>, names: () => string[], isOwnLoop = false): unknown {
  const value = intercept(steps.next as Foreign, (next, args) => withReach(names(), () => next(args), isOwnLoop))
  Reflect.defineProperty(steps, 'next', { value, writable: true, configurable: true })
  return steps
}

/** A wrapper that sends a function's calls through `around`. */
export const wrapWith =
  (around: Parameters<typeof intercept>[1]) =>
  (original: Foreign): Foreign =>
    intercept(original, around)

/** A wrapper that shows `see` each call before it is made. */
export const beforeCall = (see: (args: unknown[], self: unknown) => void): Hook['wrap'] =>
  wrapWith((call, args, self) => {
    see(args, self)
    return call(args)
  })

/** A wrapper that shows `see` what each call gave. */
export const afterCall = (see: (result: unknown, args: unknown[]) => void): Hook['wrap'] =>
  wrapWith((call, args) => {
    const result = call(args)
    see(result, args)
    return result
  })

/** A wrapper for a framework's loop, whose tools come into reach one by one. */
export const asLoop = wrapWith((call, args) => (controlsTools() ? withReach([], () => call(args)) : call(args)))
