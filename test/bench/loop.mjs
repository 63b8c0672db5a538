// The daily loop: a rerun in watch mode, a replay, and a model that takes its time.
import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PROMPT, project } from './contenders.mjs'
import { cleanEnv, interleaved, measure, median, report, withProvider } from './measure.mjs'

function watching(name, env) {
  const { cwd, args } = project(name, { cases: 20 })
  const child = spawn(process.execPath, args.with(1, '--watch'), {
    cwd,
    env: { ...cleanEnv, ...env },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const idle = () =>
    new Promise((resolve) => {
      const look = (text) =>
        String(text).includes('Waiting for file changes') && resolve(child.stdout.off('data', look))
      child.stdout.on('data', look)
    })
  async function rerun() {
    await sleep(500)
    const began = performance.now()
    // Every request changes, so the cache spares nothing.
    writeFileSync(join(cwd, 'prompt.md'), `${PROMPT}\n${began}`)
    await idle()
    return performance.now() - began
  }
  return { child, ready: idle(), rerun }
}

export async function watch(rounds = 16) {
  await withProvider(0, async (env) => {
    const [floor, ours] = [watching('floor', env), watching('runrecord', env)]
    try {
      await Promise.all([floor.ready, ours.ready])
      const results = (await interleaved(rounds + 1, { floor: floor.rerun, ours: ours.rerun })).slice(1)
      const note = `floor ${median(results.map((round) => round.floor)).toFixed(0)} ms`
      report(
        'Watch: from saving a prompt to 20 results',
        results.map((round) => round.ours / round.floor),
        { most: 1.2, note, isHeadline: true },
      )
    } finally {
      for (const { child } of [floor, ours]) child.kill()
    }
  })
}

export async function replay(rounds = 10) {
  await withProvider(0, async (env) => {
    const [floor, ours] = ['floor', 'runrecord'].map((name) => project(name, { cases: 300 }))
    await measure(ours, env)
    const results = await interleaved(rounds, {
      floor: () => measure(floor, env),
      ours: () => measure(ours, { ...env, RUNRECORD_MODE: 'replay' }),
    })
    report(
      'Replaying 300 cases',
      results.map((round) => round.ours.seconds / round.floor.seconds),
      { most: 1.05, isHeadline: true },
    )
  })
}

export async function latency(rounds = 3) {
  const startUp = await withProvider(0, async (env) => {
    const single = project('runrecord', { cases: 1, concurrency: 50 })
    return median((await interleaved(3, { single: () => measure(single, env) })).map(({ single }) => single.seconds))
  })
  const ideal = (300 / 50) * 3 * 0.5
  const ours = project('runrecord', { cases: 300, concurrency: 50 })
  const results = await withProvider(500, (env) => interleaved(rounds, { ours: () => measure(ours, env) }))
  const note = `ideal ${ideal} s + start-up ${startUp.toFixed(2)} s`
  report(
    '300 cases, 500 ms a call, 50 at a time',
    results.map((round) => round.ours.seconds / (ideal + startUp)),
    { most: 1.15, note },
  )
}
