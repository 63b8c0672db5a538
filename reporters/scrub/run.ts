import { lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { UserError } from '../../src/errors/user-error.js'
import { IN_RUN } from '../../src/store/layout.js'
import { RunReader } from '../../src/store/open-run.js'
import { placeOf } from '../../src/text/read-file.js'
import { checkOutside } from '../export/outside.js'
import { writeReport } from '../html/write.js'
import { RunCopy } from './copy.js'
import { Scrubber, type ScrubSummary } from './scrubber.js'

/** Writes a copy of a run that is fit for sharing to the new folder `out`, whole or not at all. */
export async function scrubRun(run: RunReader, out: string, patterns: readonly string[]): Promise<ScrubSummary> {
  const scrubber = new Scrubber(patterns)
  checkOutside(run, out)
  if (lstatSync(out, { throwIfNoEntry: false }))
    throw new UserError(`--out ${placeOf(out)} already exists. Choose a new folder, or remove it.`)
  if (!lstatSync(join(run.dir, IN_RUN.config)).isFile())
    throw new UserError(`${placeOf(join(run.dir, IN_RUN.config))} is a link, which is not followed. Copy the file in.`)
  const draft = join(dirname(resolve(out)), `.scrub-${process.pid}.tmp`)
  let reports: string[] = []
  try {
    scrubber.settle(() => {
      rmSync(draft, { recursive: true, force: true })
      mkdirSync(draft, { recursive: true })
      const copy = new RunCopy(draft, scrubber)
      copy.run(run.dir)
      reports = copy.reports
    })
    for (const dir of reports) await writeReport(new RunReader(dir))
    renameSync(draft, out)
  } finally {
    rmSync(draft, { recursive: true, force: true })
  }
  return scrubber.summary()
}
