import { cpSync, mkdtempSync } from 'node:fs'
import { rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'

/** One folder for all scratch projects, removed when the suite ends unless KEEP_SCRATCH is set. */
export default function setup(project) {
  const scratch = mkdtempSync(join(tmpdir(), 'runrecord-test-'))
  project.provide('scratch', scratch)
  // Projects link to this one copy of the build, which a later build cannot change under them.
  const filter = (source) => !source.endsWith(join('dist', 'types'))
  for (const part of ['package.json', 'dist'])
    cpSync(join(import.meta.dirname, '../..', part), join(scratch, 'package', part), { recursive: true, filter })
  return () => process.env.KEEP_SCRATCH || rm(scratch, { recursive: true, force: true, maxRetries: 3 })
}
