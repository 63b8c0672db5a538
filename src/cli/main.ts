#!/usr/bin/env node
import { resolve } from 'node:path'
import { didYouMean, isUserError, UserError } from '../errors/user-error.js'
import { ownVersion } from '../store/create-run.js'
import { addSecretsOfEnv } from '../store/credentials.js'
import { codeOf, writeFailure } from '../store/files.js'
import { defaultRunsDir } from '../store/find-runs.js'
import { asStored } from '../store/write.js'
import { printable } from '../text/format.js'
import type { CliCommand } from './command.js'
import { COMMANDS, loadCommand } from './commands.js'
import { helpFor, overview, parseUsage } from './usage.js'

async function main([name, ...argv]: string[]): Promise<void> {
  if (name === '--version' || name === '-v') return console.log(ownVersion())
  if (name === 'help' && argv[0]) return main([argv[0], '--help'])
  if (name === undefined || ['help', '--help', '-h'].includes(name)) return console.log(await overview())
  if (!COMMANDS.includes(name))
    throw new UserError(`Unknown command "${name}".${didYouMean(name, COMMANDS)} See \`runrecord --help\`.`)

  const command = await loadCommand(name)
  const { args, flags } = parseUsage(name, command, argv)
  if (flags.help) return console.log(helpFor(name, command))
  addSecretsOfEnv(process.env)
  const runsDir = typeof flags['runs-dir'] === 'string' ? resolve(flags['runs-dir']) : defaultRunsDir()
  const output = await command.run({
    args,
    flags: flags as Parameters<CliCommand['run']>[0]['flags'],
    runsDir,
    json: flags.json === true,
  })
  if (!output) return
  // A provider may echo a key in an error, and what is printed ends up in the logs of CI.
  console.log(asStored(flags.json ? JSON.stringify(output.json, null, 2) : output.text))
  if (output.failed) process.exitCode = 1
}

// A reader such as `head` may close the pipe early.
process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? undefined : 2))

main(process.argv.slice(2)).catch((thrown: NodeJS.ErrnoException) => {
  const error = thrown.code === 'ENOSPC' ? writeFailure(thrown.path ?? 'a file', thrown) : thrown
  const { message, stack } = error
  // The system's own refusals name their file. Anything else is a fault of ours, and its stack helps to report it.
  console.error(`runrecord: ${printable(asStored('syscall' in error || isUserError(error) ? message : String(stack)))}`)
  process.exitCode = 2
})
