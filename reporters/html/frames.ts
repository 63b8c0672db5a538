// A case travels to the page as the stored bytes of its records and artifacts, each after a line that says what it is.

import { existsSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { isUserError } from '../../src/errors/user-error.js'
import { isReallyInside } from '../../src/paths/paths.js'
import { type PackedRecord, packRecord } from '../../src/record/pack.js'
import { LARGE } from '../../src/record/shared-values.js'
import { parseStored, readStored } from '../../src/store/files.js'
import { IN_ATTEMPT } from '../../src/store/layout.js'
import type { RunReader } from '../../src/store/open-run.js'
import { parseRecord, readRecord } from '../../src/store/record-file.js'
import { type FrameHead, LIMITS } from './types.js'

const ARTIFACT_BYTES_AN_ATTEMPT = 4 * LIMITS.artifactBytes
const MOST_RECORD_BYTES = LIMITS.fileBytes / 3

function recordBytes(run: RunReader, folder: string): Buffer | undefined {
  const stored = readStored(join(folder, IN_ATTEMPT.record))
  const journalled = stored ? undefined : readRecord(folder, { running: run.status === 'running' })
  return journalled
    ? shortened(Buffer.from(JSON.stringify(packRecord(journalled))), folder)
    : stored && shortened(stored, join(folder, IN_ATTEMPT.record))
}

/** A record without the long texts and images that do not fit. The last are kept, since they show how the case ended. */
function shortened(bytes: Buffer, path: string): Buffer {
  if (bytes.length <= MOST_RECORD_BYTES) return bytes
  const { shared, ...rest } = parseStored<PackedRecord>(bytes, path)
  let room = MOST_RECORD_BYTES
  const fitting = (value: unknown): unknown => {
    if (typeof value !== 'string' || value.length < LARGE) return value
    room -= value.length
    return room >= 0 ? value : `[${value.length} characters are only in ${IN_ATTEMPT.record}]`
  }
  return Buffer.from(JSON.stringify({ ...rest, shared: shared?.toReversed().map(fitting).reverse() }))
}

function* artifactsOf(folder: string, record: Buffer): Generator<[path: string, bytes: Buffer]> {
  if (!existsSync(join(folder, IN_ATTEMPT.artifacts))) return
  let room = ARTIFACT_BYTES_AN_ATTEMPT
  for (const { stored, bytes } of parseRecord(record, join(folder, IN_ATTEMPT.record)).artifacts ?? []) {
    if (stored === null || (bytes ?? 0) > Math.min(room, LIMITS.artifactBytes)) continue
    const path = join(folder, stored)
    const found = [path, `${path}.gz`].find((one) => isReallyInside(folder, one))
    const stats = found === undefined ? undefined : statSync(found)
    if (!stats?.isFile() || stats.size > LIMITS.artifactBytes) continue
    const content = found === path ? readFileSync(path) : readStored(path)
    if (!content) continue
    room -= content.length
    yield [stored, content]
  }
}

/** The frames of the attempts in `folders`, in pieces. A pruned attempt gives none, and a damaged one says so. */
export function framesOf(
  run: RunReader,
  folders: readonly string[],
  { side, id }: Pick<FrameHead, 'side' | 'id'>,
): Buffer[] {
  const frames: Buffer[] = []
  const add = (head: Pick<FrameHead, 'holds' | 'path'>, body: Buffer): void => {
    frames.push(Buffer.from(`${JSON.stringify({ side, id, bytes: body.length, ...head })}\n`), body)
  }
  for (const folder of folders) {
    try {
      const record = recordBytes(run, folder)
      if (!record) continue
      const artifacts = [...artifactsOf(folder, record)]
      add({ holds: 'record' }, record)
      for (const [path, content] of artifacts) add({ holds: 'artifact', path }, content)
    } catch (error) {
      if (!isUserError(error)) throw error
      add({ holds: 'problem' }, Buffer.from(error.message.replaceAll(run.dir, run.id)))
    }
  }
  return frames
}
