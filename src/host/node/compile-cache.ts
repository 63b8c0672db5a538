// Each worker compiles Vitest, the SDKs and this package anew, unless Node may keep the result. Node 20 keeps none.
import Module from 'node:module'
import { basename, join } from 'node:path'

const FOLDER = 'runrecord-compiled'

/** The environment that makes a worker keep its compiled code under `cacheDir`, unless the user has chosen a place. */
export const compileCacheEnv = (cacheDir: string): Record<string, string> => ({
  NODE_COMPILE_CACHE: process.env.NODE_COMPILE_CACHE ?? join(cacheDir, FOLDER),
})

/** Takes that setting away from the agent and its programs. Node has read it by now. */
export function hideCompileCache(): void {
  if (basename(process.env.NODE_COMPILE_CACHE ?? '') === FOLDER) delete process.env.NODE_COMPILE_CACHE
}

/** Node writes the cache when it exits, but Vitest 4 kills its workers. */
export const saveCompileCache = (): void => Module.flushCompileCache?.()
