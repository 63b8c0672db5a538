import { dirname, join, resolve } from 'node:path'
import { RunWriter } from '../../../reporters/run-directory/writer.js'
import { runSummary } from '../../../reporters/terminal/summary.js'
import { UserError } from '../../errors/user-error.js'
import { fromRoot } from '../../paths/paths.js'
import type { PriceOverrides } from '../../prices/price.js'
import { writeEvents } from '../../process/events-file.js'
import type { RunRecord } from '../../record/schema.js'
import { createRun } from '../../store/create-run.js'
import { findRuns } from '../../store/find-runs.js'
import { attemptFolder } from '../../store/folders.js'
import { RunReader } from '../../store/open-run.js'
import { oneLine, plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import type { Trace } from '../../traces/join.js'
import { readTraceFiles, traceFilesAt } from '../../traces/read-paths.js'
import { defineCommand } from '../command.js'
import { runIdFlag, runIdOf } from '../run-id.js'
import { traceIdFlag } from '../stored-record.js'

const PROGRESS_MS = 2000

interface ImportedCase {
  file: string
  id: string
  trials: RunRecord[]
}

/** Traces of one file and name are a case's trials if they have different numbers, as Inspect's epochs do. */
function casesOf(traces: readonly Trace[]): ImportedCase[] {
  const latest = new Map<string, ImportedCase>()
  const cases: ImportedCase[] = []
  for (const { file, record } of traces) {
    const key = JSON.stringify([file, record.case_id])
    const known = latest.get(key)
    if (known?.trials.every(({ trial }) => trial !== record.trial)) known.trials.push(record)
    else {
      const added = { file, id: record.case_id, trials: [record] }
      latest.set(key, added)
      cases.push(added)
    }
  }
  return cases
}

/** Cases of one name are told apart by their folders, which does not depend on their order, and else by a number. */
function withDistinctIds(cases: readonly ImportedCase[]): ImportedCase[] {
  const folders = new Map<string, Set<string>>()
  for (const { file, id } of cases) folders.set(id, (folders.get(id) ?? new Set<string>()).add(dirname(file)))
  const taken = new Map<string, number>()
  return cases.map((one) => {
    const steps = folders.get(one.id)?.size === 1 ? [] : dirname(one.file).split('/')
    const name = [...steps.filter((step) => !/^\.*$/.test(step)), one.id].join('/')
    let [id, nth] = [name, taken.get(name) ?? 1]
    while (taken.has(id)) id = `${name} (${++nth})`
    taken.set(id, 1).set(name, nth)
    return { ...one, id }
  })
}

/** Prints a count now and then, so that a short import prints none. */
function progress(verb: string, total: number, noun: string): (done: number) => void {
  let shownAt = performance.now()
  return (done) => {
    if (performance.now() - shownAt < PROGRESS_MS && !(total >= 1000 && done === total)) return
    shownAt = performance.now()
    console.error(`${verb} ${done} of ${plural(total, noun)}.`)
  }
}

export default defineCommand({
  summary: 'Make a run from traces, or from folders of them, with a case for each',
  args: '<files>...',
  flags: {
    'trace-id': traceIdFlag,
    'run-id': runIdFlag,
    name: { value: 'eval-name', help: 'Keep the run in a folder of this name' },
    'skip-unknown': { help: 'Name the files that are in no known format, and go on without them' },
  },
  async run({ args, flags, runsDir }) {
    const run_id = runIdOf(flags['run-id'])
    const paths = [...new Set(args.map((path) => fromRoot(process.cwd(), resolve(path)) || '.'))]
    const files = traceFilesAt(paths)
    const skipped: string[] = []
    // The command line does not load Vitest's config, but each run keeps its options.
    const latest = findRuns(runsDir, { onDamage() {} }).find(
      ({ config }) => config.kind === 'run' || config.kind === 'watch',
    )
    const prices = latest?.config.options.prices as PriceOverrides | undefined
    const traces = await readTraceFiles(files, {
      traceId: flags['trace-id'],
      prices,
      onProgress: progress('Read', files.length, 'file'),
      onUnknown(file, error) {
        if (!flags['skip-unknown'])
          throw files.length > 1 ? new UserError(`${error.message} To go on without it, add --skip-unknown.`) : error
        console.warn(`runrecord: skipped ${placeOf(file)}, which is in no known format.`)
        skipped.push(file)
      },
    })
    if (traces.length === 0) throw new UserError('None of the files holds a trace that can be read.')

    const writer = new RunWriter(createRun(runsDir, { kind: 'import', run_id, name: flags.name ?? null, files: paths }))
    const found = withDistinctIds(casesOf(traces))
    const written = progress('Wrote', found.length, 'case')
    const cases = found.map(({ file, id, trials }, at) => {
      const records = trials
        .sort((a, b) => a.trial - b.trial)
        .map((record, nth) => ({ ...record, case_id: id, trial: nth + 1, attempt: 1, trials: trials.length }))
      writer.writeCase(records)
      for (const record of records) writeEvents(join(writer.dir, attemptFolder(record)), record)
      written(at + 1)
      const status = records.find((record) => record.status !== 'passed')?.status ?? 'passed'
      return { case_id: id, file, status, warnings: [...new Set(records.flatMap((record) => record.warnings))] }
    })
    const result = writer.finish()
    await (await import('../../../reporters/html/write.js')).writeReport(new RunReader(writer.dir), { runsDir })
    const partial = traces.filter(({ record }) => record.gaps.length > 0)
    const gaps = partial[0]
      ? `\n${partial.length} of them may lack calls. In ${oneLine(partial[0].record.case_id)}: ${oneLine(partial[0].record.gaps[0]?.detail ?? '', 300)}`
      : ''
    const imported = `Imported ${plural(traces.length, 'trace')} from ${plural(files.length - skipped.length, 'file')}.`
    return {
      json: { run_id: result.run_id, dir: writer.dir, cases, skipped },
      text: `${imported}${prices ? ` Your own prices are those of run ${latest?.id}.` : ''}${gaps}\n\n${runSummary(result, placeOf(writer.dir))}`,
    }
  },
})
