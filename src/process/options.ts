import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { checkOptions } from '../options/check.js'
import { between, either, FLAG, mapOf, type OptionRule, oneOf, STRING } from '../options/rules.js'
import type { Step } from '../record/schema.js'
import { isSafeName } from '../store/folders.js'
import type { FormatName } from '../traces/format.js'

/** The options of `run.exec`. */
export interface ExecOptions {
  /** Variables to add to the test's own. `undefined` takes one away. */
  env?: Record<string, string | undefined>
  /** The folder to run in, from the workspace if there is one, or else from the project's root. */
  cwd?: string
  /** What the command reads on stdin. */
  input?: string | Uint8Array
  /** Milliseconds after which the command is killed, with all that it started. The test goes on. */
  timeout?: number
  /** The step's name; by default `step-1`, `step-2` and so on. */
  id?: string
  /** The trace format of stdout, which is detected by default. `text` reads nothing from it. */
  format?: FormatName | 'text'
  /**
   * Records and replays the command's model calls. `true` points the providers' base-URL variables at a proxy on
   * loopback. An object names the variables to point there, each with its upstream URL. The presets use
   * it unasked where it cannot break their program, unless this is `false`.
   */
  proxy?: boolean | Record<string, string>
  /** Gives the command an OTLP/HTTP receiver on loopback, and reads its spans into the record. */
  otlp?: boolean
}

/** How a command ended. */
export interface ExecResult {
  /** Null if a signal ended it. */
  exitCode: number | null
  signal: string | null
  /** Whether the `timeout` option ended it. */
  timedOut: boolean
  /** Past 1 MiB, its first and last 512 KiB. The log file has all of it. */
  stdout: string
  stderr: string
  durationMs: number
}

/** A command with its flags set, for `run.exec`. */
export interface Preset {
  command: string
  args: string[]
  options: ExecOptions
  /** The record's `agent`. */
  agent: string
}

/** A command to run. */
export type Command = Omit<Preset, 'agent'> & { agent: string | null }

const isString = (value: unknown): value is string => typeof value === 'string'

/** The rule for each option of `run.exec`. */
export const EXEC_RULES: Record<keyof ExecOptions, OptionRule> = {
  env: mapOf(['a string', (value) => value === undefined || isString(value)], 'an object of strings'),
  cwd: ['a path', isString],
  input: ['a string or bytes', (value) => isString(value) || ArrayBuffer.isView(value)],
  timeout: ['a positive number of milliseconds', between(Number.MIN_VALUE, 2 ** 31 - 1)],
  id: ['a name of letters, digits, "_", "-" and "."', (value) => isString(value) && isSafeName(value)],
  format: oneOf(['claude-code', 'codex', 'statelog', 'otlp', 'text']),
  proxy: either(FLAG, mapOf(STRING, 'variables with their upstream URLs')),
  otlp: FLAG,
}

function checked(options: unknown): ExecOptions {
  checkOptions('run.exec()', options, EXEC_RULES)
  return options as ExecOptions
}

/** The command that the arguments of `run.exec` name. */
export function readCommand(first: unknown, second: unknown, third: unknown): Command {
  const preset = first as Preset | undefined
  if (isString(preset?.command) && Array.isArray(preset.args)) {
    const [own, given] = [checked(preset.options), checked(second ?? {})]
    return { ...preset, options: { ...own, ...given, env: { ...own.env, ...given.env } } }
  }
  const [args, options] = third === undefined && isObject(second) ? [[], second] : [second ?? [], third]
  if (!isString(first) || first === '' || !Array.isArray(args) || !args.every(isString)) {
    throw new UserError("run.exec() takes a program and an array of strings: run.exec('python3', ['agent.py']).")
  }
  if ([first, ...args].some((text) => text.includes('\0')))
    throw new UserError('run.exec(): an argument cannot hold a NUL character. Pass that text as the input option.')
  return { command: first, args: [...args], options: checked(options ?? {}), agent: null }
}

/** What `run.exec` gives for a step, whether it ran now or is stored. */
export function resultOf(step: Step): ExecResult {
  return {
    exitCode: step.exit_code,
    signal: step.signal,
    timedOut: step.timed_out,
    stdout: step.stdout ?? '',
    stderr: step.stderr ?? '',
    durationMs: step.duration_ms ?? 0,
  }
}
