// Runs written straight to the store, for what a live suite cannot easily give.
import { mkdtempSync } from 'node:fs'
import { join } from 'node:path'
import { inject } from 'vitest'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { blankRecord } from '../../src/record/blank.js'
import { createRun } from '../../src/store/create-run.js'
import { RunReader } from '../../src/store/open-run.js'

export const newRunsDir = () => join(mkdtempSync(join(inject('scratch'), 'r-')), 'eval', 'runs')

export const graded = (grader, verdict) => ({
  grader,
  verdict,
  judge_type: 'code',
  graded_at: '2026-03-01T00:00:00.000Z',
  score: verdict === 'ERROR' ? null : Number(verdict === 'PASS'),
  ...Object.fromEntries(
    'evidence judge judge_prompt grader_sha256 raw_reply stability sample_rationales injection_probe probe_output'
      .split(' ')
      .map((field) => [field, null]),
  ),
  weight: 1,
  must_pass: false,
  advisory: true,
  held_out: false,
})

let made = 0

/** A run with a case for each set of fields, or list of them. With `finish: false` it is left as a killed one is. */
export function storeRun(runsDir, records, { finish = true, ...config } = {}) {
  const started_at = new Date(Date.UTC(2026, 2, 1, ++made)).toISOString()
  const writer = new RunWriter(createRun(runsDir, { started_at, ...config }))
  for (const fields of records)
    writer.writeCase([fields].flat().map((one) => blankRecord({ status: 'passed', ...one })))
  if (finish) writer.finish()
  return new RunReader(writer.dir)
}
