// The replay cache keeps, for each attempt of each case, its last few distinct recordings: the record, which
// holds the requests, and the replies. Nothing is keyed by request, so what replay ignores can change later.

import { join } from 'node:path'
import { sha256 } from '../json/hash.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { CALL_LISTS } from '../record/draft.js'
import { packCall } from '../record/pack.js'
import type { RunRecord } from '../record/schema.js'
import { SharedValues } from '../record/shared-values.js'
import { checkVersion, damaged, readIfThere, writeAtomic } from './files.js'
import { parseRecord } from './record-file.js'
import { frame, parseReplies, readFrames, type StoredReply } from './replies.js'

/** Enough to go back and forth between the prompts of a working day's last edits. */
export const KEPT_RECORDINGS = 8

/** Which attempt a recording belongs to. No two attempts share answers. */
export type AttemptKey = Pick<RunRecord, 'case_id' | 'trial' | 'attempt'>

/** An attempt's requests and the replies to them. */
export interface Recording {
  record: RunRecord
  replies: StoredReply[]
}

/** A recording that is not parsed yet. */
export interface StoredRecording {
  startedAt: string
  open(): Recording | undefined
}

interface Entry {
  format_version: number
  /** A hash of the recording's requests. A newer recording of the same requests replaces the older. */
  requests: string
  /** When its attempt began. */
  started_at: string | null
  /** How many of the entry's bytes are the record; the rest are the replies. */
  record_bytes: number
}

function entryPath(cache: string, { case_id, trial, attempt }: AttemptKey): string {
  return join(cache, `${sha256(JSON.stringify([case_id, trial, attempt])).slice(0, 32)}.raw`)
}

/** An attempt's recordings, newest first. */
export function* cachedRecordings(cache: string, key: AttemptKey): Generator<StoredRecording> {
  const path = entryPath(cache, key)
  const bytes = readIfThere(path)
  if (!bytes) return
  const { frames, whole } = readFrames<Entry>(bytes)
  for (const { format_version, started_at, record_bytes, body } of frames) {
    checkVersion(format_version, path)
    const record = body.subarray(0, record_bytes)
    yield {
      startedAt: started_at ?? '',
      open: () => ({ record: parseRecord(record, path), replies: parseReplies(body.subarray(record_bytes), path) }),
    }
  }
  if (!whole || frames.length === 0) throw damaged(path, 'a replay cache entry is cut short or altered')
}

/** Adds a finished attempt's `record.json` and replies. Runs at once never see a half-written entry. */
export function addToCache(cache: string, record: RunRecord, stored: { record: Buffer; replies: Buffer }): void {
  const path = entryPath(cache, record)
  const calls = CALL_LISTS.flatMap((list) => record[list])
  // The messages of a call are those of the one before and a few more, so each is hashed once.
  const shared = new SharedValues()
  const outline = calls.map((call) => [
    call.requested_model,
    call.settings,
    call.error === null,
    packCall(call, shared).shared,
  ])
  const requests = sha256(JSON.stringify([outline, shared.values]))
  const head: Entry = {
    format_version: FORMAT_VERSION,
    requests,
    started_at: record.started_at,
    record_bytes: stored.record.length,
  }
  const older = readFrames<Entry>(readIfThere(path) ?? Buffer.alloc(0)).frames
  const kept = older.filter((entry) => entry.requests !== requests).slice(0, KEPT_RECORDINGS - 1)
  const entries = [
    frame(head, Buffer.concat([stored.record, stored.replies])),
    ...kept.map(({ body, ...rest }) => frame(rest, body)),
  ]
  writeAtomic(path, Buffer.concat(entries))
}
