import type { Vitest } from 'vitest/node'
import type { RunResult } from '../store/schema.js'
import { printable } from '../text/format.js'

const MACHINE_READ = new Set(['json', 'junit', 'tap', 'tap-flat'])

/** Prints through Vitest. Stdout is left alone when another reporter may write there for a program to read. */
export function print({ config, logger }: Vitest, text: string): void {
  if (config.reporters.some((reporter) => Array.isArray(reporter) && MACHINE_READ.has(reporter[0]))) logger.error(text)
  else logger.log(text)
}

/** Says what went wrong in keeping a run, and fails the process. */
export function failLoudly(message: string): void {
  process.stderr.write(`\nrunrecord: ${printable(message)}\n`)
  process.exitCode = 1
}

/** Vitest's own exit code is cleared only where a gate has taken over the decision. */
export function setExitCode({ exit_code, gates }: RunResult): void {
  if (exit_code !== 0 || gates.length > 0) process.exitCode = exit_code
}
