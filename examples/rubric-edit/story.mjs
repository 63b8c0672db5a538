// Tells the story with real commands, in a temporary git repository, against scripted models on loopback.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { execa } from 'execa'
import { scriptedProvider } from 'vitest-runrecord/testing'
import { script } from './models.mjs'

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
const cwd = mkdtempSync(join(tmpdir(), 'rubric-edit-'))
const provider = await scriptedProvider(script)
const git = (...args) =>
  execa(
    'git',
    ['-c', 'user.name=Example', '-c', 'user.email=example@example.com', '-c', 'commit.gpgsign=false', ...args],
    { cwd },
  )
const say = (text) => console.log(`\n# ${text}`)

/** Runs a command and prints what `shown` picks from its output. Any other exit code than `exits` ends the story. */
async function run([program, ...args], { exits = 0, env = {}, shown = /.*/s } = {}) {
  console.log(`$ ${[program, ...args].map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')}`)
  const { all, exitCode } = await execa(process.execPath, [programs[program], ...args], {
    cwd,
    env: { ...provider.env, AGENT_EVAL_RUNS_DIR: 'eval/runs', RUNRECORD_MODE: 'live', NO_COLOR: '1', ...env },
    all: true,
    reject: false,
  })
  if (exitCode !== exits) throw new Error(`Expected exit code ${exits}, got ${exitCode}:\n${all}`)
  console.log(`${shown.exec(all)?.[0] ?? all}\n(exit code ${exitCode})`)
}

const suite = (id) =>
  run(['vitest', 'run', '--project', 'evals', '--reporter=dot'], {
    exits: 1,
    env: { RUNRECORD_RUN_ID: id },
    shown: /^ +Evals .*\n +Pass rate .*/m,
  })
const agentCalls = () => provider.requests.filter(({ model }) => model === 'support-model').length

try {
  cpSync(join(here, 'project'), cwd, { recursive: true })
  for (const [name, folder] of Object.entries(packages)) {
    mkdirSync(dirname(join(cwd, 'node_modules', name)), { recursive: true })
    symlinkSync(folder, join(cwd, 'node_modules', name), 'junction')
  }
  writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }\n')
  writeFileSync(join(cwd, '.gitignore'), 'node_modules\n')
  await git('init')
  await git('add', '.')
  await git('commit', '-m', 'Add the support evals')

  say('Monday. The suite runs, and a sample of its outputs is frozen.')
  await suite('monday')
  await run(['runrecord', 'freeze', 'monday', '--name', 'support', '--size', '60'])

  say('That evening the rubric is shortened. On Tuesday the number is up.')
  cpSync(join(here, 'helpful.edited.md'), join(cwd, 'helpful.md'))
  await git('add', '.')
  await git('commit', '-m', 'Simplify the rubric')
  await suite('tuesday')
  const before = agentCalls()

  say('Did the agent improve?')
  await run(['runrecord', 'diff', 'monday', 'tuesday', '--flips', '2'])

  say("Monday's outputs under Tuesday's judge give Tuesday's number, so all of the gain is the judge's.")
  await run(['runrecord', 'rescore', 'monday', '--judge', 'helpful.md'], { shown: /^ +Re-scored .*\n.*/m })

  say("It is not the judge's own noise.")
  await run(['runrecord', 'noise', 'support', '--judge', 'helpful.md', '--repeats', '2'])

  say('This check in CI would have stopped the edit. It also shows that the new rubric can be talked into a pass.')
  const check = ['runrecord', 'rescore', '--frozen-set', 'support', '--from', 'helpful.md@HEAD~1', '--to', 'helpful.md']
  await run(check, { exits: 1 })

  say('To keep the edit, someone has to say why, in a committed file.')
  await run([...check, '--rationale', 'Tone now counts for more than the amount'], { shown: /^ +Rationale .*/ms })

  say(`Calls to the agent's model since Tuesday's run: ${agentCalls() - before}`)
} finally {
  await provider.close()
  rmSync(cwd, { recursive: true, force: true })
}
