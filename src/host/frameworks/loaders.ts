// Adds the footers as Node loads modules. `module.register` is not used: its thread slows every import.
import fs from 'node:fs'
import Module from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { type Foreign, intercept } from '../../transports/intercept.js'
import { footerFor, withFooter } from './footer.js'

const footerAt = (url: string): string | undefined =>
  url.startsWith('file:') && footerFor(url) ? footerFor(fileURLToPath(url)) : undefined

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

/** Up to Node 22.17 and early in 24, an ES module is read by `fs.promises.readFile(url)`. */
function hookImportByRead(): void {
  const readers = fs.promises as unknown as { readFile: Foreign }
  readers.readFile = intercept(readers.readFile, (read, args) => {
    const footer = args.length === 1 && args[0] instanceof URL ? footerAt(args[0].href) : undefined
    const reading = read(args) as Promise<Buffer>
    return footer ? reading.then((source) => Buffer.from(withFooter(decoded(source), footer))) : reading
  })
}

/** An open file with this text and no name. */
function openText(text: string): number {
  const path = join(tmpdir(), `runrecord-${crypto.randomUUID()}`)
  fs.writeFileSync(path, text, { flag: 'wx', mode: 0o600 })
  const file = fs.openSync(path, 'r')
  fs.unlinkSync(path)
  return file
}

/** After those, it is read by Node's private copy of `readFileSync`, which still calls `fs.openSync(url, 'r')`. */
function hookImportByOpen(): void {
  const openers = fs as unknown as { openSync: Foreign }
  openers.openSync = intercept(openers.openSync, (open, args) => {
    const [url, flag] = args
    const footer = url instanceof URL && flag === 'r' ? footerAt(url.href) : undefined
    if (!footer) return open(args)
    try {
      return openText(withFooter(fs.readFileSync(fileURLToPath(url as URL), 'utf8'), footer))
    } catch {
      return open(args)
    }
  })
}

/**
 * In earlier releases any `registerHooks` hook takes `require.cache` and `require.extensions` away from the
 * CommonJS modules that are imported, and crashes beside `module.register`.
 */
function hasSoundHooks(): boolean {
  const [major = 0, minor = 0] = process.versions.node.split('.').map(Number)
  const firstSoundMinor = major > 25 ? 0 : { 22: 23, 24: 12, 25: 2 }[major]
  return firstSoundMinor !== undefined && minor >= firstSoundMinor
}

/** Where Node has no hooks that we can use, adds the footers as this thread reads the files of ES modules. */
export function hookImportsByFile(): void {
  if (hasSoundHooks()) return
  hookImportByRead()
  hookImportByOpen()
}

/** Makes Node add the footers from now on. False in Vitest's vm pools, which load modules themselves. */
export function hookLoaders(): boolean {
  if (Module !== process.getBuiltinModule('node:module')) return false
  hookRequire()
  if (hasSoundHooks()) hookImport()
  hookImportsByFile()
  return true
}
