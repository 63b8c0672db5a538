import type { Flag } from './command.js'

/** The `--run-id` flag of the commands that make a run. */
export const runIdFlag = {
  value: 'id',
  help: "The run's id (default: RUNRECORD_RUN_ID, or the time)",
} as const satisfies Flag

/** The id that `--run-id` or the environment gives; undefined if neither does. */
export const runIdOf = (given: string | undefined): string | undefined =>
  given ?? (process.env.RUNRECORD_RUN_ID || undefined)
