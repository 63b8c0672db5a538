// A hooked module gets a few lines at its end that hand its functions to us. So nothing is imported ahead of
// the agent, every copy of a package is reached, ESM or CommonJS, and line numbers and source maps stay right.
import { HOOKS } from './hooks.js'

/** The key on `globalThis`, under `Symbol.for`, of the function that a footer calls. */
export const FOOTER_KEY = 'vitest-runrecord.loaded'

/** What a footer passes once its module has run. */
export interface LoadedModule {
  package: string
  /** The folder of this copy of the package. */
  folder: string
  /** The module's own bindings for each of the hook's names. Empty for the hook's `entry`. */
  bindings: { name: string; value: unknown; assign(value: unknown): void }[]
  /** A CommonJS module's `module`. */
  module: { exports: unknown } | undefined
}

const IN_PACKAGE = /^(.*\/node_modules\/((?:@[^/]+\/)?[^/]+))\/([^?#]+)/
const ifDeclared = (name: string): string => `typeof ${name} === 'undefined' ? undefined : ${name}`

/** The code to append to the module at this path; undefined for all but the few that are hooked. */
export function footerFor(path: string): string | undefined {
  const [, folder, name = '', file = ''] = IN_PACKAGE.exec(path.replaceAll('\\', '/')) ?? []
  const hook = HOOKS.get(name)
  if (!hook || !(hook.file.test(file) || hook.entry?.test(file))) return undefined
  const bindings = (hook.file.test(file) ? [...hook.names, ...Object.keys(hook.also ?? {})] : []).map((full) => {
    const [own = '', method] = full.split('.')
    const assign = method ? '' : `${own} = replacement`
    return `{ name: '${full}', value: ${ifDeclared(own)}, assign(replacement) { ${assign} } }`
  })
  const fields = `package: '${name}', folder: ${JSON.stringify(folder)}, module: ${ifDeclared('module')}`
  return `\n;globalThis[Symbol.for('${FOOTER_KEY}')]?.({ ${fields}, bindings: [${bindings.join(', ')}] });\n`
}

/** A module's source with its footer, once, however many loaders it passes through. */
export function withFooter(source: string, footer: string): string {
  return source.includes(FOOTER_KEY) ? source : source + footer
}
