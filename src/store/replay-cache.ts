// The replay cache keeps, for each attempt of each case, its last few distinct recordings: the record, which
// holds the requests, and the replies. Nothing is keyed by request, so what replay ignores can change later.

import { statSync } from 'node:fs'
import { join } from 'node:path'
import { senderOf } from '../coding-agents/stable.js'
import { sha256 } from '../json/hash.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { CALL_LISTS, type CallList } from '../record/call-lists.js'
import { type PackedCall, type PackedRecord, unpackRecord } from '../record/pack.js'
import type { LlmCall, RunRecord } from '../record/schema.js'
import { asText } from '../text/format.js'
import { checkVersion, damaged, parseStored, readIfThere } from './files.js'
import { IN_ATTEMPT } from './layout.js'
import { parseRecord } from './record-file.js'
import { frameParts, parseReplies, readFrames, type StoredReply } from './replies.js'
import { asStored, writeParts } from './write.js'

/** Enough to go back and forth between the prompts of a working day's last edits. */
export const KEPT_RECORDINGS = 8

/** Recordings that are larger than this together make way for a new one. */
const MOST_OLDER_BYTES = 2 ** 26

/** Which attempt a recording belongs to. No two attempts share answers. */
export type AttemptKey = Pick<RunRecord, 'case_id' | 'trial' | 'attempt'>

/** An attempt's requests and the replies to them. */
export interface Recording {
  record: RunRecord
  replies: StoredReply[]
}

/** The calls of one list that may be replayed, each with the reply to its last try. */
export function answeredCalls({ record, replies }: Recording, list: CallList): { call: LlmCall; reply: StoredReply }[] {
  const last = new Map(replies.filter((reply) => reply.list === list).map((reply) => [reply.call, reply]))
  return record[list].flatMap((call, index) => {
    const reply = last.get(index)
    return reply && call.error === null && !call.undecoded ? { call, reply } : []
  })
}

/** A recording that is not parsed yet. */
export interface StoredRecording {
  startedAt: string
  /** The `promptKey` of its calls, if they are known without parsing it. */
  prompts?: string[] | undefined
  open(): Recording | undefined
}

interface CacheEntry {
  format_version: number
  /** A hash of the recording's requests. A newer recording of the same requests replaces the older. */
  requests: string
  /** Each `promptKey` among its calls. Older entries lack this. */
  prompts?: string[]
  /** When its attempt began. */
  started_at: string | null
  /** How many of the entry's bytes are the record; the rest are the replies. */
  record_bytes: number
}

/** Calls with other keys have other requests. A coding agent's system prompt differs in every run, so its name stands in. */
export const promptKey = (call: LlmCall): string =>
  senderOf(call)?.name ?? sha256(asStored(asText(call.system))).slice(0, 16)

/** Each `promptKey` among some calls. Calls that share a system prompt hold the same value, which is hashed once. */
export const promptKeys = (calls: readonly LlmCall[]): string[] =>
  [...new Map(calls.map((call) => [call.system, call])).values()].map(promptKey)

function entryPath(cache: string, { case_id, trial, attempt }: AttemptKey): string {
  return join(cache, `${sha256(JSON.stringify([case_id, trial, attempt])).slice(0, 32)}.raw`)
}

/** An attempt's recordings, newest first. */
export function* cachedRecordings(cache: string, key: AttemptKey): Generator<StoredRecording> {
  const path = entryPath(cache, key)
  const bytes = readIfThere(path)
  if (!bytes) return
  const { frames, whole } = readFrames<CacheEntry>(bytes)
  for (const { format_version, started_at, prompts, record_bytes, body } of frames) {
    checkVersion(format_version, path)
    const record = body.subarray(0, record_bytes)
    yield {
      startedAt: started_at ?? '',
      prompts,
      open: () => ({
        record: parseRecord(record, path, { quickly: true }),
        replies: parseReplies(body.subarray(record_bytes), path),
      }),
    }
  }
  if (!whole || frames.length === 0) throw damaged(path, 'a replay cache entry is cut short or altered')
}

/** A record that a worker has just stored, with what the cache needs of it. */
export interface FreshRecord {
  record: RunRecord
  folder: string
  /** Text, since the memory of a Buffer for each case would be given back late. */
  json: string
  /** Its calls' requests, as they are stored. */
  requests: unknown[]
}

/** Reads such a record, without checking its shape; undefined if the attempt has none yet. */
export function readFreshRecord(folder: string): FreshRecord | undefined {
  const path = join(folder, IN_ATTEMPT.record)
  const json = readIfThere(path, 'utf8')
  if (json === undefined) return undefined
  const packed = parseStored<PackedRecord>(json, path)
  const calls = CALL_LISTS.flatMap((list) => packed[list] as PackedCall[])
  const outline = calls.map((call) => [call.requested_model, call.settings, call.error === null, call.shared])
  const requests = [outline, ...packed.shared]
  return { record: unpackRecord(packed), folder, json, requests }
}

/** Adds a record and its replies, if a provider answered any of its calls. Runs at once never see a half-written entry. */
export function addToCache(cache: string, { record, folder, json, requests: parts }: FreshRecord): void {
  const answered = CALL_LISTS.some((list) => record[list].some((call) => !call.replayed && call.error === null))
  const replies = answered && readIfThere(join(folder, IN_ATTEMPT.replies))
  if (!replies) return
  const [path, bytes] = [entryPath(cache, record), Buffer.from(json)]
  const requests = sha256(parts.map((part) => sha256(JSON.stringify(part))).join())
  const head: CacheEntry = {
    format_version: FORMAT_VERSION,
    requests,
    prompts: promptKeys(CALL_LISTS.flatMap((list) => record[list])),
    started_at: record.started_at,
    record_bytes: bytes.length,
  }
  const size = statSync(path, { throwIfNoEntry: false })?.size ?? Infinity
  const older = size > MOST_OLDER_BYTES ? [] : readFrames<CacheEntry>(readIfThere(path) ?? Buffer.alloc(0)).frames
  const kept = older.filter((entry) => entry.requests !== requests).slice(0, KEPT_RECORDINGS - 1)
  const entries = [...frameParts(head, bytes, replies), ...kept.flatMap(({ body, ...rest }) => frameParts(rest, body))]
  // One system call for a usual entry, and no second copy of a large one.
  writeParts(path, bytes.length < MOST_OLDER_BYTES ? [Buffer.concat(entries)] : entries)
}
