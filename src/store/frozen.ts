// A frozen set is a folder that needs no run: `set.json`, one line of `items.jsonl` for each output, and the files
// that its records name, each once under its hash.

import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join, resolve } from 'node:path'
import * as z from 'zod'
import { didYouMean, UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { locate } from '../record/location.js'
import { packRecord } from '../record/pack.js'
import { type RecordedFile, type RunRecord, recordSchema, verdictSchema } from '../record/schema.js'
import { evalDir } from './eval-files.js'
import { damaged, parseStored, readIfThere, writeAtomic, writeFailure } from './files.js'
import { isSafeName } from './folders.js'
import { IN_EVAL, IN_FROZEN_SET } from './layout.js'
import { rowsOf } from './lines.js'
import { parseRecord } from './record-file.js'
import { entriesOf } from './walk.js'
import { appendRows, writeJson, writeText } from './write.js'

/** One output to grade: a trial's own, or one that a probe doctored. */
export const outputSchema = z.object({
  item_id: z.string(),
  trial: z.number(),
  /** The probe's family. */
  probe: z.string().nullable(),
  /** What each grader said in the run. */
  verdicts: z.record(z.string(), verdictSchema),
  record: recordSchema,
})

/** One output of a frozen set. */
export type StoredOutput = z.infer<typeof outputSchema>

/** A set's `set.json`. */
export interface FrozenHead {
  format_version: number
  name: string
  run_id: string
  frozen_at: string
  passes: number
  fails: number
  probes: number
}

/** An output is a pass if every grader passed it. */
export function kindOf({ probe, verdicts }: StoredOutput): 'passes' | 'fails' | 'probes' {
  return probe !== null ? 'probes' : Object.values(verdicts).every((verdict) => verdict === 'PASS') ? 'passes' : 'fails'
}

const setsDir = (runsDir: string): string => join(evalDir(runsDir), IN_EVAL.frozen)

/** Writes a new frozen set, whole or not at all. `bytesOf` gives the content of a record's file, if it is still there. */
export function writeFrozenSet(
  runsDir: string,
  { name, run_id }: Pick<FrozenHead, 'name' | 'run_id'>,
  outputs: Iterable<StoredOutput>,
  bytesOf: (record: RunRecord, file: RecordedFile) => Buffer | undefined,
): FrozenHead & { dir: string } {
  if (!isSafeName(name))
    throw new UserError(`${JSON.stringify(name)} cannot name a frozen set. Use letters, digits, ".", "_" and "-".`)
  const dir = join(setsDir(runsDir), name)
  if (existsSync(dir)) throw new UserError(`The frozen set ${dir} already exists. Choose another name, or remove it.`)
  const draft = join(setsDir(runsDir), `.${name}.${process.pid}.tmp`)
  const head = {
    format_version: FORMAT_VERSION,
    name,
    run_id,
    frozen_at: new Date().toISOString(),
    passes: 0,
    fails: 0,
    probes: 0,
  }
  const keep = (record: RunRecord, file: RecordedFile): RecordedFile => {
    const bytes = bytesOf(record, file)
    if (!bytes) return { ...file, stored: null }
    const stored = `${IN_FROZEN_SET.files}/${sha256(bytes)}`
    writeAtomic(join(draft, stored), bytes)
    return { ...file, stored }
  }
  try {
    mkdirSync(draft, { recursive: true })
    for (const output of outputs) {
      const { record } = output
      const packed = packRecord({
        ...record,
        // A stack names folders of the machine that made the run.
        error: record.error && { name: record.error.name, message: record.error.message },
        gradings: [],
        judge_calls: [],
        test_calls: [],
        artifacts: record.artifacts.map((file) => keep(record, file)),
        modified_files: record.modified_files.map((file) => keep(record, file)),
      })
      appendRows(join(draft, IN_FROZEN_SET.items), [{ ...output, record: packed }])
      head[kindOf(output)]++
    }
    if (head.passes + head.fails === 0) throw new UserError(`The run ${run_id} has no output to freeze.`)
    writeText(join(draft, '.gitattributes'), '# Judges must see the same bytes on every system.\n* -text\n')
    writeJson(join(draft, IN_FROZEN_SET.head), head)
    renameSync(draft, dir)
  } catch (error) {
    rmSync(draft, { recursive: true, force: true })
    throw writeFailure(dir, error)
  }
  return { ...head, dir }
}

/** The folder of the frozen set that a name or a path gives; undefined if there is none. */
export function findFrozenSet(ref: string, runsDir: string): string | undefined {
  return [resolve(setsDir(runsDir), ref), resolve(ref)].find((dir) => existsSync(join(dir, IN_FROZEN_SET.head)))
}

function* outputsIn(dir: string): Generator<StoredOutput> {
  const path = join(dir, IN_FROZEN_SET.items)
  const looksRight = (row: Record<string, unknown>): boolean =>
    typeof row.item_id === 'string' && isObject(row.record) && (row.probe === null || typeof row.probe === 'string')
  const refuse = (error: Error): never => {
    throw error
  }
  for (const row of rowsOf<StoredOutput>(path, looksRight, refuse)) {
    yield { ...row, record: locate(parseRecord(JSON.stringify(row.record), `${path} (${row.item_id})`), path) }
  }
}

/** Opens a frozen set. It is read through once, so that damage shows before any judge is paid. */
export function openFrozenSet(ref: string, runsDir: string): { name: string; outputs(): Iterable<StoredOutput> } {
  const dir = findFrozenSet(ref, runsDir)
  if (!dir) {
    const hint = didYouMean(
      ref,
      entriesOf(setsDir(runsDir)).map((entry) => entry.name),
    )
    throw new UserError(
      `There is no frozen set "${ref}" in ${setsDir(runsDir)}.${hint} \`runrecord freeze\` makes one.`,
    )
  }
  const head = parseStored<FrozenHead>(readIfThere(join(dir, IN_FROZEN_SET.head)) ?? '', join(dir, IN_FROZEN_SET.head))
  const stated = head.passes + head.fails + head.probes
  let found = 0
  for (const _ of outputsIn(dir)) found++
  if (found !== stated)
    throw damaged(join(dir, IN_FROZEN_SET.items), `it has ${found} whole lines, and set.json counts ${stated}`)
  return { name: head.name, outputs: () => outputsIn(dir) }
}
