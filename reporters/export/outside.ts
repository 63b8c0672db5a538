import { UserError } from '../../src/errors/user-error.js'
import { isInside, realPath } from '../../src/paths/paths.js'
import type { RunReader } from '../../src/store/open-run.js'
import { placeOf } from '../../src/text/read-file.js'

const leadsInto = (folder: string, path: string): boolean => isInside(realPath(folder), realPath(path))

/** Refuses an `--out` that leads into the run, also by way of a link. */
export function checkOutside(run: RunReader, out: string): void {
  if (leadsInto(run.dir, out))
    throw new UserError(`--out ${placeOf(out)} is inside the run, and a stored run never changes. Choose another.`)
}

/** Refuses a copy of a run among the runs, where it would pass for another run and become its own baseline. */
export function checkNotAmongRuns(runsDir: string, out: string): void {
  if (leadsInto(runsDir, out))
    throw new UserError(
      `--out ${placeOf(out)} is in the folder of runs, where the copy would count as another run. Choose a folder outside it.`,
    )
}
