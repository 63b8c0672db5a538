// Runs each command of a release with `--json`, and lists the keys that it prints.
import { once } from 'node:events'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fastGlob from 'fast-glob'

const FILES = {
  'rules.yaml': '- name: looks first\n  expect: toHaveCalledTool\n  args: [lookup]\n',
  'notes.json': '{}',
  // As in the run `french`, so that `why` goes on from its stored tries.
  'greet.md': 'Speak French.\n',
  'kind.md': 'Be brief. Apologise.',
}

const FIRST_LINES = [
  'list',
  'show whole',
  'show whole shop/refund',
  'trend',
  'check whole --rules rules.yaml',
  'report whole --baseline killed -o report.html',
  'export whole --format otlp -o trace.json',
  'import trace.json --run-id imported --name imported',
  'extract statelog.jsonl',
  'scrub whole -o scrubbed',
  'freeze whole --name again --scrub',
  'noise golden --judge polite.mjs',
  'rescore whole --judge noted.mjs',
  'rescore --frozen-set golden --from noted.mjs --to polite.mjs',
  'merge eval/runs/long/shard --run-id merged',
  'resume killed --force',
  'show latest',
  'diff whole latest',
  'judge whole latest --model tie.mjs --goal Refund',
  'run --agent echo.mjs --run-id echoed --name echo --goal Echo',
  'compare --prompt support.md --with kind.md',
  'optimize --resume latest --write',
  'sql FROM(SELECT(1)one)',
  'prune --drop-after 0 --dry-run',
  'view --port 0',
  'init',
]

/** The commands that 0.2 added, and those whose output it added to. */
const LINES_OF_0_2 = [
  'show french --baseline english',
  'show talked',
  'diff english french',
  'why english french',
  'accept french --reason Moved',
  'calibrate whole',
  'promote chat.json --to eval/again.yaml',
  'import chat.json notes.json --skip-unknown --run-id imported --name imported',
  'compare --model claude-haiku-4-5 claude-sonnet-4-5',
]

/** By a release's folder: the stored files that its lines run on. They run in order, since some read what others wrote. */
export const RELEASES = {
  release: { stored: 'v1', lines: FIRST_LINES },
  'release-0.2': { stored: 'v2', lines: LINES_OF_0_2 },
}

/** The model of the fixture's agent. */
export function script({ turn, system }) {
  if (turn === 0) return { toolCalls: [{ name: 'issue_refund', arguments: '{"cents": "42"}' }] }
  return system.includes('Apologise') ? 'Sorry. Refunded.' : 'Refunded.'
}

/** Lines such as `.cases[].id string`. A null says nothing of a key's type, so it gives the key alone. */
export function keysOf(value, path = '') {
  if (value === null) return [path]
  const type = Array.isArray(value) ? 'array' : typeof value
  const inner = typeof value === 'object' ? Object.entries(value) : []
  const below = inner.flatMap(([key, child]) => keysOf(child, type === 'array' ? `${path}[]` : `${path}.${key}`))
  return [...new Set([path, `${path} ${type}`, ...below])]
}

async function printed(subprocess, line) {
  if (line.startsWith('view')) {
    await Promise.race([once(subprocess.stdout, 'data'), subprocess])
    subprocess.kill()
  }
  const { stdout, stderr } = await subprocess
  if (!/^[[{]/.test(stdout)) throw new Error(`runrecord ${line} --json printed no JSON:\n${stdout}\n${stderr}`)
  return JSON.parse(stdout)
}

/** The keys by command line. `cli` starts `runrecord` in `dir`, with `MODEL_URL` set to a provider of `script`. */
export async function keysByCommand(release, dir, cli) {
  const { stored, lines } = RELEASES[release]
  cpSync(join(import.meta.dirname, 'fixtures', stored), dir, { recursive: true })
  cpSync(join(import.meta.dirname, 'fixtures/release/statelog.jsonl'), join(dir, 'statelog.jsonl'))
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(dir, name), text)
  for (const state of fastGlob.sync('eval/runs/.optimize/*/state.json', { cwd: dir, absolute: true }))
    writeFileSync(state, readFileSync(state, 'utf8').replaceAll('"/project', `"${dir}`))
  const keys = {}
  for (const line of lines) keys[line] = keysOf(await printed(cli([...line.split(' '), '--json']), line))
  return keys
}
