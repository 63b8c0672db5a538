// Scratch projects that use the built package, and real Vitest and `runrecord` in subprocesses.
import {
  linkSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { inject } from 'vitest'
import { findRuns } from '../../src/store/find-runs.js'

export const repo = fileURLToPath(new URL('../..', import.meta.url))
export const vitestBin = join(repo, 'node_modules/vitest/vitest.mjs')

/** Variables such as CI change Vitest's reporter, and real keys must never reach a test. */
export const cleanEnv = {
  PATH: process.env.PATH,
  HOME: process.env.HOME,
  NO_COLOR: '1',
  // From Node 22 on, this spares each subprocess compiling Vitest and the SDKs again.
  NODE_COMPILE_CACHE: join(inject('scratch'), 'compile-cache'),
  OPENAI_AGENTS_DISABLE_TRACING: '1',
  LANGSMITH_TRACING: 'false',
  AWS_EC2_METADATA_DISABLED: 'true',
}

/** Variables that give eval files `heldLimit`, for a time limit that passes when the test says so. */
export const HELD_LIMITS = { NODE_OPTIONS: `--import=${new URL('held-limits.mjs', import.meta.url)}` }

/** A `vitest.config.ts`, given the source text of the plugin's options and of Vitest's `test` options. */
export const configWith = (options = '', test = '{}') => `import { defineConfig } from 'vitest/config'
import { evals } from 'vitest-runrecord/plugin'
export default defineConfig({ plugins: [evals(${options})], test: ${test} })
`

/** Flags for Vitest's JSON report, which 4 prints and 5 writes to a file unless told where. */
export const JSON_REPORT = ['--reporter=json', '--outputFile=report.json']

/** Hard links cost far less than copies. All projects share their content, so a test must not write to one. */
function linkFiles(from, to) {
  mkdirSync(to, { recursive: true })
  for (const entry of readdirSync(from, { withFileTypes: true }))
    (entry.isDirectory() ? linkFiles : linkSync)(join(from, entry.name), join(to, entry.name))
}

/** A project with these files, and a default config unless they hold one (or `'vitest.config.ts': null`). */
export function makeProject(files = {}, baseEnv = {}, folder = 'project') {
  const outer = realpathSync(mkdtempSync(join(inject('scratch'), 'p-')))
  const dir = join(outer, folder)
  const path = (file) => join(dir, file)
  const write = (more) => {
    for (const [file, content] of Object.entries(more)) {
      if (content === null) continue
      mkdirSync(dirname(path(file)), { recursive: true })
      writeFileSync(path(file), content)
    }
  }
  // The checkout's packages are found one folder up, and this package is installed as users have it.
  symlinkSync(realpathSync(join(repo, 'node_modules')), join(outer, 'node_modules'))
  linkFiles(join(inject('scratch'), 'package'), path('node_modules/vitest-runrecord'))
  write({ 'package.json': '{ "type": "module" }', 'vitest.config.ts': configWith(), ...files })

  const node = (args, env = {}, options = {}) =>
    execa(process.execPath, args, {
      cwd: dir,
      env: { ...cleanEnv, ...baseEnv, ...env },
      extendEnv: false,
      reject: false,
      all: true,
      stdin: 'ignore',
      ...options,
    })
  const runs = () => findRuns(path('eval/runs'))
  return {
    dir,
    path,
    write,
    read: (file) => readFileSync(path(file), 'utf8'),
    /** Each gives execa's subprocess: await it for `exitCode`, `stdout`, `stderr` and `all`. */
    node,
    vitest: (args, env?, options?) => node([vitestBin, ...args], env, options),
    evals: (args = [], env?, options?) => node([vitestBin, 'run', '--project', 'evals', ...args], env, options),
    cli: (args, env?, options?) => node([path('node_modules/vitest-runrecord/dist/cli.js'), ...args], env, options),
    git: (...args) =>
      execa(
        'git',
        ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false', ...args],
        { cwd: dir },
      ),
    /** The project's runs, newest first. */
    runs,
    /** The newest run's records by case id; for a case with several, the last. */
    records: (run = runs()[0]) => Object.fromEntries([...run.cases()].flat().map((record) => [record.case_id, record])),
  }
}
