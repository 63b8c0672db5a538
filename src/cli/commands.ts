import type { CliCommand } from './command.js'

// A command exists only under a task, so the help cannot leave one out.
// Each is loaded when it is asked for, so that a command starts without the others' dependencies.
const BY_TASK = {
  'Write and run evals': {
    init: () => import('./commands/init.js'),
    run: () => import('./commands/run.js'),
    resume: () => import('./commands/resume.js'),
    merge: () => import('./commands/merge.js'),
  },
  'Read a run': {
    list: () => import('./commands/list.js'),
    show: () => import('./commands/show.js'),
    view: () => import('./commands/view.js'),
    report: () => import('./commands/report.js'),
  },
  'Find out what changed': {
    diff: () => import('./commands/diff.js'),
    why: () => import('./commands/why.js'),
    accept: () => import('./commands/accept.js'),
    trend: () => import('./commands/trend.js'),
    sql: () => import('./commands/sql.js'),
  },
  'Try other prompts and models': {
    compare: () => import('./commands/compare.js'),
    judge: () => import('./commands/judge.js'),
    optimize: () => import('./commands/optimize.js'),
  },
  'Check your judges': {
    rescore: () => import('./commands/rescore.js'),
    freeze: () => import('./commands/freeze.js'),
    noise: () => import('./commands/noise.js'),
    calibrate: () => import('./commands/calibrate.js'),
  },
  'Check traces from other tools': {
    import: () => import('./commands/import.js'),
    check: () => import('./commands/check.js'),
    extract: () => import('./commands/extract.js'),
    promote: () => import('./commands/promote.js'),
  },
  'Share and clean up': {
    export: () => import('./commands/export.js'),
    scrub: () => import('./commands/scrub.js'),
    prune: () => import('./commands/prune.js'),
  },
}

const LOADERS: Record<string, () => Promise<{ default: unknown }>> = Object.assign({}, ...Object.values(BY_TASK))

/** The headings of the help, each with the names of its commands. */
export const TASKS: [string, string[]][] = Object.entries(BY_TASK).map(([task, group]) => [task, Object.keys(group)])

/** Every command, in the order of the help. */
export const COMMANDS: string[] = Object.keys(LOADERS)

/** Loads one of `COMMANDS`. */
export async function loadCommand(name: string): Promise<CliCommand> {
  return (await LOADERS[name]?.())?.default as CliCommand
}
