// Wall time and memory beside bare Vitest and the peers, and what installing adds.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { project } from './contenders.mjs'
import { interleaved, measure, median, megabytesOn, report, withProvider } from './measure.mjs'

/** Two targets are this peer's figures in the same run, so it always takes part. */
const RIVAL = 'vitest-evals'
const PEERS = [...new Set([RIVAL, ...(process.env.BENCH_PEERS?.split(',').filter(Boolean) ?? ['sketch', 'evalite'])])]

async function race(cases, rounds, env) {
  const takers = Object.fromEntries(
    ['floor', 'runrecord', ...PEERS].map((name) => {
      const made = project(name, { cases })
      return [name, () => measure(made, env)]
    }),
  )
  // One run first warms the provider, and the small race before this one has filled the disk's caches.
  for (const name of cases === 1 ? Object.keys(takers) : ['floor']) await takers[name]()
  return interleaved(rounds, takers)
}

/** `target` is a multiple of bare Vitest, or the name of the peer to match. */
function compare(label, results, figure, target, unit) {
  const ratios = (name) => results.map((round) => round[name][figure] / round.floor[figure])
  const floor = median(results.map((round) => round.floor[figure]))
  const [most, whose] =
    typeof target === 'number' ? [target, ''] : [median(ratios(target)), `the target is ${target}; `]
  report(label, ratios('runrecord'), { most, note: `${whose}floor ${floor.toFixed(2)} ${unit}`, isHeadline: true })
  for (const peer of PEERS) report(`  ${peer}`, ratios(peer))
}

export async function one(rounds = 20) {
  compare('Wall time, 1 case', await withProvider(0, (env) => race(1, rounds, env)), 'seconds', RIVAL, 's')
}

export async function many(rounds = 6) {
  const results = await withProvider(0, (env) => race(3000, rounds, env))
  compare('Wall time, 3,000 cases', results, 'seconds', 1.4, 's')
  compare('Peak memory of all processes, 3,000 cases', results, 'memory', RIVAL, 'MB')
}

export async function install() {
  const cwd = mkdtempSync(join(tmpdir(), 'runrecord-bench-'))
  const npm = (...args) =>
    execFileSync('npm', [...args, '--ignore-scripts', '--no-audit', '--no-fund', '--silent'], { cwd, encoding: 'utf8' })
  const installed = () => [
    megabytesOn(join(cwd, 'node_modules')),
    Object.keys(JSON.parse(readFileSync(join(cwd, 'node_modules/.package-lock.json'))).packages).length,
  ]
  try {
    writeFileSync(join(cwd, 'package.json'), '{}')
    const tarball = npm('pack', join(import.meta.dirname, '../..'))
      .trim()
      .split('\n')
      .at(-1)
    npm('install', 'vitest@4')
    const before = installed()
    npm('install', `./${tarball}`)
    const [size, packages] = installed().map((figure, at) => figure - before[at])
    report('Added by installing', size, { most: 15, unit: ' MB', note: `${packages} packages` })
  } finally {
    rmSync(cwd, { recursive: true })
  }
}
