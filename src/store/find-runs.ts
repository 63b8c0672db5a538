import { existsSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { catchUserError, didYouMean, UserError } from '../errors/user-error.js'
import { IN_EVAL, IN_RUN } from './layout.js'
import { type OpenOptions, RunReader, type StoredRun, warnOfDamage } from './open-run.js'
import { openIndexed } from './run-index.js'
import { isSameSuite, type SuiteKey } from './same-suite.js'
import { entriesOf } from './walk.js'

/** Where runs are kept, from the project's root, unless a setting says otherwise. */
export const DEFAULT_RUNS_DIR = `eval/${IN_EVAL.runs}`

/** `AGENT_EVAL_RUNS_DIR`, or else the nearest `eval/runs` from the working directory up to the project's root. */
export function defaultRunsDir(): string {
  if (process.env.AGENT_EVAL_RUNS_DIR) return resolve(process.env.AGENT_EVAL_RUNS_DIR)
  for (let folder = process.cwd(); ; folder = dirname(folder)) {
    if (existsSync(join(folder, DEFAULT_RUNS_DIR))) return join(folder, DEFAULT_RUNS_DIR)
    if (existsSync(join(folder, 'package.json')) || folder === dirname(folder)) return resolve(DEFAULT_RUNS_DIR)
  }
}

/** Whether a folder is a run's directory. */
export const isRun = (dir: string): boolean => existsSync(join(dir, IN_RUN.config))

/** Folders that start with a dot hold the replay cache and other work that is not a run of the suite. */
export function runFolders(runsDir: string, depth = 0): string[] {
  return entriesOf(runsDir)
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => join(runsDir, entry.name))
    .flatMap((dir) => (isRun(dir) ? [dir] : depth === 0 ? runFolders(dir, 1) : []))
}

/** Orders runs oldest first. */
export function byAge(a: StoredRun, b: StoredRun): number {
  const [first, second] = [`${a.config.started_at} ${a.id}`, `${b.config.started_at} ${b.id}`]
  return Number(first > second) - Number(first < second)
}

/** The runs in a folder, newest first. One that cannot be opened goes to `onDamage`, by default a warning. */
export function findRuns(runsDir: string, options: OpenOptions = {}): RunReader[] {
  const { onDamage = warnOfDamage } = options
  // Nothing may be added to a run for the sake of its re-scores.
  const isIndexed = basename(runsDir) !== IN_RUN.rescores
  const runs = runFolders(runsDir).flatMap((dir) => {
    const open = (): RunReader => (isIndexed ? openIndexed(dir, runsDir, options) : new RunReader(dir, options))
    return catchUserError(open, (error) => void onDamage(error)) ?? []
  })
  return runs.sort((a, b) => byAge(b, a))
}

/** The runs in a folder (by default `AGENT_EVAL_RUNS_DIR` or `eval/runs`), newest first. */
export async function listRuns(runsDir: string = defaultRunsDir(), options?: OpenOptions): Promise<StoredRun[]> {
  return findRuns(runsDir, options)
}

/** Whether a run may stand as a baseline or in a trend without being named. */
export function isComparable(run: StoredRun): boolean {
  return run.status === 'complete' && run.config.shard === null && !run.config.partial && !run.result?.partial
}

/**
 * The run that an id, a path, `latest` or `previous` names; the last two also as `<eval-name>/latest`. With
 * `comparable`, they pass over runs that are incomplete or filtered. They count within `suite`, by default the newest
 * run's.
 */
export function findRun(
  ref: string,
  runsDir: string,
  options: { comparable?: boolean; suite?: SuiteKey } = {},
): RunReader {
  const age = ['latest', 'previous'].indexOf(basename(ref))
  if (age !== -1) {
    const folder = resolve(runsDir, dirname(ref))
    const all = findRuns(folder)
    // A merged run starts when its first shard did, and stands in for them all.
    const parents = new Set(all.flatMap((run) => (run.config.shard ? [] : run.config.parents)))
    const runs = all.filter((run) =>
      options.comparable ? isComparable(run) : !(run.config.shard && parents.has(run.id)),
    )
    const suite = options.suite ?? runs[0]?.config
    const run = suite && runs.filter((one) => isSameSuite(one.config, suite))[age]
    if (run) return run
    const kind = options.comparable ? 'complete, unfiltered run' : 'run'
    const fix = options.comparable ? 'Name a run by its id (see `runrecord list`), or run' : 'Run'
    throw new UserError(`${folder} has no ${ref} ${kind}. ${fix} \`vitest run --project evals\`.`)
  }
  const direct = [resolve(runsDir, ref), resolve(ref)].find(isRun)
  if (direct) return new RunReader(direct)

  const folders = runFolders(runsDir)
  const exact = folders.filter((dir) => basename(dir) === ref)
  const found = exact.length > 0 ? exact : folders.filter((dir) => ref.length > 3 && basename(dir).startsWith(ref))
  if (found.length === 1) return new RunReader(found[0] as string)
  if (found.length > 1)
    throw new UserError(`"${ref}" names several runs. Give one of these paths:\n${found.slice(0, 10).join('\n')}`)
  const hint = didYouMean(ref, ['latest', ...folders.map((dir) => basename(dir))])
  throw new UserError(`There is no run "${ref}" in ${runsDir}.${hint} \`runrecord list\` shows the runs.`)
}
