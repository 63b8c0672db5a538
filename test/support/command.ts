import { loadCommand } from '../../src/cli/commands.js'
import { parseUsage } from '../../src/cli/usage.js'

/** Runs a command of `runrecord` in this process, where neither its working folder nor its exit code matters. */
export async function runCommand([name, ...argv], runsDir) {
  const command = await loadCommand(name)
  return command.run({ ...parseUsage(name, command, argv), runsDir, json: false })
}
