// Recordings for git: one JSON file a case, which holds nothing that differs between two recordings of the same thing.
import { rmdirSync, rmSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { jsonFault } from '../host/node/json-error.js'
import { isObject } from '../json/raw.js'
import { isInside, nearPath } from '../paths/paths.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { CALL_LISTS, type CallList } from '../record/call-lists.js'
import type { RunRecord, ToolCall } from '../record/schema.js'
import { type CommittedCall, isCommittedCall } from './committed-calls.js'
import { checkVersion, readIfThere } from './files.js'
import { caseFolder } from './folders.js'
import { IN_RUN } from './layout.js'
import { isToolRecording, type ToolRecording } from './tool-recordings.js'
import { asStored, writeText } from './write.js'

/** The recordings of one attempt. A list that would be empty is left out. */
export interface CommittedAttempt extends Partial<Record<CallList, CommittedCall[]>> {
  trial: number
  attempt: number
  own_services?: string[]
  tool_calls?: ToolRecording[]
}

/** The recordings of one case. */
export interface CommittedCase {
  case_id: string
  /** The eval file, from the project's root. */
  file: string | null
  /** Tools' answers that came from outside a run. They serve every attempt, and `-u` keeps them. */
  given_tool_calls?: ToolRecording[]
  attempts: CommittedAttempt[]
}

/** The file of a case's recordings. */
export function committedPath(dir: string, caseId: string): string {
  return join(dir, `${caseFolder(caseId).slice(IN_RUN.cases.length)}.json`)
}

const LINES = /^\$+lines$/
const renamed = (value: object, rename: (key: string) => string): object =>
  Object.fromEntries(Object.entries(value).map(([key, inner]) => [LINES.test(key) ? rename(key) : key, inner]))
const hasLinesKey = (value: unknown): value is object =>
  isObject(value) && Object.keys(value).some((key) => key[0] === '$' && LINES.test(key))

/** A text of several lines becomes `{ $lines }`, so that a diff shows the line that changed. Data with such a key gets one more `$`. */
function fold(_: string, value: unknown): unknown {
  if (typeof value === 'string') return value.includes('\n') ? { $lines: value.split('\n') } : value
  return hasLinesKey(value) ? renamed(value, (key) => `$${key}`) : value
}

function unfold(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value
  const fields = value as Record<string, unknown>
  if (Array.isArray(fields.$lines)) return fields.$lines.join('\n')
  for (const key of Object.keys(fields)) if (typeof fields[key] === 'object') fields[key] = unfold(fields[key])
  return hasLinesKey(fields) ? renamed(fields, (key) => key.slice(1)) : fields
}

function damagedAt(path: string, line: number, why: string): UserError {
  const fix = 'Restore the file from git, or delete it and record the case again with `vitest -u`.'
  return new UserError(`${nearPath(path)}:${line}: this recording ${why}. ${fix}`, 'damaged')
}

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`
const WHOLE_LINE = new RegExp(String.raw`^\s*(?:${STRING}: )?(?:${STRING}|[-+.\deE]+|true|false|null|[[\]{}]+)?,?\s*$`)

/** Not every error of `JSON.parse` has a position, but each line that we write is one value or one bracket. */
function syntaxError(path: string, text: string, error: unknown): UserError {
  const lines = text.split('\n')
  const conflict = lines.findIndex((line) => /^(?:<{7}|={7}|>{7})/.test(line))
  if (conflict !== -1) return damagedAt(path, conflict + 1, 'has a merge conflict')
  const { position } = jsonFault(error)
  const line = position
    ? text.slice(0, position).split('\n').length
    : lines.findIndex((one) => !WHOLE_LINE.test(one)) + 1
  return damagedAt(path, line || lines.length, 'is not valid JSON')
}

/** The first part of a file that does not have its shape. */
function misshapenPart(stored: Record<string, unknown>): unknown {
  const among = (list: unknown, fits: (entry: unknown) => boolean, owner: unknown): unknown => {
    if (!Array.isArray(list)) return list === undefined ? undefined : owner
    const at = list.findIndex((entry) => !fits(entry))
    return at === -1 ? undefined : isObject(list[at]) ? list[at] : list
  }
  const isAttempt = (one: unknown): boolean => isObject(one) && [one.trial, one.attempt].every(Number.isInteger)
  if (typeof stored.case_id !== 'string' || !Array.isArray(stored.attempts)) return stored
  return (
    among(stored.given_tool_calls, isToolRecording, stored) ??
    among(stored.attempts, isAttempt, stored) ??
    stored.attempts
      .flatMap((attempt) => [
        among(attempt.tool_calls, isToolRecording, attempt),
        ...CALL_LISTS.map((list) => among(attempt[list], isCommittedCall, attempt)),
      ])
      .find((part) => part !== undefined)
  )
}

function lineOf(part: unknown, stored: unknown): number {
  const marked = JSON.stringify(stored, (key, value) => (value === part ? '\0here' : fold(key, value)), '\t')
  return marked.slice(0, marked.indexOf('"\\u0000here"')).split('\n').length
}

/** The recordings in a file; undefined if there is no such file. Damage is refused, with its line. */
export function readCommitted(path: string): CommittedCase | undefined {
  const bytes = readIfThere(path)
  if (!bytes) return undefined
  const text = new TextDecoder().decode(bytes)
  let parsed: unknown
  try {
    parsed = JSON.parse(text)
  } catch (error) {
    throw syntaxError(path, text, error)
  }
  const stored = text.includes('$lines"') ? unfold(parsed) : parsed
  if (!isObject(stored) || typeof stored.format_version !== 'number') throw damagedAt(path, 1, 'has no format_version')
  checkVersion(stored.format_version, path)
  const part = misshapenPart(stored)
  if (part !== undefined) throw damagedAt(path, lineOf(part, stored), 'has an entry with a missing or wrong field')
  return stored as unknown as CommittedCase
}

/** The tools' answers that a promoted row got under its first case id. They follow it when it is renamed or moved. */
export function promotedToolCalls(dir: string, annotations: RunRecord['annotations']): ToolRecording[] | undefined {
  const first = annotations?.promoted_as
  return typeof first === 'string' && first !== ''
    ? readCommitted(committedPath(dir, first))?.given_tool_calls
    : undefined
}

/** Writes a case's file. */
export function writeCommitted(dir: string, { case_id, file, given_tool_calls, attempts }: CommittedCase): void {
  const stored = { format_version: FORMAT_VERSION, case_id, file, given_tool_calls, attempts }
  // Credentials go first, since one that has several lines would not be found once it is folded.
  const clean = JSON.parse(asStored(JSON.stringify(stored)))
  writeText(committedPath(dir, case_id), `${JSON.stringify(clean, fold, '\t')}\n`)
}

/** Removes a case's file, and the folders inside `dir` that this leaves empty. */
export function removeCommitted(dir: string, path: string): void {
  rmSync(path, { force: true })
  try {
    for (let folder = dirname(path); folder !== dir && isInside(dir, folder); folder = dirname(folder))
      rmdirSync(folder)
  } catch {
    // It holds other cases.
  }
}

/** The parts of a transcript's tool call that make a recording. */
export type TranscriptCall = Pick<
  ToolCall,
  'name' | 'arguments_parsed' | 'arguments_received' | 'result_raw' | 'error' | 'completed' | 'answered_by'
>

/**
 * Keeps what the tools answered in a transcript as a case's recordings, for a case whose model is still live. The
 * file's other recordings stay. It gives how many were kept: a call that has no answer, or a provider's, is left out.
 */
export function commitToolCalls(
  dir: string,
  owner: Pick<CommittedCase, 'case_id' | 'file'>,
  calls: readonly TranscriptCall[],
): number {
  const answered = calls.filter((call) => call.completed && call.answered_by !== 'provider')
  const given_tool_calls = answered.map(
    (call): ToolRecording => ({
      name: call.name,
      arguments: call.arguments_parsed ?? call.arguments_received ?? {},
      as_sent: true,
      ...(call.error === null
        ? { result: call.result_raw }
        : { error: { $type: 'error', name: 'Error', message: call.error } }),
    }),
  )
  const attempts = readCommitted(committedPath(dir, owner.case_id))?.attempts ?? []
  if (answered.length > 0) writeCommitted(dir, { ...owner, given_tool_calls, attempts })
  return answered.length
}
