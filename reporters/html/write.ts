import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { itemsByCase } from '../../src/store/counts.js'
import { writeFailure } from '../../src/store/files.js'
import { caseFolder, isSafeName } from '../../src/store/folders.js'
import { comparisonReport, IN_RUN } from '../../src/store/layout.js'
import type { RunReader } from '../../src/store/open-run.js'
import { attemptFoldersOf } from '../../src/store/walk.js'
import { framesOf } from './frames.js'
import { headOf, orNotice } from './head.js'
import { pageOf } from './page.js'
import { PartsFile } from './parts-file.js'
import { rankOf } from './rank.js'
import { rowOf } from './rows.js'
import { type Compared, LIMITS, type Row, type Side } from './types.js'

const ROWS_A_PART = 1000
const BLOCK_BYTES = 1 << 19

/** How to write a report. */
export interface ReportOptions {
  /** The run to compare with. */
  baseline?: RunReader
  /** The folder of all runs. Without it the report has no trend. */
  runsDir?: string
  /** The file to write; by default the run's `report.html`. */
  out?: string
}

/** The cases in the order that their records are embedded, and those that have more than one record. */
interface Plan {
  ids: string[]
  repeated: Set<string>
}

/** The cases that the comparison shows beside their baseline, each with its id there. */
function pairedCases(compared: Compared | undefined): Map<string, string> {
  const flips = compared?.diff.graders.flatMap((grader) => grader.flips) ?? []
  const oldIds = new Map(compared?.diff.renamed.map(({ before, after }) => [after, before]))
  return new Map(
    [...flips, ...(compared?.pairwise?.per_case ?? [])].map(({ case_id }) => [case_id, oldIds.get(case_id) ?? case_id]),
  )
}

function writeIndex(file: PartsFile, run: RunReader, paired: Map<string, string>): Plan {
  const byRank: string[][] = [[], [], [], [], []]
  const repeated = new Set<string>()
  const rows: Row[] = []
  for (const items of itemsByCase(run)) {
    const row = rowOf(items)
    byRank[Math.min(rankOf(row), paired.has(row.id) ? 2 : 4)]?.push(row.id)
    if (!run.result || items.some(({ trial, attempt }) => trial > 1 || attempt > 1)) repeated.add(row.id)
    if (rows.push(row) === ROWS_A_PART) file.addJson('rows', rows.splice(0))
  }
  file.addJson('rows', rows)
  return { ids: byRank.flat(), repeated }
}

/** Embeds records until a limit is reached, and gives the number of cases left out. */
async function writeRecords(
  file: PartsFile,
  run: RunReader,
  plan: Plan,
  baseline: RunReader | undefined,
  paired: Map<string, string>,
) {
  let block = { frames: [] as Buffer[], keys: [] as string[], bytes: 0 }
  let [read, embedded] = [0, 0]
  const add = (side: Side, from: RunReader, id: string): void => {
    const folder = join(from.dir, caseFolder(id))
    const folders = side === 'run' && !plan.repeated.has(id) ? [folder] : attemptFoldersOf(folder)
    const frames = framesOf(from, folders, { side, id })
    const bytes = frames.reduce((total, frame) => total + frame.length, 0)
    read += bytes
    if (bytes > LIMITS.fileBytes) return
    for (const frame of frames) block.frames.push(frame)
    block.keys.push(`${side}:${id}`)
    block.bytes += bytes
    if (side === 'run') embedded++
  }
  const flush = async (): Promise<void> => {
    await file.addRecords(Buffer.concat(block.frames, block.bytes), block.keys)
    block = { frames: [], keys: [], bytes: 0 }
  }
  for (const id of plan.ids) {
    if (file.size >= LIMITS.fileBytes || read >= LIMITS.recordBytes) break
    add('run', run, id)
    if (baseline && paired.has(id)) add('baseline', baseline, paired.get(id) ?? id)
    if (block.bytes >= BLOCK_BYTES) await flush()
  }
  await flush()
  await file.drain()
  return plan.ids.length - embedded
}

/** Where a run keeps a new report against a baseline. A stored file is never replaced, so a second one gets a number. */
export function comparisonPath(run: RunReader, baseline: RunReader): string {
  const name = isSafeName(baseline.id) ? baseline.id : 'baseline'
  for (let number = 1; ; number++) {
    const path = join(run.dir, comparisonReport(name, number))
    if (!existsSync(path)) return path
  }
}

/** Writes a run's report as one file that needs no server, and gives its path. */
export async function writeReport(run: RunReader, { baseline, runsDir, out }: ReportOptions = {}): Promise<string> {
  const path = resolve(out ?? join(run.dir, IN_RUN.report))
  const { markup, script } = pageOf(false)
  const head = await headOf(run, runsDir)
  const compared = baseline && (await import('./compared.js')).compare(baseline, run)
  const review = existsSync(join(run.dir, IN_RUN.review))
    ? await orNotice(head.notices, async () => (await import('../../src/store/review.js')).readReview(run.dir))
    : undefined
  const paired = pairedCases(compared)
  const file = new PartsFile(path)
  try {
    file.appendStored(markup)
    const plan = writeIndex(file, run, paired)
    if (compared) file.addJson('compared', compared)
    file.addJson('head', { head, review })
    // The page is drawn from the index while the browser still reads the records behind it.
    file.appendStored(script)
    file.addJson('end', { omitted: await writeRecords(file, run, plan, baseline, paired) })
    file.finish()
  } catch (error) {
    file.remove()
    throw error instanceof Error && 'syscall' in error ? writeFailure(path, error) : error
  }
  return path
}
