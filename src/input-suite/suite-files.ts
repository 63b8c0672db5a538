// The files that a run of inputs has besides those of every run.

import { join } from 'node:path'
import type { RunRecord } from '../record/schema.js'
import { testVerdicts } from '../store/counts.js'
import { attemptFolder } from '../store/folders.js'
import { finalAttempts } from '../store/items.js'
import { IN_ATTEMPT, IN_RUN } from '../store/layout.js'
import type { RunReader } from '../store/open-run.js'
import { writeJson } from '../store/write.js'
import { evalRecordOf } from '../traces/eval-record/from-record.js'
import type { Input } from './inputs.js'

const STATUS = { PASS: 'success', FAIL: 'failed', ERROR: 'error', SKIP: 'skipped' } as const

/** Writes each case's `input.json` and `eval-record.json`, and then `summary.json`, whose paths are from the run's root. */
export function writeSuiteFiles(run: RunReader, agent: string, inputs: readonly Input[]): void {
  const write = (path: string, value: unknown): void => writeJson(join(run.dir, path), value)
  const verdicts = new Map([...testVerdicts(run)].map(({ id, verdict }) => [id, verdict]))

  const results = inputs.map((input) => {
    const attempts = run.attemptsOf(input.id)
    for (const record of attempts) {
      const folder = attemptFolder(record)
      write(`${folder}/${IN_ATTEMPT.input}`, input)
      if (record.status !== 'skipped')
        write(`${folder}/${IN_ATTEMPT.evalRecord}`, evalRecordOf(record, { source: `${folder}/${IN_ATTEMPT.record}` }))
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
      record: path(IN_ATTEMPT.record),
      eval_record: path(IN_ATTEMPT.evalRecord),
      workdir: input.working_dir === null || run.config.kind === 'rescore' ? null : path(IN_ATTEMPT.workdir),
    }
  })
  const count = (status: string): number => results.filter((result) => result.status === status).length
  write(IN_RUN.inputsSummary, {
    run_id: run.id,
    agent,
    inputs: results,
    success_count: count('success'),
    failed_count: count('failed'),
    error_count: count('error'),
    skipped_count: count('skipped'),
  })
}
