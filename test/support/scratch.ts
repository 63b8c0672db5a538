import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** One folder for all scratch projects, removed when the suite ends unless KEEP_SCRATCH is set. */
export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'runrecord-test-'))
  project.provide('scratch', scratch)
  return () => process.env.KEEP_SCRATCH || rmSync(scratch, { recursive: true, force: true, maxRetries: 3 })
}
