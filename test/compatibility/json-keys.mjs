// Runs each command of the release with `--json`, and lists the keys that it prints.
import { once } from 'node:events'
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

const FILES = {
  'rules.yaml': '- name: looks first\n  expect: toHaveCalledTool\n  args: [lookup]\n',
  'kind.md': 'Be brief. Apologise.',
}

/** In this order, since some read what others wrote. Each is run in a copy of the format 1 fixture. */
const LINES = [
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
export async function keysByCommand(dir, cli) {
  cpSync(join(import.meta.dirname, 'fixtures/v1'), dir, { recursive: true })
  cpSync(join(import.meta.dirname, 'fixtures/release/statelog.jsonl'), join(dir, 'statelog.jsonl'))
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(dir, name), text)
  const state = join(dir, 'eval/runs/.optimize/20261225-145408-jrtr/state.json')
  writeFileSync(state, readFileSync(state, 'utf8').replaceAll('"/project', `"${dir}`))
  const keys = {}
  for (const line of LINES) keys[line] = keysOf(await printed(cli([...line.split(' '), '--json']), line))
  return keys
}
