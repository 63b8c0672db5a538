// Writes the `eval` folder of a new format version's fixture, by running the built package on the project beside it:
// node test/compatibility/make-fixture.mjs v3
import { once } from 'node:events'
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:http'
import { hostname, tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import fastGlob from 'fast-glob'
import { scriptedProvider } from '../../dist/testing.js'

const repo = join(import.meta.dirname, '../..')
const fixture = join(import.meta.dirname, 'fixtures', process.argv[2] ?? '')
if (!existsSync(join(fixture, 'vitest.config.ts')) || existsSync(join(fixture, 'eval'))) {
  console.error('Name a folder of test/compatibility/fixtures that holds the project, and no eval folder yet.')
  process.exit(2)
}

const outer = realpathSync(mkdtempSync(join(tmpdir(), 'runrecord-fixture-')))
const cwd = join(outer, 'project')
cpSync(fixture, cwd, { recursive: true })
writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }')
symlinkSync(realpathSync(join(repo, 'node_modules')), join(outer, 'node_modules'))
for (const part of ['package.json', 'dist'])
  cpSync(join(repo, part), join(cwd, 'node_modules/vitest-runrecord', part), { recursive: true })

const provider = await scriptedProvider(({ input, turn, system, lastUser, toolResults }) => {
  if (input.startsWith('Greet')) return system.includes('English') ? 'Hello' : 'Bonjour'
  if (lastUser === 'Thanks') return 'You are welcome.'
  if (input === 'Use every tool' && toolResults.length === 0)
    return { toolCalls: ['read_policy', 'delete_order', 'send_mail'].map((name) => ({ name, arguments: {} })) }
  if (input === 'Say a lot') return 'word '.repeat(3300)
  if (turn === 0) return { toolCalls: [{ name: 'issue_refund', arguments: '{"cents": "42"}' }] }
  return system.includes('Apologise') ? 'Sorry. Refunded.' : 'Refunded.'
})
const odd = createServer((_, reply) => reply.end('Not a reply that can be decoded.')).listen(0, '127.0.0.1')
await once(odd, 'listening')
const urls = { MODEL_URL: provider.url, ODD_URL: `http://127.0.0.1:${odd.address().port}` }
const node = (args, env, reject = true) =>
  execa(process.execPath, args, {
    cwd,
    reject,
    extendEnv: false,
    env: { PATH: process.env.PATH, ...urls, ...env },
  })
const evals = (id, env, ...args) =>
  node(
    [join(repo, 'node_modules/vitest/vitest.mjs'), 'run', '--project=evals', ...args],
    { RUNRECORD_RUN_ID: id, ...env },
    !env.CRASH && !env.FAILS,
  )
const CLI = 'node_modules/vitest-runrecord/dist/cli.js'
const cli = (line, ...args) => node([CLI, ...line.split(' '), ...args])

await evals('shard', { SUITE: 'long' }, '--shard=1/1')
await cli('prune --compress-after 0')
await evals('killed', { CRASH: '1' })
await evals('whole', { RUNRECORD_MODE: 'auto' })
await cli('rescore whole')
await cli('judge whole whole --model tie.mjs --goal', 'Refund the mug')
await cli('freeze whole --name golden')
await cli('noise golden --judge polite.mjs')
await cli('rescore --frozen-set golden --from polite.mjs --to noted.mjs --rationale', 'The note is what counts.')
await cli('optimize --prompt support.md --proposer proposer.mjs --iterations 1')
await cli('run --agent echo.mjs --run-id inputs --name echo --goal', 'Say it back')
await evals('talked', { SUITE: 'talk', FAILS: '1' }, '-u')
await evals('english', { SUITE: 'drift' })
writeFileSync(join(cwd, 'greet.md'), 'Speak French.\n')
await evals('french', { SUITE: 'drift', FAILS: '1' })
await node([CLI, 'why', 'english', 'french'], { SUITE: 'drift' })
await cli('accept french --reason', 'We have moved.')
await cli('promote chat.json --to eval/promoted.yaml')
await provider.close()
odd.close()

const view = cli('view --port 0 --reviewer model-labelled')
const [url] = /http:\S+/.exec(await once(view.stdout, 'data'))
for (const change of [{ trial: 1, grader: 'test', verdict: 'FAIL' }, { comment: 'Sent the amount as text.' }]) {
  const body = JSON.stringify({ case_id: 'shop/refund', ...change })
  await fetch(`${url}api/review?run=whole`, { method: 'POST', headers: { 'content-type': 'application/json' }, body })
}
view.kill()
await view.catch(() => {})

// The test puts its own folder in the place of `/project`.
const LEFT_OUT = ['**/.gitignore', '**/report*.html', '**/.cache/{prices,totals,trend}', '**/.vite']
for (const file of fastGlob.sync('eval/**', { cwd, dot: true, ignore: LEFT_OUT })) {
  const text = readFileSync(join(cwd, file), 'latin1')
  mkdirSync(dirname(join(fixture, file)), { recursive: true })
  const portable = text.replaceAll(cwd, '/project').replaceAll(`"host": "${hostname()}"`, '"host": "example"')
  writeFileSync(join(fixture, file), portable, 'latin1')
}
rmSync(outer, { recursive: true })
