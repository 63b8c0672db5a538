// Tells one of our own records from a trace, for the commands that take either.

import { statSync } from 'node:fs'
import { basename, dirname, resolve } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { isObject, tryParse } from '../json/raw.js'
import { startOfFile } from '../paths/look.js'
import type { RunRecord } from '../record/schema.js'
import { readIfThere } from '../store/files.js'
import { finalAttempts } from '../store/items.js'
import { IN_ATTEMPT } from '../store/layout.js'
import { RunReader } from '../store/open-run.js'
import { parseRecord, readRecord } from '../store/record-file.js'
import { placeOf } from '../text/read-file.js'
import { closeCutOff } from '../wire/body/json.js'
import type { Flag } from './command.js'

/** The `--trace-id` flag. */
export const traceIdFlag = {
  value: 'id',
  help: 'Only the trace with this id, or a unique prefix of it',
} as const satisfies Flag

/** A trace can be too large to parse whole for this. An Agency statelog has a `format_version` too. */
function startsAsRecord(file: string): boolean {
  const start = startOfFile(file, 2 ** 16) ?? ''
  const cut = closeCutOff(start)
  const value = tryParse(cut ? cut.kept + cut.closing : start)
  return isObject(value) && 'format_version' in value && 'case_id' in value
}

/** The record in a `record.json`, a copy of one, or a case's folder; undefined for any other file. */
export function storedRecordAt(given: string): RunRecord | undefined {
  const path = resolve(given)
  const stats = statSync(path, { throwIfNoEntry: false })
  if (stats?.isDirectory()) {
    const record = readRecord(path)
    if (record) return record
    throw new UserError(
      `${placeOf(path)} is a folder with no ${IN_ATTEMPT.record}. Name a trace file, or a case's folder.`,
    )
  }
  if (!stats?.isFile()) return undefined
  if ([`${IN_ATTEMPT.record}.gz`, IN_ATTEMPT.journal].includes(basename(path))) return readRecord(dirname(path))
  return startsAsRecord(path) ? parseRecord(readIfThere(path) ?? '', path) : undefined
}

/** The record that decided each trial of a run that has ended. */
export function* recordsOfRun(dir: string): Generator<RunRecord> {
  // A record that cannot be read may be the one that breaks a rule.
  const run = new RunReader(dir, {
    onDamage(error) {
      throw error
    },
  })
  if (run.status === 'running') throw new UserError(`Run ${run.id} is still running. Try again when it has ended.`)
  if (run.status === 'incomplete') console.warn(`runrecord: run ${run.id} is incomplete, so cases may be missing.`)
  for (const attempts of run.cases()) yield* finalAttempts(attempts)
}
