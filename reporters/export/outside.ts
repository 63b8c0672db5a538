import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { placeOf } from '../../src/record/text-file.js'
import { UserError } from '../../src/record/user-error.js'
import type { Run } from '../../src/store/open-run.js'

function realPath(path: string): string {
  return existsSync(path) || path === dirname(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path))
}

/** Refuses an `--out` that leads into the run, also by way of a link. */
export function checkOutside(run: Run, out: string): void {
  if ((realPath(resolve(out)) + sep).startsWith(realpathSync(run.dir) + sep))
    throw new UserError(`--out ${placeOf(out)} is inside the run, and a stored run never changes. Choose another.`)
}
