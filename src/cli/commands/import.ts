import { dirname, join, resolve } from 'node:path'
import { RunWriter } from '../../../reporters/run-directory/writer.js'
import { runSummary } from '../../../reporters/terminal/summary.js'
import { fromRoot } from '../../paths/paths.js'
import { writeEvents } from '../../process/events-file.js'
import type { RunRecord } from '../../record/schema.js'
import { createRun } from '../../store/create-run.js'
import { caseFolder } from '../../store/folders.js'
import { RunReader } from '../../store/open-run.js'
import { plural } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { readTraces } from '../../traces/read.js'
import { defineCommand } from '../command.js'
import { runIdFlag, runIdOf } from '../run-id.js'
import { traceIdFlag } from '../stored-record.js'

type Found = { file: string; record: RunRecord }

/** Traces of one name are told apart by their folders, which does not depend on their order, and else by a number. */
function withDistinctIds(found: readonly Found[]): RunRecord[] {
  const folders = new Map<string, Set<string>>()
  for (const { file, record } of found)
    folders.set(record.case_id, (folders.get(record.case_id) ?? new Set<string>()).add(dirname(file)))
  const taken = new Set<string>()
  return found.map(({ file, record }) => {
    const steps = folders.get(record.case_id)?.size === 1 ? [] : dirname(file).split('/')
    const name = [...steps.filter((step) => !/^\.*$/.test(step)), record.case_id].join('/')
    let case_id = name
    for (let nth = 2; taken.has(case_id); nth++) case_id = `${name} (${nth})`
    taken.add(case_id)
    // Our own OTLP export names the trial that it was.
    return { ...record, case_id, trial: 1, attempt: 1, trials: 1 }
  })
}

export default defineCommand({
  summary: 'Make a run from traces, with a case for each',
  args: '<files>...',
  flags: {
    'trace-id': traceIdFlag,
    'run-id': runIdFlag,
    name: { value: 'eval-name', help: 'Keep the run in a folder of this name' },
  },
  async run({ args, flags, runsDir }) {
    const files = [...new Set(args.map((file) => fromRoot(process.cwd(), resolve(file))))]
    const found: Found[] = []
    for (const file of files) {
      for (const record of await readTraces(file, flags['trace-id'])) found.push({ file, record })
    }

    const run_id = runIdOf(flags['run-id'])
    const writer = new RunWriter(createRun(runsDir, { kind: 'import', run_id, name: flags.name ?? null, files }))
    const cases = withDistinctIds(found).map((record, at) => {
      writer.writeCase([record])
      writeEvents(join(writer.dir, caseFolder(record.case_id)), record)
      return { case_id: record.case_id, file: found[at]?.file, status: record.status, warnings: record.warnings }
    })
    const result = writer.finish()
    await (await import('../../../reporters/html/write.js')).writeReport(new RunReader(writer.dir), { runsDir })
    return {
      json: { run_id: result.run_id, dir: writer.dir, cases },
      text: `Imported ${plural(cases.length, 'trace')} from ${plural(files.length, 'file')}.\n\n${runSummary(result, placeOf(writer.dir))}`,
    }
  },
})
