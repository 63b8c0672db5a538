import { didYouMean, UserError } from '../errors/user-error.js'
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
   * loopback. An object names the variables to point there, each with its upstream URL.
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

const FORMATS = ['claude-code', 'codex', 'statelog', 'otlp', 'text']
const isString = (value: unknown): value is string => typeof value === 'string'
const isMapOf = (value: unknown, fits: (member: unknown) => boolean): boolean =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && Object.values(value).every(fits)

const CHECKS: Record<keyof ExecOptions, [expected: string, fits: (value: unknown) => boolean]> = {
  env: ['an object of strings', (value) => isMapOf(value, (one) => one === undefined || isString(one))],
  cwd: ['a path', isString],
  input: ['a string or bytes', (value) => isString(value) || ArrayBuffer.isView(value)],
  timeout: ['a positive number of milliseconds', (value) => typeof value === 'number' && value > 0 && value < 2 ** 31],
  id: ['a name of letters, digits, "_", "-" and "."', (value) => isString(value) && isSafeName(value)],
  format: [`one of ${FORMATS.join(', ')}`, (value) => FORMATS.includes(value as string)],
  proxy: ['true, or variables with their upstream URLs', (value) => value === !!value || isMapOf(value, isString)],
  otlp: ['true or false', (value) => typeof value === 'boolean'],
}

function checked(options: unknown): ExecOptions {
  if (!isMapOf(options, () => true)) throw new UserError('run.exec() takes its options as an object.')
  for (const [key, value] of Object.entries(options as object)) {
    const names = Object.keys(CHECKS)
    if (!names.includes(key)) {
      throw new UserError(
        `run.exec() has no option "${key}".${didYouMean(key, names) || ` The options are ${names.join(', ')}.`}`,
      )
    }
    const [expected, fits] = CHECKS[key as keyof ExecOptions]
    if (value !== undefined && !fits(value)) throw new UserError(`run.exec(): ${key} must be ${expected}.`)
  }
  return options as ExecOptions
}

/** The command that the arguments of `run.exec` name. */
export function readCommand(first: unknown, second: unknown, third: unknown): Command {
  const preset = first as Preset | undefined
  if (isString(preset?.command) && Array.isArray(preset.args)) {
    const [own, given] = [checked(preset.options), checked(second ?? {})]
    return { ...preset, options: { ...own, ...given, env: { ...own.env, ...given.env } } }
  }
  const [args, options] = third === undefined && isMapOf(second, () => true) ? [[], second] : [second ?? [], third]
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
