// The files that a run of inputs has besides those of every run.
import { join } from 'node:path'
import type { RunRecord } from '../record/schema.js'
import { testVerdicts } from '../store/counts.js'
import { redact } from '../store/credentials.js'
import { writeAtomic } from '../store/files.js'
import { attemptFolder } from '../store/folders.js'
import { finalAttempts } from '../store/items.js'
import type { RunReader } from '../store/open-run.js'
import { RECORD_FILE } from '../store/record-file.js'
import { evalRecordOf } from '../traces/eval-record/from-record.js'
import type { Input } from './inputs.js'

/** The file at the run's root. */
export const SUMMARY_FILE = 'summary.json'

const STATUS = { PASS: 'success', FAIL: 'failed', ERROR: 'error', SKIP: 'skipped' } as const

/** A run's `summary.json`. Paths are from the run's root. */
export interface Summary {
  run_id: string
  agent: string
  inputs: {
    id: string
    status: (typeof STATUS)[keyof typeof STATUS]
    output: unknown
    error: string | null
    record: string | null
    eval_record: string | null
    workdir: string | null
  }[]
  success_count: number
  failed_count: number
  error_count: number
  skipped_count: number
}

/** Writes each case's `input.json` and `eval-record.json`, and then `summary.json`. */
export function writeSuiteFiles(run: RunReader, agent: string, inputs: readonly Input[]): void {
  const write = (path: string, value: unknown): void =>
    writeAtomic(join(run.dir, path), `${redact(JSON.stringify(value, null, 2))}\n`)
  const verdicts = new Map([...testVerdicts(run)].map(({ id, verdict }) => [id, verdict]))

  const results = inputs.map((input) => {
    const attempts = run.attemptsOf(input.id)
    for (const record of attempts) {
      const folder = attemptFolder(record)
      write(`${folder}/input.json`, input)
      if (record.status !== 'skipped')
        write(`${folder}/eval-record.json`, evalRecordOf(record, { source: `${folder}/${RECORD_FILE}` }))
    }
    const status = STATUS[verdicts.get(input.id) ?? 'SKIP']
    const trials = finalAttempts(attempts).filter((record) => record.status !== 'skipped')
    const shown: RunRecord | undefined = trials.find(({ error }) => (error === null) === (status === 'success'))
    const path = (name: string): string | null => (shown ? `${attemptFolder(shown)}/${name}` : null)
    return {
      id: input.id,
      status,
      output: shown?.output ?? null,
      error: shown?.error?.message ?? null,
      record: path(RECORD_FILE),
      eval_record: path('eval-record.json'),
      workdir: input.working_dir === null || run.config.kind === 'rescore' ? null : path('workdir'),
    }
  })
  const count = (status: string): number => results.filter((result) => result.status === status).length
  write(SUMMARY_FILE, {
    run_id: run.id,
    agent,
    inputs: results,
    success_count: count('success'),
    failed_count: count('failed'),
    error_count: count('error'),
    skipped_count: count('skipped'),
  } satisfies Summary)
}
