// Small indexes of finished runs. Each can be worked out again, so one that cannot be read or written is done without.

import { join } from 'node:path'
import { catchUserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { isObject, tryParse } from '../json/raw.js'
import { readIfThere } from './files.js'
import { writeJson } from './write.js'

/** The entry that `folder` has for `key`. `keep` stores a value there, and gives it back. */
export function cacheEntry<Value>(folder: string, key: unknown[]): { value?: Value; keep(value: Value): Value } {
  const path = join(folder, `${sha256(JSON.stringify(key)).slice(0, 32)}.json`)
  const kept = tryParse(catchUserError(() => readIfThere(path)?.toString()) ?? '{}')
  const isWhole = isObject(kept) && isObject(kept.value) && kept.sha256 === sha256(JSON.stringify(kept.value))
  return {
    value: isWhole ? (kept.value as Value) : undefined,
    keep(value) {
      catchUserError(() => writeJson(path, { sha256: sha256(JSON.stringify(value)), value }, 0))
      return value
    },
  }
}
