import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { RunReader } from '../../src/store/open-run.js'
import { makeProject } from '../support/project.js'

const fixtures = join(import.meta.dirname, 'fixtures')

/** A project with the stand-in programs, the named eval files of `fixtures/`, and `files`. */
export function projectWith(evalFiles, files = {}, env = {}) {
  const wanted = (name) => !name.endsWith('.eval.test.ts') || evalFiles.includes(name.split('.')[0])
  const names = readdirSync(fixtures).filter(wanted)
  const own = names.map((name) => [name, readFileSync(join(fixtures, name))])
  return makeProject({ ...Object.fromEntries(own), ...files }, env)
}

/** Re-scores a run with today's eval files, and gives the new records. */
export async function rescored(project, run) {
  const { stdout } = await project.cli(['rescore', run.id, '--json'])
  return project.records(new RunReader(JSON.parse(stdout).dir))
}

/** The paths of all files under a folder. */
export const filesUnder = (dir) =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory())
    .map((entry) => join(entry.parentPath, entry.name).slice(dir.length + 1))
    .sort()

/** The ids of the cases that did not pass, with why. */
export const failures = (records) =>
  Object.values(records).flatMap(({ case_id, status, error }) =>
    status === 'passed' ? [] : `${case_id}: ${error?.message}`,
  )
