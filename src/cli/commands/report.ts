import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { comparisonPath, writeReport } from '../../../reporters/html/write.js'
import { UserError } from '../../errors/user-error.js'
import { isReallyInside } from '../../paths/paths.js'
import { byAge, findRun, findRuns, isComparable } from '../../store/find-runs.js'
import { IN_RUN } from '../../store/layout.js'
import type { RunReader } from '../../store/open-run.js'
import { isSameSuite } from '../../store/same-suite.js'
import { placeOf } from '../../text/read-file.js'
import { defineCommand } from '../command.js'

/** Here `previous` counts from the run itself, which need be neither the newest nor a whole one. */
function baselineFor(run: RunReader, ref: string, runsDir: string): RunReader {
  if (ref !== 'previous') {
    const named = findRun(ref, runsDir, { comparable: true })
    if (named.dir !== run.dir) return named
    throw new UserError(`--baseline ${ref} is the run ${run.id} itself. Name another, or give --baseline previous.`)
  }
  const earlier = findRuns(runsDir).find(
    (other) => byAge(other, run) < 0 && isComparable(other) && isSameSuite(other.config, run.config),
  )
  if (earlier) return earlier
  throw new UserError(
    `No complete, unfiltered run came before ${run.id}. Name a baseline by its id: \`runrecord list\`.`,
  )
}

function checkOut(path: string, folders: string[]): void {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError(
      `--out ${placeOf(path)} is a folder. Name the file, such as ${placeOf(join(path, IN_RUN.report))}.`,
    )
  }
  if (folders.some((folder) => isReallyInside(folder, path))) {
    throw new UserError(`${placeOf(path)} is among the stored runs, which never change. Give --out another file.`)
  }
}

export default defineCommand({
  summary: "Write a run's HTML report, optionally against a baseline",
  args: '<run>',
  flags: {
    baseline: { value: 'run', help: 'Compare with this run; previous is the complete, unfiltered one before' },
    out: { value: 'file', short: 'o', help: "Write here, not into the run's directory" },
  },
  async run({ args: [ref = ''], flags, runsDir }) {
    const run = findRun(ref, runsDir)
    const baseline = flags.baseline === undefined ? undefined : baselineFor(run, flags.baseline, runsDir)
    const given = flags.out === undefined ? undefined : resolve(flags.out)
    if (given) checkOut(given, [runsDir, run.dir])
    else if (run.status === 'running') {
      throw new UserError(`Run ${run.id} is still going. Follow it with \`runrecord view\`, or give --out a file.`)
    }
    const path = given ?? (baseline ? comparisonPath(run, baseline) : join(run.dir, IN_RUN.report))
    const written = given !== undefined || !existsSync(path)
    if (written) await writeReport(run, { baseline, runsDir, out: path })
    return {
      json: { run_id: run.id, baseline: baseline?.id ?? null, path, written },
      text: written
        ? `Wrote ${placeOf(path)}`
        : `The run has its report: ${placeOf(path)}\nFor a fresh one, give --out a file.`,
    }
  },
})
