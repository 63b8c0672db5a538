// Ten times the usual size. Linear growth is 10×, and a fifth is allowed for noise. Nearly flat is at most 2×.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { project, runrecord } from './contenders.mjs'
import { measure, megabytesOn, report, withProvider } from './measure.mjs'

/** Smaller differences in resident size come and go with the garbage collector. */
const NOISE_MB = 20

async function take(job, env) {
  const floor = await measure(project('floor', job), env)
  const made = project('runrecord', job)
  const ours = await measure(made, { ...env, RUNRECORD_RUN_ID: 'run' })
  const dir = join(made.cwd, 'eval/runs/run')
  if (!existsSync(join(dir, 'report.html'))) throw new Error(`${dir} has no report`)
  const diff = await measure({ cwd: made.cwd, args: runrecord('diff', 'run', 'run') })
  return { floor, ours, diff, disk: megabytesOn(dir), share: ours.mainMemory - floor.mainMemory }
}

async function grow(name, job) {
  await withProvider(0, async (env) => {
    const [usual, large] = [await take(job(1), env), await take(job(10), env)]
    const note = `${large.ours.seconds.toFixed(1)} s; the floor takes ${large.floor.seconds.toFixed(1)} s`
    report(`${name}: time against a tenth`, large.ours.seconds / usual.ours.seconds, { most: 12, note })
    report('  disk against a tenth', large.disk / usual.disk, { most: 12, note: `${large.disk.toFixed(0)} MB` })
    const shares = `${large.share.toFixed(0)} MB, and ${usual.share.toFixed(0)} MB at a tenth`
    const growth = Math.max(large.share, NOISE_MB) / Math.max(usual.share, NOISE_MB)
    report("  our share of the main process's memory", growth, { most: 2, note: shares })
    report('  diff of the run', large.diff.seconds, { unit: ' s', note: `${large.diff.memory.toFixed(0)} MB` })
  })
}

export const cases = () => grow('30,000 cases', (scale) => ({ cases: 3000 * scale }))
export const turns = () => grow('A case of 500 turns', (scale) => ({ cases: 1, input: `turns ${50 * scale} ` }))
export const outputs = () => grow('600 outputs of 1 MB', (scale) => ({ cases: 60 * scale, input: 'bytes 1000000 ' }))
