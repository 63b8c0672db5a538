// The part of the set-up that needs Vitest's resolved projects.

import { dirname, posix, resolve } from 'node:path'
import type { Vitest } from 'vitest/node'
import { compileCacheEnv } from '../host/node/compile-cache.js'
import { fromRoot, isInside } from '../paths/paths.js'
import { DEFAULT_RUNS_DIR } from '../store/find-runs.js'
import { followReadFiles } from './changed.js'
import { MergeReporter } from './merge-reporter.js'
import { EvalsReporter } from './reporter.js'
import { shardByCase } from './shards.js'
import type { Setup } from './start-run.js'

/** The project's name. */
export const PROJECT = 'evals'

const DEFAULT_INCLUDE = ['**/*.eval.test.?(c|m)[jt]s?(x)']
// Each project loads the config, and so this module, anew.
const ATTACHED = Symbol.for('vitest-runrecord.attached')

/** Evals cost money, so they run only when `--project` names them. */
function isAskedFor(vitest: Vitest): boolean {
  const matches = (filter: string): boolean =>
    new RegExp(`^${filter.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*')}$`, 'i').test(PROJECT)
  return [vitest.config.project]
    .flat()
    .some((filter) => typeof filter === 'string' && filter !== '*' && matches(filter))
}

/** Keeps eval files to the evals project, and adds its setup file and reporter. It acts once for each Vitest. */
export function attach(
  vitest: Vitest,
  given: Pick<Setup, 'options' | 'order' | 'hasOwnReporter'>,
  setupFile: string,
): void {
  const { options } = given
  if (ATTACHED in vitest.projects) return
  Object.defineProperty(vitest.projects, ATTACHED, {})
  const include = options.include ?? DEFAULT_INCLUDE
  const runsDir = resolve(vitest.config.root, options.runsDir ?? DEFAULT_RUNS_DIR)

  for (const project of vitest.projects) {
    const { config } = project
    // An agent's artifacts may be named like tests.
    const folder = config.dir ?? config.root
    const artifacts = isInside(folder, runsDir) ? [posix.join(fromRoot(folder, runsDir), '**/cases/**')] : []
    config.exclude = [...config.exclude, ...artifacts, ...(project.name === PROJECT ? [] : include)]
    if (project.name !== PROJECT) continue

    config.include = isAskedFor(vitest) ? include : []
    config.includeSource = []
    // A pattern for all eval files is there for the unit tests' sake. One for some of them is meant.
    config.exclude = config.exclude.filter((glob) => !/^(?:\*\*\/)?\*\.eval\.(?:test\.)?[^/]*$/.test(glob))
    // Vitest 4 would run the root's global setup a second time for a project that inherits it.
    if (config !== vitest.config)
      config.globalSetup = [config.globalSetup].flat().filter((file) => !vitest.config.globalSetup.includes(file))
    if (!isAskedFor(vitest) && process.argv.some((arg) => /^[^-*].*\.eval\.test\.\w+$/.test(arg))) {
      vitest.logger.warn('Eval files run only with --project evals.')
    }
    if (vitest.config.mergeReports)
      vitest.config.reporters.push(new MergeReporter(vitest, project, options, runsDir) as never)
    if (vitest.config.mergeReports || !isAskedFor(vitest)) continue

    followReadFiles(project, runsDir, options.name ?? null)
    config.setupFiles = [setupFile, ...config.setupFiles]
    // V8 cannot measure the coverage of code from its cache.
    const { cache, coverage } = vitest.config
    if (cache && !coverage.enabled) config.env = { ...compileCacheEnv(cache.dir), ...config.env }
    // Ours must finish before the user's setup files make their clients.
    config.sequence.setupFiles = vitest.config.sequence.setupFiles = 'list'
    // A failure's stack should end in the user's code, not in our wrapper around it.
    const { onStackTrace } = config
    config.onStackTrace = (error, frame) =>
      dirname(frame.file) === dirname(setupFile) ? false : onStackTrace?.(error, frame)
    // A dataset's tags are not declared in the config.
    config.strictTags = vitest.config.strictTags = false
    config.maxConcurrency = Math.max(config.maxConcurrency, options.concurrency ?? 0)
    vitest.config.reporters.push(
      new EvalsReporter({
        vitest,
        project,
        ...given,
        runsDir,
        beforeSharding: shardByCase(vitest, project),
      }) as never,
    )
  }
}
