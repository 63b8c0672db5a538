import { once } from 'node:events'
import { closeSync, lstatSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname, extname, resolve } from 'node:path'
import { FORMATS } from '../../../reporters/export/formats.js'
import { Mlflow } from '../../../reporters/export/mlflow/client.js'
import { exportToMlflow } from '../../../reporters/export/mlflow/export.js'
import { checkOutside } from '../../../reporters/export/outside.js'
import { didYouMean, isUserError, UserError } from '../../errors/user-error.js'
import { testVerdicts } from '../../store/counts.js'
import { codeOf } from '../../store/files.js'
import { findRun } from '../../store/find-runs.js'
import type { RunReader } from '../../store/open-run.js'
import { oneLine, plural, printable } from '../../text/format.js'
import { placeOf } from '../../text/read-file.js'
import { type CliOutput, choiceFlag, defineCommand } from '../command.js'

const NAMES = Object.keys(FORMATS) as (keyof typeof FORMATS)[]

async function toMlflow(run: RunReader, address: string, experiment: string | undefined): Promise<CliOutput> {
  const name = experiment ?? (process.env.MLFLOW_EXPERIMENT_NAME || run.config.name || 'evals')
  const done = await exportToMlflow(run, new Mlflow(address, process.env), name)
  for (const warning of done.warnings) console.error(`Warning: ${warning}`)
  const parts = [plural(done.params, 'parameter'), plural(done.metrics, 'metric'), ...done.artifacts]
  return { json: done, text: printable(`${done.created ? 'Logged' : 'Updated'} ${parts.join(', ')}\n${done.url}`) }
}

/** Writes a file whole or not at all, and counts its rows. A device, a pipe or a link is written in place. */
function toFile(path: string, head: string, rows: Iterable<string>): number {
  let draft = path
  let count = 0
  try {
    mkdirSync(dirname(path), { recursive: true })
    if (lstatSync(path, { throwIfNoEntry: false })?.isFile() !== false) draft = `${path}.${process.pid}.tmp`
    const fd = openSync(draft, 'w')
    try {
      writeFileSync(fd, head)
      for (const row of rows) {
        writeFileSync(fd, row)
        count++
      }
    } finally {
      closeSync(fd)
    }
    if (draft !== path) renameSync(draft, path)
    return count
  } catch (error) {
    if (draft !== path) rmSync(draft, { force: true })
    if (isUserError(error) || !codeOf(error)) throw error
    throw new UserError(
      `Cannot write ${placeOf(path)} (${codeOf(error)}). Give -o a file in a folder that can be written.`,
    )
  }
}

async function toStdout(head: string, rows: Iterable<string>): Promise<undefined> {
  process.stdout.write(head)
  // A terminal would obey the escape sequences in a cell. A pipe gets the exact text.
  for (const row of rows)
    if (!process.stdout.write(process.stdout.isTTY ? printable(row) : row)) await once(process.stdout, 'drain')
}

function checkCase(run: RunReader, caseId: string): void {
  const ids = Array.from(testVerdicts(run), ({ id }) => id)
  if (!ids.includes(caseId))
    throw new UserError(`The run ${run.id} has no case "${oneLine(caseId)}".${didYouMean(caseId, ids)}`)
}

export default defineCommand({
  summary: 'Write a run as CSV, JSONL or OTLP, or log it to MLflow',
  args: '<run>',
  flags: {
    format: { value: NAMES.join('|'), help: 'The format (default: the extension of --out)' },
    out: { value: 'file', short: 'o', help: 'Write here, not to standard output' },
    case: { value: 'case-id', help: 'Only this case' },
    mlflow: { value: 'url', help: 'Log the run to this MLflow tracking server' },
    experiment: {
      value: 'name',
      help: "MLflow's experiment (default: MLFLOW_EXPERIMENT_NAME, the run's name, or evals)",
    },
  },
  async run({ args: [ref = ''], flags, runsDir, json }) {
    if (flags.mlflow !== undefined) {
      if ((flags.format ?? flags.out ?? flags.case) !== undefined)
        throw new UserError('--mlflow logs a whole run, and takes no --format, --out or --case.')
      return toMlflow(findRun(ref, runsDir), flags.mlflow, flags.experiment)
    }
    if (flags.experiment !== undefined) throw new UserError('--experiment needs --mlflow <url>.')
    const format =
      choiceFlag('format', flags.format, NAMES) ?? NAMES.find((name) => extname(flags.out ?? '') === `.${name}`)
    if (!format) throw new UserError(`Say where to: --format ${NAMES.join('|')}, or --mlflow <url>.`)
    if (json && flags.out === undefined)
      throw new UserError('--json describes the file that was written: add -o <file>.')
    const run = findRun(ref, runsDir)
    if (flags.case !== undefined) checkCase(run, flags.case)
    const { unit, head, rows } = FORMATS[format]
    if (flags.out === undefined) return toStdout(head, rows(run, flags.case))

    const path = resolve(flags.out)
    checkOutside(run, path)
    const count = toFile(path, head, rows(run, flags.case))
    return {
      json: { run_id: run.id, format, path, rows: count },
      text: `Wrote ${plural(count, unit)} to ${placeOf(path)}`,
    }
  },
})
