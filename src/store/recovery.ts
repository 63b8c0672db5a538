// Rebuilds the record of an attempt that is running, or was killed, from its journal.

import { readdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { orUndefined } from '../errors/or-undefined.js'
import { isObject } from '../json/raw.js'
import { addsCall, applyChange, assemble, blankDraft, type Draft } from '../record/draft.js'
import { type PackedCall, unpackCall } from '../record/pack.js'
import type { RunRecord } from '../record/schema.js'
import { SharedReader } from '../record/shared-values.js'
import { checkVersion, damaged, readIfThere } from './files.js'
import type { JournalLine } from './journal.js'
import { IN_ATTEMPT, IN_RUN } from './layout.js'
import { validationError } from './shape.js'

/** One attempt's lines in a journal, with their numbers. A line that could not be read may have been anyone's. */
interface Lines {
  path: string
  lines: { number: number; text: string }[]
  unreadable: number | undefined
}

/** A journal's attempts by their folder, which is empty for that of a version 1 journal. A torn last line is dropped. */
function splitJournal(bytes: Buffer, path: string): Map<string, Lines> {
  const [byNumber, byFolder] = [new Map<unknown, Lines>(), new Map<string, Lines>()]
  for (let [start, number, end] = [0, 1, bytes.indexOf(10)]; end !== -1; end = bytes.indexOf(10, start), number++) {
    const text = bytes.toString('utf8', start, end)
    const value: unknown = orUndefined(() => JSON.parse(text))
    const line = isObject(value) ? (value as JournalLine) : undefined
    start = end + 1
    if (number === 1 || line?.format_version !== undefined) {
      checkVersion(line?.format_version, `${path}:${number}`)
      const attempt = { path, lines: [], unreadable: undefined }
      byNumber.set(line?.of, attempt)
      byFolder.set(String(line?.folder ?? ''), attempt)
    }
    const own = line && byNumber.get(line.of)
    // Later lines refer to entries by position, so they cannot be trusted past a lost one.
    if (!own) for (const attempt of byNumber.values()) attempt.unreadable ??= number
    else if (own.unreadable === undefined) own.lines.push({ number, text })
  }
  return byFolder
}

/** Applies a line; false if it is no change that fits the draft, which would be lost without a word. */
function applyLine(draft: Draft, values: unknown[], shared: SharedReader, text: string): boolean {
  try {
    const line = JSON.parse(text) as JournalLine
    for (const value of line.shared ?? []) values.push(value)
    if (addsCall(line)) line.value = unpackCall(line.value as PackedCall, shared)
    if ('update' in line ? !(line.at in draft[line.update]) : !('set' in line || 'add' in line)) return false
    applyChange(draft, line)
    return true
  } catch {
    return false
  }
}

function recordOf({ path, lines, unreadable }: Lines, onDamage?: (error: Error) => void): RunRecord {
  const [draft, values] = [blankDraft(), []]
  const shared = new SharedReader(values)
  const broken = lines.find(({ text }) => !applyLine(draft, values, shared, text))?.number ?? unreadable
  const record = orUndefined(() => assemble(draft))
  if (!record) throw damaged(path, 'its changes do not make a record')
  const why = record.case_id === '' ? 'it names no case' : validationError('record', record)
  if (why !== undefined) throw damaged(path, why)
  if (broken !== undefined) {
    record.warnings.push(`Line ${broken} of ${basename(path)} is damaged, so this record ends there.`)
    onDamage?.(damaged(`${path}:${broken}`, 'the record ends before this line'))
  }
  return record
}

/** The records in the bytes of a journal, by their folder. A damaged line ends them, and goes to `onDamage`. */
export function replayJournal(bytes: Buffer, path: string, onDamage?: (error: Error) => void): Map<string, RunRecord> {
  return new Map([...splitJournal(bytes, path)].map(([folder, lines]) => [folder, recordOf(lines, onDamage)]))
}

// A killed run is asked about each of its unfinished attempts in turn.
let lastRead = new Map<string, { stamp: string; attempts: Map<string, Lines> }>()

function journalsIn(runDir: string): string[] {
  const folder = join(runDir, IN_RUN.journals)
  const entries = orUndefined(() => readdirSync(folder, { withFileTypes: true })) ?? []
  return entries.filter((entry) => entry.isFile()).map(({ name }) => join(folder, name))
}

/** The lines of the attempt in `folder`. A journal that cannot be read is an error unless another has them. */
function findLines(folder: string): Lines | undefined {
  const own = readIfThere(join(folder, IN_ATTEMPT.journal))
  if (own) return splitJournal(own, join(folder, IN_ATTEMPT.journal)).get('')
  let failure: unknown
  for (let [runDir, name] = [folder, '']; runDir !== dirname(runDir); ) {
    ;[runDir, name] = [dirname(runDir), `${basename(runDir)}${name && '/'}${name}`]
    const paths = name.startsWith(`${IN_RUN.cases}/`) ? journalsIn(runDir) : []
    if (paths.length > 0) lastRead = new Map([...lastRead].filter(([path]) => paths.includes(path)))
    for (const path of paths) {
      try {
        const stats = statSync(path, { throwIfNoEntry: false })
        const stamp = `${stats?.size} ${stats?.ctimeMs}`
        if (lastRead.get(path)?.stamp !== stamp)
          lastRead.set(path, { stamp, attempts: splitJournal(readIfThere(path) ?? Buffer.alloc(0), path) })
        const lines = lastRead.get(path)?.attempts.get(name)
        if (lines) return lines
      } catch (error) {
        failure = error
      }
    }
  }
  if (failure) throw failure
  return undefined
}

/** Whether a journal has, or may have, an attempt in this folder. */
export function isJournalled(folder: string): boolean {
  return orUndefined(() => findLines(folder) !== undefined) ?? true
}

/** The record so far of the attempt in `folder`; undefined if no journal has it. */
export function journalledRecord(folder: string, onDamage?: (error: Error) => void): RunRecord | undefined {
  const lines = findLines(folder)
  return lines && recordOf(lines, onDamage)
}
