import { parseArgs } from 'node:util'
import { didYouMean, UserError } from '../errors/user-error.js'
import type { CliCommand, Flag } from './command.js'
import { COMMANDS, loadCommand, TASKS } from './commands.js'

const COMMON: Record<string, Flag> = {
  json: { help: 'Print JSON' },
  'runs-dir': { value: 'dir', help: 'The folder of runs (default: AGENT_EVAL_RUNS_DIR, or eval/runs)' },
  help: { short: 'h', help: 'Show this help' },
}

function columns(rows: [string, string][], width = Math.max(...rows.map(([left]) => left.length))): string {
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n')
}

/** The help for `runrecord` itself. */
export async function overview(): Promise<string> {
  const width = Math.max(...COMMANDS.map((name) => name.length))
  const rowOf = async (name: string): Promise<[string, string]> => [name, (await loadCommand(name)).summary]
  const groups = TASKS.map(async ([task, names]) => `${task}\n${columns(await Promise.all(names.map(rowOf)), width)}`)
  return [
    'Usage: runrecord <command> [arguments] [flags]',
    'Eval files are run by Vitest: npx vitest run --project evals',
    ...(await Promise.all(groups)),
    'A run is named by its id, its path, `latest` or `previous`. `runrecord <command> --help` lists its flags.\n' +
      'Exit codes: 0 done, 1 a check or gate failed, 2 bad usage or input.',
  ].join('\n\n')
}

/** The help for one command. */
export function helpFor(name: string, command: CliCommand): string {
  const rows = Object.entries({ ...command.flags, ...COMMON }).map(
    ([flag, { short, value, help }]): [string, string] => [
      `${short ? `-${short}, ` : ''}--${flag}${value ? ` <${value}>` : ''}`,
      help,
    ],
  )
  return `Usage: runrecord ${[name, command.args, '[flags]'].filter(Boolean).join(' ')}\n\n${command.summary}\n\n${columns(rows)}`
}

/** A command's arguments and flags, checked against what it declares. */
export function parseUsage(
  name: string,
  command: CliCommand,
  argv: string[],
): { args: string[]; flags: Record<string, unknown> } {
  const known = new Map(Object.entries({ ...command.flags, ...COMMON }))
  const options = Object.fromEntries(
    [...known].map(([flag, { value, short }]) => [
      flag,
      { type: value ? 'string' : 'boolean', ...(short && { short }) } as const,
    ]),
  )
  const flags: Record<string, unknown> = {}
  for (const [flag, { value, multiple }] of known) flags[flag] = multiple ? [] : value ? undefined : false
  const bad = (problem: string): UserError => new UserError(`${problem} See \`runrecord ${name} --help\`.`)

  const args: string[] = []
  let open = args
  const { tokens } = parseArgs({ args: argv, options, strict: false, tokens: true })
  for (const token of tokens) {
    if (token.kind === 'positional') {
      open.push(token.value)
      continue
    }
    open = args
    if (token.kind !== 'option') continue
    const flag = known.get(token.name)
    if (!flag)
      throw bad(
        `Unknown flag ${token.rawName}.${didYouMean(
          token.rawName,
          [...known.keys()].map((one) => `--${one}`),
        )}`,
      )
    const swallowedFlag = !token.inlineValue && /^--[a-z]/.test(token.value ?? '')
    if (flag.value && (token.value === undefined || swallowedFlag))
      throw bad(`${token.rawName} needs a value: <${flag.value}>.`)
    if (!flag.value && token.value !== undefined) throw bad(`${token.rawName} takes no value.`)
    // Keeping only the last would drop a file of rules or a judge without a word.
    if (flag.value && !flag.multiple && flags[token.name] !== undefined) throw bad(`${token.rawName} is given twice.`)
    flags[token.name] = flag.multiple ? [...(flags[token.name] as string[]), token.value] : (token.value ?? true)
    if (flag.greedy) open = flags[token.name] as string[]
  }
  if (flags.help) return { args, flags }

  const declared = command.args.match(/<[^>]+>|\[[^\]]+\]/g) ?? []
  const missing = declared.slice(args.length).find((one) => one.startsWith('<'))
  if (missing) throw bad(`${name} needs ${missing}.`)
  if (args.length > declared.length && !command.args.includes('...'))
    throw bad(`Unexpected argument "${args[declared.length]}".`)
  return { args, flags }
}
