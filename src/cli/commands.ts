import type { Command } from './command.js'

/** Every command, in the order of the help. Each is the default export of `commands/<name>.ts`. */
export const COMMANDS = [
  'init',
  'list',
  'show',
  'resume',
  'diff',
  'rescore',
  'freeze',
  'noise',
  'trend',
  'sql',
  'prune',
  'run',
  'import',
  'extract',
  'check',
  'report',
  'view',
  'export',
  'scrub',
  'judge',
  'compare',
  'optimize',
  'merge',
]

/** Loads one command, so that a command starts without the others' dependencies. */
export async function loadCommand(name: string): Promise<Command> {
  return (await import(`./commands/${name}.ts`)).default
}
