import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { storedPath } from '../../src/judge/files.js'
import { recordPath } from '../../src/record/location.js'
import type { RecordedFile, RunRecord } from '../../src/record/schema.js'
import { outputSchema, type StoredOutput } from '../../src/store/frozen.js'
import { scrubBytes, scrubPath } from './files.js'
import type { Scrubber } from './scrubber.js'
import { scrubValue } from './values.js'

const filesOf = (record: RunRecord): RecordedFile[] => [...record.artifacts, ...record.modified_files]

function scrubFile(record: RunRecord, file: RecordedFile, scrubber: Scrubber): Buffer | undefined {
  const path = storedPath(record, file)
  if (path === undefined || !existsSync(path)) return undefined
  const isLinked = realpathSync(path) !== join(realpathSync(dirname(recordPath(record) ?? '')), file.stored ?? '')
  const clean = isLinked ? undefined : scrubBytes(readFileSync(path), scrubber)
  if (!clean) scrubber.leaveOut(isLinked ? 'links and special files' : 'binary files', scrubPath(file.path, scrubber))
  return clean
}

/** The outputs of a frozen set, scrubbed, and their files' scrubbed content. `outputs` is read more than once. */
export function scrubOutputs(
  outputs: () => Iterable<StoredOutput>,
  scrubber: Scrubber,
): { outputs: Iterable<StoredOutput>; bytesOf(record: RunRecord, file: RecordedFile): Buffer | undefined } {
  const contents = new Map<RecordedFile, Buffer | undefined>()
  function* scrubbed(): Generator<StoredOutput> {
    for (const output of outputs()) {
      const clean = scrubValue(output, outputSchema, scrubber)
      // An output is written before the next is asked for.
      contents.clear()
      const copies = filesOf(clean.record)
      for (const [at, file] of filesOf(output.record).entries())
        contents.set(copies[at] as RecordedFile, scrubFile(output.record, file, scrubber))
      yield clean
    }
  }
  scrubber.settle(() => {
    for (const _ of scrubbed());
  })
  scrubber.resetSummary()
  return { outputs: scrubbed(), bytesOf: (_, file) => contents.get(file) }
}
