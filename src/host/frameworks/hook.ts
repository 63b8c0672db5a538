import { type HandlerStart, runHandler } from '../../boundary/handlers.js'
import { isObject } from '../../json/raw.js'
import { type Foreign, intercept, view } from '../../transports/intercept.js'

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
