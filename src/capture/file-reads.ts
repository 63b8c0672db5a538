// Finds the files that an eval file reads, so that watch mode reruns it when one of them changes.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { dirname, extname, resolve, sep } from 'node:path'
import { Readable } from 'node:stream'
import { fileURLToPath } from 'node:url'
import { noteUse, worker } from './scope.js'

const OURS = dirname(fileURLToPath(import.meta.url)) + sep
const NOT_THE_USERS = /[\\/](?:node_modules|\.git)[\\/]|^\/(?:proc|sys|dev|etc)\/|\.snap$|\.map$/

function pathOf(target: unknown): string | undefined {
  const given = target instanceof URL && target.protocol === 'file:' ? fileURLToPath(target) : target
  return typeof given === 'string' ? resolve(given) : undefined
}

/** The absolute path that a read was given, if it may be a prompt or other data of the user's. */
function usersFile(target: unknown): string | undefined {
  // Node's own loader comes through here for each module of each package.
  if ((target instanceof URL || typeof target === 'string') && String(target).includes('/node_modules/'))
    return undefined
  const path = pathOf(target)
  if (path === undefined || !worker.session) return undefined
  const { root, runsDir } = worker.session
  // Vitest hands modules to its workers through temporary files with no extension.
  if (!path.startsWith(root + sep) && extname(path) === '') return undefined
  return NOT_THE_USERS.test(path) || path.startsWith(OURS) || path.startsWith(runsDir + sep) ? undefined : path
}

/** The text that stands in for a file, by whatever link it is reached. */
function standIn(target: unknown): string | undefined {
  const overrides = worker.session?.promptOverrides.files ?? {}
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

function hook(owner: object, name: string, answer: (text: string, args: unknown[]) => unknown): void {
  const readers = owner as Record<string, Reader>
  readers[name] = new Proxy(readers[name] as Reader, {
    apply(target, self, args) {
      const text = noteRead(args[0])
      return text !== undefined ? answer(text, args) : Reflect.apply(target, self, args)
    },
  })
}

/** Wraps Node's file readers. Call it once in a worker. */
export function hookFileReads(): void {
  hook(fs, 'readFileSync', (text, args) => encoded(text, args[1]))
  hook(fs, 'readFile', (text, args) => process.nextTick(args.at(-1) as Reader, null, encoded(text, args[1])))
  hook(fs.promises, 'readFile', async (text, args) => encoded(text, args[1]))
  hook(fs, 'createReadStream', (text, args) => streamOf(text, args[1]))
  // A file that a case writes and reads again is its scratch space. Watching it would rerun the case for ever.
  for (const owner of [fs, fs.promises] as unknown as Record<string, Reader>[]) {
    for (const name of WRITERS.filter((writer) => writer in owner)) {
      owner[name] = new Proxy(owner[name] as Reader, {
        apply(target, self, args) {
          const path = usersFile(args[/^(?:rename|copy|cp)/.test(name) ? 1 : 0])
          if (path !== undefined) noteUse(path, 'written')
          return Reflect.apply(target, self, args)
        },
      })
    }
  }
  syncBuiltinESMExports()
}
