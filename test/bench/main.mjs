// npm run bench [-- part[=rounds] ...]. It needs Linux, for /proc, and an idle machine.
import { execFileSync } from 'node:child_process'
import { cpSync, existsSync, rmSync } from 'node:fs'
import { availableParallelism, cpus, loadavg } from 'node:os'
import { join } from 'node:path'
import { conversation } from './conversation.mjs'
import { history } from './history.mjs'
import { traces } from './import.mjs'
import { latency, replay, watch } from './loop.mjs'
import { headlines } from './measure.mjs'
import { install, many, one } from './peers.mjs'
import { profile } from './profile.mjs'
import { cases, outputs, turns } from './scale.mjs'
import { service } from './service.mjs'
import { tools } from './tools.mjs'
import { why, whyCommand } from './why.mjs'

const here = import.meta.dirname
const report = () => execFileSync(process.execPath, [join(here, 'report-load.mjs')], { stdio: 'inherit' })
const PARTS = {
  one,
  many,
  watch,
  replay,
  tools,
  profile,
  install,
  latency,
  cases,
  turns,
  conversation,
  outputs,
  history,
  traces,
  report,
  service,
  why,
  'why-command': whyCommand,
}
const asked =
  process.argv.length > 2
    ? process.argv.slice(2).map((part) => part.split('='))
    : Object.keys(PARTS).map((name) => [name])
for (const [name] of asked)
  if (!Object.hasOwn(PARTS, name))
    throw new Error(`There is no part "${name}". The parts are ${Object.keys(PARTS).join(', ')}.`)

const needsPeers = asked.some(([name]) => !name.startsWith('why'))
if (needsPeers && !existsSync(join(here, 'node_modules/evalite')))
  execFileSync('npm', ['install', '--ignore-scripts'], { cwd: here, stdio: 'inherit' })
const installed = join(here, 'node_modules/vitest-runrecord')
rmSync(installed, { recursive: true, force: true })
for (const part of ['package.json', 'dist'])
  cpSync(join(here, '../..', part), join(installed, part), { recursive: true })

console.log(
  `Node ${process.versions.node}, ${availableParallelism()} cores of ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`,
)
console.log('Ratios are to bare Vitest unless said otherwise: the median of paired rounds, then the quartiles.\n')
for (const [name, rounds] of asked) await PARTS[name](rounds && Number(rounds))
if (asked.length > 1 && headlines.length > 0) console.log(`\nThe main figures:\n${headlines.join('\n')}`)
