// Workers may want one name at the same moment. Only one of them can make a folder for it.
import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { sha256 } from '../json/hash.js'
import { codeOf, writeFailure } from './files.js'
import { IN_RUN } from './layout.js'

function claim(folder: string): boolean {
  try {
    mkdirSync(dirname(folder), { recursive: true })
    mkdirSync(folder)
    return true
  } catch (error) {
    if (codeOf(error) === 'EEXIST' && existsSync(folder)) return false
    throw writeFailure(folder, error)
  }
}

/** Whether this is the first claim of a case id in the run. */
export function claimCaseId(runDir: string, id: string): boolean {
  return claim(join(runDir, IN_RUN.claims, sha256(id)))
}

/** Call it once no worker plans cases any more. */
export function removeCaseClaims(runDir: string): void {
  rmSync(join(runDir, IN_RUN.claims), { recursive: true, force: true })
}

/** Makes the folder of the run's next batch. */
export function claimBatchFolder(runDir: string): { folder: string; isFirst: boolean } {
  for (let nth = 1; ; nth++) {
    const folder = join(runDir, IN_RUN.batches, String(nth))
    if (claim(folder)) return { folder, isFirst: nth === 1 }
  }
}
