// Adds the footers as Node loads modules. `module.register` is not used: its thread slows every import.
import fs from 'node:fs'
import Module from 'node:module'
import { fileURLToPath } from 'node:url'
import { footerFor, withFooter } from './footer.js'
import { type Foreign, intercept } from './hook.js'

const footerAt = (url: string): string | undefined =>
  url.startsWith('file:') && url.includes('/node_modules/') ? footerFor(fileURLToPath(url)) : undefined

const decoded = (source: unknown): string =>
  typeof source === 'string' ? source : new TextDecoder().decode(source as Uint8Array)

function hookRequire(): void {
  const modules = Module.prototype as unknown as { _compile: Foreign }
  modules._compile = intercept(modules._compile, (compile, args) => {
    const [source, path, ...rest] = args
    const footer = footerFor(String(path))
    return compile(footer ? [withFooter(String(source), footer), path, ...rest] : args)
  })
}

function hookImport(): void {
  Module.registerHooks({
    load(url, context, next) {
      const loaded = next(url, context)
      const footer = loaded.source ? footerAt(url) : undefined
      return footer ? { ...loaded, source: withFooter(decoded(loaded.source), footer) } : loaded
    },
  })
}

/** Every Node without `registerHooks` reads an ES module by `fs.promises.readFile(url)`, with no options. */
function hookImportByRead(): void {
  const readers = fs.promises as unknown as { readFile: Foreign }
  readers.readFile = intercept(readers.readFile, (read, args) => {
    const footer = args.length === 1 && args[0] instanceof URL ? footerAt(args[0].href) : undefined
    const reading = read(args) as Promise<Buffer>
    return footer ? reading.then((source) => Buffer.from(withFooter(decoded(source), footer))) : reading
  })
}

/** Makes Node add the footers from now on. */
export function hookLoaders(): void {
  hookRequire()
  if (typeof Module.registerHooks === 'function') hookImport()
  else hookImportByRead()
}
