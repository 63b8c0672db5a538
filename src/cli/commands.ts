import type { CliCommand } from './command.js'

// Each is loaded when it is asked for, so that a command starts without the others' dependencies.
const LOADERS = {
  init: () => import('./commands/init.js'),
  list: () => import('./commands/list.js'),
  show: () => import('./commands/show.js'),
  resume: () => import('./commands/resume.js'),
  diff: () => import('./commands/diff.js'),
  accept: () => import('./commands/accept.js'),
  why: () => import('./commands/why.js'),
  rescore: () => import('./commands/rescore.js'),
  freeze: () => import('./commands/freeze.js'),
  noise: () => import('./commands/noise.js'),
  calibrate: () => import('./commands/calibrate.js'),
  trend: () => import('./commands/trend.js'),
  sql: () => import('./commands/sql.js'),
  prune: () => import('./commands/prune.js'),
  run: () => import('./commands/run.js'),
  import: () => import('./commands/import.js'),
  extract: () => import('./commands/extract.js'),
  check: () => import('./commands/check.js'),
  report: () => import('./commands/report.js'),
  view: () => import('./commands/view.js'),
  export: () => import('./commands/export.js'),
  scrub: () => import('./commands/scrub.js'),
  judge: () => import('./commands/judge.js'),
  compare: () => import('./commands/compare.js'),
  optimize: () => import('./commands/optimize.js'),
  merge: () => import('./commands/merge.js'),
}

/** Every command, in the order of the help. */
export const COMMANDS: string[] = Object.keys(LOADERS)

/** Loads one of `COMMANDS`. */
export async function loadCommand(name: string): Promise<CliCommand> {
  return (await LOADERS[name as keyof typeof LOADERS]()).default as CliCommand
}
