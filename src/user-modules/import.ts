import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { orUndefined } from '../errors/or-undefined.js'
import { isUserError, UserError } from '../errors/user-error.js'
import { messageOf } from '../record/storable.js'
import { codeOf } from '../store/files.js'
import { placeOf } from '../text/read-file.js'

type Exports = Record<string, unknown>

/** Node's refusals of imports that Vite resolves: TypeScript, no extension, a folder, bare JSON. */
const NEEDS_VITE = /^ERR_(?:UNKNOWN_FILE_EXTENSION|MODULE_NOT_FOUND|UNSUPPORTED_\w+|IMPORT_ATTRIBUTE_MISSING)$/

/** The `package.json` of the Vitest that one of the files `near`, the project or this package has. */
export function findVitest(...near: string[]): string | undefined {
  return [...near, join(process.cwd(), 'package.json'), import.meta.url]
    .map((from) => orUndefined(() => createRequire(from).resolve('vitest/package.json')))
    .find(Boolean)
}

// Vite's own `runnerImport` closes its runner at once, which breaks a module that imports another when called.
async function startRunner(path: string): Promise<{ import(path: string): Promise<Exports> }> {
  const vitest = findVitest(path)
  if (!vitest) throw new UserError(`Loading ${placeOf(path)} needs Vitest. Install it: npm install --save-dev vitest`)
  const vite: typeof import('vite') = await import(pathToFileURL(createRequire(vitest).resolve('vite')).href)
  const { NODE_ENV } = process.env
  const user = {
    consumer: 'server' as const,
    dev: { moduleRunnerTransform: true },
    resolve: { external: true as const, mainFields: [], conditions: ['node'] },
  }
  const config = await vite.resolveConfig(
    { configFile: false, envDir: false, logLevel: 'silent', resolve: { tsconfigPaths: true }, environments: { user } },
    'serve',
  )
  // Vite sets it, and the user's code would take that for the user's choice.
  if (NODE_ENV === undefined) delete process.env.NODE_ENV
  const environment = vite.createRunnableDevEnvironment('user', config, { hot: false, runnerOptions: { hmr: false } })
  await environment.init()
  return environment.runner
}

// One for each project, so that modules which import the same file share it.
const runners = new Map<string, ReturnType<typeof startRunner>>()

async function load(path: string): Promise<Exports> {
  if (/\.[cm]?js$/.test(path)) {
    try {
      return await import(pathToFileURL(path).href)
    } catch (error) {
      if (!NEEDS_VITE.test(codeOf(error) ?? '')) throw error
    }
  }
  const runner = runners.get(process.cwd()) ?? startRunner(path)
  runners.set(process.cwd(), runner)
  return (await runner).import(path)
}

/** The exports of a user's JavaScript or TypeScript module. Any failure to load it is a `UserError`. */
export async function importUserModule(path: string): Promise<Exports> {
  const file = resolve(path)
  if (!existsSync(file)) throw new UserError(`${placeOf(file)} does not exist. Check the path.`)
  try {
    return await load(file)
  } catch (error) {
    throw isUserError(error) ? error : new UserError(`Cannot load ${placeOf(file)}: ${messageOf(error)}`)
  }
}
