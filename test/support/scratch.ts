import { mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** One folder for all scratch projects, removed when the suite ends unless KEEP_SCRATCH is set. */
export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'runrecord-test-'))
  project.provide('scratch', scratch)
  return () => process.env.KEEP_SCRATCH || rm(scratch, { recursive: true, force: true, maxRetries: 3 })
}
