// Commands that execute cases do so through the user's own Vitest, in a process of its own.
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { UserError } from '../errors/user-error.js'
import { LAUNCH_VARIABLE, type LaunchOrder } from '../plugin/launch-order.js'
import { RunReader } from '../store/open-run.js'
import { findVitest } from '../user-modules/import.js'

/** The variable that tells the generated config of `runrecord run` which module to import. */
export const SUITE_VARIABLE = 'RUNRECORD_SUITE'
const SUITE_CONFIG = new URL('./suite-config.js', import.meta.url).href

/** How to start Vitest. */
export interface Launch {
  order: Omit<LaunchOrder, 'replyTo'>
  /** Further arguments for `vitest run --project evals`, such as file filters or `--config`. */
  args?: readonly string[]
  env?: Record<string, string>
  /** Where Vitest's own output goes. With `none` it is shown only if no run comes of it. */
  output: 'stdout' | 'stderr' | 'none'
}

function vitestProgram(): string {
  const vitest = findVitest()
  if (vitest) return join(dirname(vitest), 'vitest.mjs')
  throw new UserError('Vitest is not installed. Install it: npm install --save-dev vitest')
}

/** Runs the evals project once, and opens the run that it made. Failed cases are no error here. */
export async function launchVitest({ order, args = [], env, output }: Launch): Promise<RunReader> {
  const folder = mkdtempSync(join(tmpdir(), 'runrecord-launch-'))
  const [orderFile, replyTo] = [join(folder, 'order.json'), join(folder, 'run')]
  try {
    writeFileSync(orderFile, JSON.stringify({ ...order, replyTo }))
    // Not through `spawnTree`: Vitest has to stay in the terminal's process group, so that on Ctrl-C it finishes its run.
    const { all, exitCode } = await execa(process.execPath, [vitestProgram(), 'run', '--project', 'evals', ...args], {
      // A run id names one run, and the one that a command works on has it already.
      env: { RUNRECORD_RUN_ID: '', ...env, [LAUNCH_VARIABLE]: orderFile, [SUITE_VARIABLE]: SUITE_CONFIG },
      stdio: output === 'none' ? ['ignore', 'pipe', 'pipe'] : ['ignore', output === 'stdout' ? 1 : 2, 2],
      all: output === 'none',
      reject: false,
    })
    if (existsSync(replyTo)) return new RunReader(readFileSync(replyTo, 'utf8'))
    throw new UserError(
      `Vitest ended with exit code ${exitCode} before it started a run. Fix what it reports, ` +
        `until \`vitest run --project evals\` works in this folder.${all ? `\n\n${String(all).slice(-4000)}` : ''}`,
    )
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}

/** The arguments that make Vitest choose the files and tests that a stored run had. */
export function sameSelection({ config }: RunReader): string[] {
  const place = config.vitest_args
  if (!config.partial) return place
  return [
    ...place,
    ...config.files.map((file) => (file.startsWith('-') ? `./${file}` : file)),
    ...(config.name_pattern === null ? [] : [`--testNamePattern=${config.name_pattern}`]),
  ]
}
