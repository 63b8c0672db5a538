import { currentScope } from '../../attempt/scope.js'
import { isObject } from '../../json/raw.js'
import type { Foreign } from '../../transports/intercept.js'
import { FOOTER_KEY, type LoadedModule } from './footer.js'
import { type Hook, wrappers } from './hook.js'
import { HOOKS } from './hooks.js'
import { hookLoaders } from './loaders.js'

/** The copies of hooked packages that have loaded, by folder. */
const copies = new Map<string, { hook: Hook; fits: boolean }>()
let loadersHooked = false

function patch(
  wrap: (original: Foreign) => Foreign,
  { name, value, assign }: LoadedModule['bindings'][number],
  module: LoadedModule['module'],
): boolean {
  const exports = isObject(module?.exports) ? module.exports : undefined
  const [own = '', method] = name.split('.')
  const found = value ?? exports?.[own]
  if (typeof found !== 'function') return false
  const key = method === '@@asyncIterator' ? Symbol.asyncIterator : method
  const original: unknown = key ? found.prototype?.[key] : found
  if (typeof original !== 'function') return false
  if (wrappers.has(original)) return true
  const wrapped = wrap(original as Foreign)
  wrappers.add(wrapped)
  if (key) return Reflect.defineProperty(found.prototype, key, { value: wrapped, writable: true, configurable: true })
  if (module?.exports === found) module.exports = wrapped
  else if (value) assign(wrapped)
  if (exports?.[own] === found) exports[own] = wrapped
  return true
}

function onLoaded(loaded: LoadedModule): void {
  const hook = HOOKS.get(loaded.package)
  if (!hook) return
  const copy = copies.get(loaded.folder) ?? { hook, fits: false }
  copies.set(loaded.folder, copy)
  for (const binding of loaded.bindings) {
    try {
      const also = hook.also?.[binding.name]
      if (also) patch((original) => also(original, copy), binding, loaded.module)
      else if (patch(hook.wrap, binding, loaded.module)) copy.fits = true
    } catch {
      // The name has become a constant or an import. The package must load all the same.
    }
  }
}

/** Patches each supported package when, and only if, it is loaded. Call it before any of the user's code. */
export function hookFrameworks(): void {
  const key = Symbol.for(FOOTER_KEY)
  if (key in globalThis) return
  Object.assign(globalThis, { [key]: onLoaded })
  loadersHooked = hookLoaders()
}

/** Warns of each loaded package that its hook does not fit, where the running case's record may be the poorer for it. */
export function warnOfUnhookedVersions(): void {
  const attempt = currentScope()?.attempt
  if (!attempt) return
  const { tool_calls, handler_runs } = attempt.draft
  const someUnseen = tool_calls.length > handler_runs.length
  if (!loadersHooked && someUnseen) {
    attempt.warn("Frameworks cannot be hooked in Vitest's vm pools. Set pool to 'forks' or 'threads' for evals.")
  }
  for (const { hook, fits } of copies.values()) {
    if (fits || !(hook.loses || someUnseen)) continue
    const loss = hook.loses ?? 'what its tool handlers received is not recorded unless you wrap them in tool()'
    attempt.warn(`This version of ${hook.package} is not one that vitest-runrecord can hook, so ${loss}.`)
  }
}
