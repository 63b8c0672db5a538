import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { FORMAT_VERSION } from '../record/blank.js'
import { codeOf, writeFailure } from './files.js'
import { isSafeName } from './folders.js'
import { IN_RUN } from './layout.js'
import type { RunConfig } from './schema.js'
import { writeJson, writeText } from './write.js'
import { thisProcess } from './writer-process.js'

/** This package's version. */
export function ownVersion(): string {
  return createRequire(import.meta.url)('vitest-runrecord/package.json').version
}

/** An id that sorts by time: `20260301-142530-k3x9`, in UTC. */
export function newRunId(): string {
  const stamp = new Date().toISOString().replace(/[-:]/g, '').slice(0, 15).replace('T', '-')
  return `${stamp}-${Math.random().toString(36).slice(2, 6).padEnd(4, '0')}`
}

/** Refuses a run id or eval name that cannot be a folder's name. */
export function checkFolderName(name: string, what: string): void {
  if (isSafeName(name) && name !== 'latest' && name !== 'previous') return
  throw new UserError(
    `${what} ${JSON.stringify(name)} cannot name a folder of runs. ` +
      'Use letters, digits, ".", "_" and "-", and not "latest" or "previous".',
  )
}

/** Makes the folder of all runs, with a `.gitignore` that keeps transcripts out of git. */
export function prepareRunsDir(runsDir: string): void {
  mkdirSync(runsDir, { recursive: true })
  // A folder that is also a project's own must not have all its files ignored.
  if (['.gitignore', '.git', 'package.json'].some((name) => existsSync(join(runsDir, name)))) return
  writeText(join(runsDir, '.gitignore'), '# Transcripts are sensitive.\n*\n')
}

/** Makes a new run's folder under `runsDir` and writes its `config.json`. An existing run is never overwritten. */
export function createRun(runsDir: string, fields: Partial<RunConfig>): { dir: string; config: RunConfig } {
  const config: RunConfig = {
    format_version: FORMAT_VERSION,
    name: null,
    kind: 'run',
    partial: false,
    started_at: new Date().toISOString(),
    mode: null,
    git: { sha: null, dirty: null, branch: null },
    versions: { runrecord: ownVersion(), vitest: null, node: process.versions.node },
    options: {},
    files: [],
    vitest_args: [],
    name_pattern: null,
    shard: null,
    parents: [],
    ...fields,
    run_id: fields.run_id ?? newRunId(),
    process: thisProcess(),
  }
  checkFolderName(config.run_id, 'The run id')
  if (config.name !== null) checkFolderName(config.name, 'The name')
  const dir = join(runsDir, config.name ?? '', config.run_id)
  try {
    // These are kept inside a folder that is ignored already.
    if (config.kind !== 'rescore' && config.kind !== 'candidate') prepareRunsDir(runsDir)
    mkdirSync(dirname(dir), { recursive: true })
  } catch (error) {
    throw writeFailure(dir, error)
  }
  try {
    mkdirSync(dir)
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw writeFailure(dir, error)
    throw new UserError(
      `The run ${dir} already exists, and a run is never overwritten. Choose another run id, or set none.`,
    )
  }
  try {
    writeJson(join(dir, IN_RUN.config), config)
  } catch (error) {
    // The empty folder would hold on to the run's id.
    rmSync(dir, { recursive: true, force: true })
    throw error
  }
  return { dir, config }
}
