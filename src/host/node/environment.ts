// Listing `process.env` takes as long as a write to disk, and nothing tells of a change to it. But code that changes
// it nearly always reads `process.env` first.
import { now } from './clock.js'

/** How long a change can go unnoticed if it is made through a reference that someone kept. */
const TRUSTED_MS = 50

let env = process.env
let isWatched = false
let trustedUntil = 0

/** From now on, `changedEnvironment` answers only after someone may have changed a variable. */
export function watchEnvironment(): void {
  const touch = (given = env): NodeJS.ProcessEnv => {
    trustedUntil = 0
    env = given
    return env
  }
  const { loadEnvFile } = process
  process.loadEnvFile = (path) => touch() && loadEnvFile(path)
  env = process.env
  // A vm pool's earlier file has its own copy of this module, whose accessor this replaces.
  isWatched = Reflect.defineProperty(process, 'env', { get: touch, set: touch, enumerable: true, configurable: true })
}

/** The environment, unless it is known to be as it was when this last gave it. */
export function changedEnvironment(): NodeJS.ProcessEnv | undefined {
  if (!isWatched) return process.env
  if (now() < trustedUntil) return undefined
  trustedUntil = now() + TRUSTED_MS
  return env
}
