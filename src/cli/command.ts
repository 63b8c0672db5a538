import { UserError } from '../errors/user-error.js'

/** A command's flag. `value` names its argument in the help; a flag without one is a switch. */
export interface Flag {
  help: string
  value?: string
  short?: string
  multiple?: true
  /** With `multiple`: the arguments up to the next flag are its values too, as in `--model a b c`. */
  greedy?: true
}

type Flags = Record<string, Flag>
type FlagValues<Given extends Flags> = {
  [Name in keyof Given]: Given[Name] extends { multiple: true }
    ? string[]
    : Given[Name] extends { value: string }
      ? string | undefined
      : boolean
}

/** What a command found. `--json` prints `json`; otherwise `text` is printed. */
export interface CliOutput {
  json: unknown
  text: string
  /** Whether a check or gate failed, which makes the exit code 1. */
  failed?: boolean
}

/** One command of `runrecord`. Every command also takes `--json`, `--runs-dir` and `--help`. */
export interface CliCommand<Given extends Flags = Flags> {
  summary: string
  /** Its positional arguments: `<needed>`, `[optional]`, and `...` after a last one that repeats. */
  args: string
  flags: Given
  /** It throws a `UserError` for bad usage or input. Progress goes to stderr. It gives nothing if it printed itself. */
  run(input: {
    args: string[]
    flags: FlagValues<Given>
    runsDir: string
    json: boolean
  }): Promise<CliOutput | undefined>
}

/** Types a command's flags. */
export function defineCommand<const Given extends Flags>(command: CliCommand<Given>): CliCommand<Given> {
  return command
}

/** A flag's value as a number within limits; undefined if the flag was not given. */
export function numberFlag(
  name: string,
  given: string | undefined,
  { min = 0, max = Number.POSITIVE_INFINITY, whole = false } = {},
): number | undefined {
  if (given === undefined) return undefined
  const value = given.trim() === '' ? Number.NaN : Number(given)
  if (value >= min && value <= max && Number.isFinite(value) && (!whole || Number.isInteger(value))) return value
  const range = Number.isFinite(max) ? `from ${min} to ${max}` : `of at least ${min}`
  throw new UserError(`--${name} needs a ${whole ? 'whole ' : ''}number ${range}, not ${JSON.stringify(given)}.`)
}

/** A flag's value as one of a few words; undefined if the flag was not given. */
export function choiceFlag<const Choice extends string>(
  name: string,
  given: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  if (given === undefined || choices.includes(given as Choice)) return given as Choice | undefined
  throw new UserError(`--${name} needs one of ${choices.join(', ')}, not ${JSON.stringify(given)}.`)
}
