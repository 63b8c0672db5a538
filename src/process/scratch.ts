import { mkdtempSync, realpathSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { guard } from './guard.js'

/** A guard runs this from its source, so it uses nothing but globals. */
function remove(folder: string): void {
  const fs = process.getBuiltinModule('node:fs')
  const unlock = (dir: string): void => {
    fs.chmodSync(dir, 0o700)
    for (const entry of fs.readdirSync(dir, { withFileTypes: true }))
      if (entry.isDirectory()) unlock(`${dir}/${entry.name}`)
  }
  const options = { recursive: true, force: true, maxRetries: 5 }
  try {
    fs.rmSync(folder, options)
  } catch {
    // Some tools, such as Go's, leave read-only folders.
    unlock(folder)
    fs.rmSync(folder, options)
  }
}

/** A temporary folder that is removed when the attempt ends, or its worker dies. */
export function scratchFolder(attempt: Attempt): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'runrecord-')))
  const watcher = guard(remove, folder)
  attempt.cleanups.push(async () => {
    watcher.dismiss()
    remove(folder)
  })
  return folder
}
