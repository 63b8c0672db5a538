// Where the worker's time goes: a CPU profile of 3,000 cases beside the floor's.
import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { project } from './contenders.mjs'
import { interleaved, measure, median, report, withProvider } from './measure.mjs'

const CASES = 3000
const PROFILER = `
import { writeFileSync } from 'node:fs'
import { Session } from 'node:inspector/promises'
import { afterAll } from 'vitest'
const session = new Session()
session.connect()
await session.post('Profiler.enable')
await session.post('Profiler.start')
afterAll(async () => writeFileSync('cpu.json', JSON.stringify((await session.post('Profiler.stop')).profile)), 0)
`
/** The first pattern that fits a function's file, or its name if it has no file, gives its group. */
const GROUPS = {
  'Our code': /node_modules\/vitest-runrecord\//,
  'File system calls': /^node:(?:internal\/)?fs/,
  'Garbage collection': /^\(garbage collector\)/,
  Vitest: /node_modules\/(?:@?vitest|chai)\//,
  'The SDK, and the rest of Node': /^(?!\(idle\))/,
  Waiting: /./,
}

/** Milliseconds a case for each group. A native function counts towards its caller. */
function groupsOf({ nodes, samples, timeDeltas }) {
  const byId = new Map(nodes.map((node) => [node.id, node]))
  const groups = new Map()
  function walk({ id, callFrame: { url, functionName }, children = [] }, caller) {
    const place = url || caller
    const group = Object.keys(GROUPS).find((name) => GROUPS[name].test(place || functionName))
    groups.set(id, group)
    for (const child of children) walk(byId.get(child), place)
  }
  walk(nodes[0], '')
  const totals = Object.fromEntries(Object.keys(GROUPS).map((name) => [name, 0]))
  for (const [at, id] of samples.entries()) totals[groups.get(id)] += timeDeltas[at] / 1000 / CASES
  return totals
}

export async function profile(rounds = 3) {
  await withProvider(0, async (env) => {
    const taker = (name) => async () => {
      const made = project(name, { cases: CASES })
      appendFileSync(join(made.cwd, 'a.eval.test.ts'), PROFILER)
      await measure(made, env)
      return groupsOf(JSON.parse(readFileSync(join(made.cwd, 'cpu.json'), 'utf8')))
    }
    const results = await interleaved(rounds, { floor: taker('floor'), ours: taker('runrecord') })
    console.log("  The worker's time for each case, over the floor's")
    for (const name of Object.keys(GROUPS)) {
      const note = `floor ${median(results.map(({ floor }) => floor[name])).toFixed(2)} ms`
      const extra = results.map(({ floor, ours }) => ours[name] - floor[name])
      report(`  ${name}`, extra, { unit: ' ms', note })
    }
  })
}
