// Finds the files that an eval file reads, so that watch mode reruns it when one of them changes.

import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { extname, resolve } from 'node:path'
import { Readable } from 'node:stream'
import { fileURLToPath, URL } from 'node:url'
import { evalFile, noteUse } from '../attempt/eval-file.js'
import { orUndefined } from '../errors/or-undefined.js'
import { isInside, OWN_FOLDER } from '../paths/paths.js'

const NOT_THE_USERS = /[\\/](?:node_modules|\.git)[\\/]|^\/(?:proc|sys|dev|etc)\/|\.snap$|\.map$/

function pathOf(target: unknown): string | undefined {
  const given = target instanceof URL && target.protocol === 'file:' ? fileURLToPath(target) : target
  return typeof given === 'string' ? resolve(given) : undefined
}

/** The absolute path that a read was given, if it may be a prompt or other data of the user's. */
function usersFile(target: unknown): string | undefined {
  const plan = evalFile()?.plan
  if (!plan) return undefined
  const { root, runsDir } = plan
  // Each module of each package comes through here, and each file of the run.
  const given = target instanceof URL || typeof target === 'string' ? String(target) : ''
  if (given.startsWith(plan.runDir) || /[\\/]node_modules[\\/]/.test(given)) return undefined
  const path = pathOf(target)
  if (path === undefined || isInside(runsDir, path)) return undefined
  const { committed } = plan.answers.recordings
  if (committed !== null && isInside(committed, path)) return undefined
  // Vitest hands modules to its workers through temporary files with no extension.
  if (extname(path) === '' && !isInside(root, path)) return undefined
  return NOT_THE_USERS.test(path) || isInside(OWN_FOLDER, path) ? undefined : path
}

/** The text that stands in for a file, by whatever link it is reached. */
function standIn(target: unknown): string | undefined {
  const overrides = evalFile()?.plan.promptOverrides.files ?? {}
  const path = Object.keys(overrides).length > 0 ? pathOf(target) : undefined
  if (path === undefined || !fs.existsSync(path)) return undefined
  const real = fs.realpathSync(path)
  if (!Object.hasOwn(overrides, real)) return undefined
  // By this, `compare` and `optimize` know that their text got through.
  noteUse(real, 'prompt')
  return overrides[real]
}

/** Notes a read, and gives the text that stands in for the file, if a prompt search has set one. */
function noteRead(target: unknown): string | undefined {
  const path = usersFile(target)
  if (path !== undefined) noteUse(path, 'read')
  return standIn(target)
}

function encoded(text: string, options: unknown): string | Buffer {
  const encoding = typeof options === 'object' ? (options as { encoding?: unknown } | null)?.encoding : options
  return typeof encoding === 'string' ? Buffer.from(text).toString(encoding as BufferEncoding) : Buffer.from(text)
}

function streamOf(text: string, options: unknown): Readable {
  const given = typeof options === 'string' ? { encoding: options } : (options ?? {})
  const { encoding, start, end = Infinity } = given as { encoding?: BufferEncoding; start?: number; end?: number }
  return Readable.from([Buffer.from(text).subarray(start, end + 1)], { objectMode: false, encoding })
}

const WRITERS = ['writeFile', 'appendFile', 'rename', 'copyFile', 'cp']
  .flatMap((name) => [name, `${name}Sync`])
  .concat('createWriteStream')

type Reader = (...args: unknown[]) => unknown

const ORIGINAL = Symbol.for('vitest-runrecord.original')

/**
 * Wraps one of Node's functions. In Vitest's vm pools each file has its own copy of this module but the same `fs`,
 * so an earlier file's wrapper is replaced, not wrapped again.
 */
function hook(owner: object, name: string, around: (args: unknown[], run: () => unknown) => unknown): void {
  const current = Reflect.get(owner, name)
  if (typeof current !== 'function') return
  const original: Reader = current[ORIGINAL] ?? current
  const wrapper = new Proxy(original, {
    get: (target, key) => (key === ORIGINAL ? target : Reflect.get(target, key)),
    apply: (target, self, args) => around(args, () => Reflect.apply(target, self, args)),
  })
  Reflect.set(owner, name, wrapper)
}

function hookReader(owner: object, name: string, answer: (text: string, args: unknown[]) => unknown): void {
  hook(owner, name, (args, run) => {
    const text = orUndefined(() => noteRead(args[0]))
    return text === undefined ? run() : answer(text, args)
  })
}

/** Wraps Node's file readers. Call it once in a worker. */
export function hookFileReads(): void {
  hookReader(fs, 'readFileSync', (text, args) => encoded(text, args[1]))
  hookReader(fs, 'readFile', (text, args) => process.nextTick(args.at(-1) as Reader, null, encoded(text, args[1])))
  hookReader(fs.promises, 'readFile', async (text, args) => encoded(text, args[1]))
  hookReader(fs, 'createReadStream', (text, args) => streamOf(text, args[1]))
  // A file that a case writes and reads again is its scratch space. Watching it would rerun the case for ever.
  for (const name of WRITERS) {
    const target = /^(?:rename|copy|cp)/.test(name) ? 1 : 0
    for (const owner of [fs, fs.promises]) {
      hook(owner, name, (args, run) => {
        const path = typeof args[target] === 'number' ? undefined : orUndefined(() => usersFile(args[target]))
        if (path !== undefined) noteUse(path, 'written')
        return run()
      })
    }
  }
  syncBuiltinESMExports()
}
