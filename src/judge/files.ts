import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { didYouMean, UserError } from '../errors/user-error.js'
import { isInside } from '../paths/paths.js'
import { recordPath } from '../record/location.js'
import type { RecordedFile, RunRecord } from '../record/schema.js'
import { codeOf } from '../store/files.js'

/** Where the copy of a file is kept; undefined if there is none. */
export function storedPath(record: RunRecord, file: RecordedFile): string | undefined {
  const home = recordPath(record)
  if (home === undefined || file.stored === null) return undefined
  const path = join(dirname(home), file.stored)
  // A record may come from elsewhere, and must not make us read outside its folder.
  return isInside(dirname(home), path) ? path : undefined
}

/** The bytes of one of a record's artifacts or edited files. */
export function readRecordedFile(record: RunRecord, path: string): Buffer {
  const files = [...record.artifacts, ...record.modified_files]
  const file = files.find((one) => one.path === path.replace(/^\.\//, ''))
  if (!file) {
    const hint = didYouMean(
      path,
      files.map((one) => one.path),
    )
    throw new UserError(`The record has no artifact or edited file "${path}".${hint}`)
  }
  const stored = storedPath(record, file)
  if (!stored) throw new UserError(`${path} ${file.change === 'deleted' ? 'was deleted' : 'has no stored copy'}.`)
  try {
    return readFileSync(stored)
  } catch (error) {
    throw new UserError(`The stored copy of ${path} cannot be read (${codeOf(error)}).`)
  }
}
