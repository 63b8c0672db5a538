import { realpathSync } from 'node:fs'
import { sep } from 'node:path'

/** Whether `path` exists and, with every link followed, lies inside `folder`. */
export function isInside(folder: string, path: string): boolean {
  try {
    return `${realpathSync.native(path)}${sep}`.startsWith(`${realpathSync.native(folder)}${sep}`)
  } catch {
    return false
  }
}
