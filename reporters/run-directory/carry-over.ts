import { cpSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { itemsByCase } from '../../src/store/counts.js'
import { copyIfThere, writeFailure } from '../../src/store/files.js'
import { attemptFolder } from '../../src/store/folders.js'
import { COMMAND_LOGS, holdsAgentFiles, holdsRecord, IN_RUN, isUnfinished } from '../../src/store/layout.js'
import { RunReader } from '../../src/store/open-run.js'
import { copyPromptTexts } from '../../src/store/prompt-texts.js'
import { writeRecord } from '../../src/store/record-file.js'
import { entriesOf } from '../../src/store/walk.js'
import { appendRows } from '../../src/store/write.js'
import type { RunWriter } from './writer.js'

/** Copies an attempt's files, without the cases and later attempts that are nested in its folder. */
function copyAttempt(from: string, to: string): void {
  mkdirSync(to, { recursive: true })
  for (const entry of entriesOf(from)) {
    const isOwn = entry.isDirectory()
      ? holdsAgentFiles(entry.name)
      : !(holdsRecord(entry.name) || isUnfinished(entry.name))
    if (isOwn) cpSync(join(from, entry.name), join(to, entry.name), { recursive: true, verbatimSymlinks: true })
  }
}

/** Every shard numbers its batches from 1, so they are numbered on from those that the new run has. */
function copyBatches(from: string, to: string): void {
  let nth = entriesOf(join(to, IN_RUN.batches)).length
  for (const { name } of entriesOf(join(from, IN_RUN.batches))) {
    const folder = join(to, IN_RUN.batches, String(++nth))
    copyIfThere(join(from, IN_RUN.batches, name), folder)
    if (name === '1') for (const log of COMMAND_LOGS) copyIfThere(join(from, log), join(nth === 1 ? to : folder, log))
  }
}

function copyCases(from: RunReader, writer: RunWriter, cases: ReadonlySet<string> | undefined): void {
  const { run_id } = writer.config
  const files = new Set<string | null>()
  for (const items of itemsByCase(from)) {
    const id = items[0]?.item_id ?? ''
    const attempts =
      cases?.has(id) === false ? [] : from.attemptsOf(id).map((record) => ({ ...record, suite_run_id: run_id }))
    if (attempts.length === 0) continue
    for (const record of attempts) {
      copyAttempt(join(from.dir, attemptFolder(record)), join(writer.dir, attemptFolder(record)))
      writeRecord(join(writer.dir, attemptFolder(record)), record)
      files.add(record.file)
    }
    writer.addCase(
      attempts,
      items.map((item) => ({ ...item, run_id })),
    )
  }
  copyPromptTexts(from.dir, writer.dir)
  copyBatches(from.dir, writer.dir)
  copyIfThere(join(from.dir, IN_RUN.services), join(writer.dir, IN_RUN.services))
  const sources = from.sources().filter((source) => files.has(source.file))
  if (sources.length > 0) appendRows(join(writer.dir, IN_RUN.sources), sources)
}

/** Copies cases of a stored run, by default all, into a new one as its own. It gives the damage that it met. */
export function carryOver(fromDir: string, writer: RunWriter, cases?: ReadonlySet<string>): string[] {
  // Whoever chose the cases has read the run, and has warned of its damage.
  const from = new RunReader(fromDir, { onDamage() {} })
  try {
    copyCases(from, writer, cases)
  } catch (error) {
    throw error instanceof Error && 'syscall' in error ? writeFailure(writer.dir, error) : error
  }
  return [...from.damage]
}
