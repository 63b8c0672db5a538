import { join } from 'node:path'
import { orUndefined } from '../errors/or-undefined.js'
import { blankRecord, FORMAT_VERSION } from '../record/blank.js'
import { locate } from '../record/location.js'
import { type PackedRecord, packRecord, unpackRecord } from '../record/pack.js'
import type { RunRecord } from '../record/schema.js'
import { SharedValues } from '../record/shared-values.js'
import { damaged, parseStored, readStored } from './files.js'
import { IN_ATTEMPT } from './layout.js'
import { journalledRecord } from './recovery.js'
import { validationError } from './shape.js'
import { writeJson, writeParts, writeText } from './write.js'

const WRITTEN_WHOLE = 2 ** 22

/** A large record's JSON, a shared value at a time, since the whole would be in memory several times over. */
function* inParts({ shared, ...rest }: PackedRecord): Generator<string> {
  yield `${JSON.stringify(rest, null, '\t').slice(0, -2)},\n\t"shared": [`
  for (const [at, value] of shared.entries()) yield `${at === 0 ? '' : ','}\n\t\t${JSON.stringify(value)}`
  yield '\n\t]\n}\n'
}

/** Writes `record.json`, and `error.txt` if there was an error. */
export function writeRecord(folder: string, record: RunRecord, { shared = new SharedValues() } = {}): void {
  const [path, packed] = [join(folder, IN_ATTEMPT.record), packRecord(record, shared)]
  if (shared.size < WRITTEN_WHOLE) writeJson(path, packed, '\t')
  else writeParts(path, inParts(packed))
  if (!record.error) return
  const { name, message, stack } = record.error
  const text = stack?.includes(message) ? stack : `${name}: ${message}${stack ? `\n${stack}` : ''}`
  writeText(join(folder, IN_ATTEMPT.error), `${text}\n`)
}

/**
 * The record in the bytes of a `record.json`. A replay reads it `quickly`, without the schema, which would take a
 * fifth of its time: a call answers only if its request is the same, and its reply has a checksum.
 */
export function parseRecord(bytes: Buffer | string, path: string, { quickly = false } = {}): RunRecord {
  const packed = parseStored<PackedRecord>(bytes, path)
  const record = orUndefined(() => unpackRecord(packed))
  if (!record) throw damaged(path, 'it is not a record')
  if (quickly && record.format_version === FORMAT_VERSION) return locate(blankRecord(record), path)
  const why = validationError('record', record)
  if (why) throw damaged(path, why)
  // Version 1 had only the words for it.
  for (const call of record.format_version === 1 ? record.llm_calls : [])
    if (call.error?.startsWith('Cancelled by the caller')) call.error_kind = 'cancelled'
  return locate(record, path)
}

const KILLED = 'Killed'

function asKilled(record: RunRecord): RunRecord {
  const message = 'The process ended before the case did.'
  const llm_calls = record.llm_calls.map((call) =>
    call.duration_ms === null ? { ...call, error: message, error_kind: 'stopped' as const } : call,
  )
  return { ...record, llm_calls, status: 'killed', error: { name: KILLED, message } }
}

/**
 * The record in an attempt's folder; undefined if there is none. An attempt that never finished is read from its
 * journal, as `killed` unless the run is still `running`.
 */
export function readRecord(
  folder: string,
  options: { running?: boolean; quickly?: boolean; onDamage?: (error: Error) => void } = {},
): RunRecord | undefined {
  const path = join(folder, IN_ATTEMPT.record)
  const stored = (): RunRecord | undefined => {
    const bytes = readStored(path)
    return bytes && parseRecord(bytes, path, options)
  }
  const finished = stored()
  // A worker can outlive the main process that wrote its attempt off, and its journal then has more.
  if (finished && !(finished.status === 'killed' && finished.error?.name === KILLED)) return finished
  const record = journalledRecord(folder, options.onDamage)
  // The attempt may have finished between the two reads.
  if (!record) return finished ?? stored()
  return locate(options.running || record.status !== 'running' ? record : asKilled(record), path)
}
