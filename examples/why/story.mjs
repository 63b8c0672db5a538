// Tells the story with real commands, in a temporary folder, against a scripted model on loopback.
//   node examples/why/story.mjs [number of cases]
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { scriptedProvider } from 'vitest-runrecord/testing'
import { script } from './model.mjs'

const here = dirname(fileURLToPath(import.meta.url))
const { resolve } = createRequire(import.meta.url)
const packages = {
  vitest: dirname(resolve('vitest/package.json')),
  'vitest-runrecord': dirname(resolve('vitest-runrecord/package.json')),
  '@anthropic-ai/sdk': dirname(resolve('@anthropic-ai/sdk')),
}
const programs = {
  vitest: join(packages.vitest, 'vitest.mjs'),
  runrecord: join(packages['vitest-runrecord'], 'dist/cli.js'),
}
const cwd = mkdtempSync(join(tmpdir(), 'why-'))
const provider = await scriptedProvider(script, { keepRequests: false })
const env = {
  ...provider.env,
  CASES: process.argv[2] ?? '300',
  AGENT_EVAL_RUNS_DIR: 'eval/runs',
  RUNRECORD_MODE: 'live',
  NO_COLOR: '1',
}
const say = (text) => console.log(`\n# ${text}`)

/** Runs a command, and prints what `shown` picks from its output, or else all of it as it comes. */
async function run([program, ...args], shown) {
  console.log(`$ ${program} ${args.join(' ')}`)
  const stdio = shown ? 'pipe' : 'inherit'
  const { stdout, stderr, exitCode } = await execa(process.execPath, [programs[program], ...args], {
    cwd,
    env,
    stdio,
    reject: false,
  })
  // Vitest ends with 1 when a case fails.
  if (exitCode > 1 || shown?.test(stdout) === false) throw new Error(`${program} failed:\n${stdout}\n${stderr}`)
  if (shown) console.log(shown.exec(stdout)[0])
}

const suite = () => run(['vitest', 'run', '--project', 'evals', '--reporter=dot'], /^ +Evals .*\n +Pass rate .*/m)

try {
  cpSync(join(here, 'project'), cwd, { recursive: true })
  for (const [name, folder] of Object.entries(packages)) {
    mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true })
    symlinkSync(folder, join(cwd, 'node_modules', name), 'junction')
  }
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }\n')

  say('The suite on the main branch.')
  await suite()

  say("A pull request edits the prompt in six places, changes the model, and rewords a tool's description.")
  cpSync(join(here, 'change'), cwd, { recursive: true })
  await suite()

  say('Comparing the runs can only name suspects.')
  await run(['runrecord', 'diff'], /^The pass rate .*$/m)

  say('An experiment finds the line.')
  await run(['runrecord', 'why'])
} finally {
  await provider.close()
  rmSync(cwd, { recursive: true, force: true })
}
