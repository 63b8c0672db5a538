// What tool control costs a suite that does not use it, and what recordings in git cost beside the cache.
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { project } from './contenders.mjs'
import { interleaved, measure, report, withProvider } from './measure.mjs'

const CASES = Number(process.env.BENCH_CASES ?? 3000)
const REPLAY = { RUNRECORD_MODE: 'replay' }

/** A copy of a project under another name, with these options for the plugin. */
function variant({ cwd, args }, name, options = '') {
  const copy = `${cwd}-${name}`
  rmSync(copy, { recursive: true, force: true })
  cpSync(cwd, copy, { recursive: true })
  const config = join(copy, 'vitest.config.ts')
  writeFileSync(config, readFileSync(config, 'utf8').replace('evals()', `evals(${options})`))
  return { cwd: copy, args }
}

function compare(label, results, [ours, theirs], most) {
  const ratios = (figure) => results.map((round) => round[ours][figure] / round[theirs][figure])
  report(`${label}: time`, ratios('seconds'), { most })
  report(`${label}: memory`, ratios('memory'), { most })
}

/** BENCH_BEFORE names another build of the package, as a folder with its package.json and dist. */
async function withoutPolicies(rounds, env) {
  const before = process.env.BENCH_BEFORE
  if (!before || !existsSync(join(before, 'dist')))
    return console.log('  Set BENCH_BEFORE to another build, to compare a suite with no policies with it.')
  const now = project('runrecord', { cases: Math.min(CASES, 300) })
  const old = variant(now, 'before')
  for (const part of ['package.json', 'dist'])
    cpSync(join(before, part), join(old.cwd, 'node_modules/vitest-runrecord', part), { recursive: true })
  const results = await interleaved(rounds, { now: () => measure(now, env), old: () => measure(old, env) })
  compare('No policies, to the other build', results, ['now', 'old'], 1.02)
}

export async function tools(rounds = 5) {
  await withProvider(0, async (env) => {
    await withoutPolicies(rounds, env)
    const base = project('runrecord', { cases: CASES })
    const cache = variant(base, 'cache', "{ tools: { '*': process.env.POLICY ?? 'replay' } }")
    const git = variant(base, 'git', "{ tools: { '*': 'replay' }, replay: { dir: 'eval/recordings' } }")
    await measure(cache, { ...env, POLICY: 'live', RUNRECORD_MODE: 'auto' })
    await measure({ ...git, args: [...git.args, '-u'] }, env)
    const results = await interleaved(rounds, {
      cache: () => measure(cache, { ...env, ...REPLAY }),
      git: () => measure(git, { ...env, ...REPLAY }),
    })
    compare(`${CASES} cases from git, to the cache`, results, ['git', 'cache'], 1.1)
  })
}
