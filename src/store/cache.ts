// Small indexes of finished runs. Each can be worked out again, so one that cannot be read or written is done without.
import { join } from 'node:path'
import { isUserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { isObject, tryParse } from '../json/raw.js'
import { readIfThere } from './files.js'
import { writeJson } from './write.js'

function orNothing<Value>(act: () => Value): Value | undefined {
  try {
    return act()
  } catch (error) {
    if (isUserError(error) || (error instanceof Error && 'syscall' in error)) return undefined
    throw error
  }
}

/** The value that `folder` keeps under `key`, or else what `make` gives, which is then kept. */
export function cached<Value>(folder: string, key: unknown[], make: () => Value): Value {
  const path = join(folder, `${sha256(JSON.stringify(key)).slice(0, 32)}.json`)
  const kept = tryParse(orNothing(() => readIfThere(path)?.toString()) ?? '')
  if (isObject(kept) && isObject(kept.value) && kept.sha256 === sha256(JSON.stringify(kept.value)))
    return kept.value as Value
  const value = make()
  orNothing(() => writeJson(path, { sha256: sha256(JSON.stringify(value)), value }, 0))
  return value
}
