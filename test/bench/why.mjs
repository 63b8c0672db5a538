// How often `runrecord why` names a planted cause, and at what price.
import { execFileSync } from 'node:child_process'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { isRight, scenario } from '../why/scenarios.mjs'

const repo = fileURLToPath(new URL('../..', import.meta.url))
const KINDS = ['one', 'together', 'separate', 'each', 'noise', 'code', 'provider']
const SETTINGS = {
  'the standard suite': {},
  '3 affected cases': { affected: 3 },
  '60 affected cases': { affected: 60 },
  '3 trials': { trials: 3 },
  '1 difference': { differences: 1 },
  '30 differences': { differences: 30 },
  'a deterministic model': { healthy: 0, hurt: 1 },
  'a weak cause (50%)': { hurt: 0.5 },
  'a noisy model (10%)': { healthy: 0.1 },
  '15 flaky cases (40%)': { flaky: 15 },
}

const { outputFiles } = await build({
  stdin: {
    contents: "export * from './why/search/search.js'; export * from './stats/random.js'",
    resolveDir: `${repo}src`,
  },
  bundle: true,
  format: 'esm',
  write: false,
})
const { findCauses, seededRandom } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

async function measure(kind, settings, seeds) {
  const rows = []
  for (let seed = 0; seed < seeds; seed++) {
    const made = scenario(kind, seededRandom(`${kind} ${seed}`), settings)
    const result = await findCauses(made.question, made.run)
    const planted = made.planted.flatMap(({ set }) => set)
    const blamesWrongly = result.proofs.some(({ differences }) => differences.some((one) => !planted.includes(one)))
    rows.push({ right: isRight(kind, made, result), blamesWrongly, ...made.spent })
  }
  const count = (field) => rows.filter((row) => row[field]).length
  const middle = (field) => median(rows.map((row) => row[field]))
  return `${count('right')} (${count('blamesWrongly')}), ${middle('calls')}, ${middle('batches')}`
}

/** Generated scenarios drive the search directly. */
export async function why(seeds = 100) {
  console.log(`Of ${seeds} seeds: right (an innocent difference named), median model calls, median batches.\n`)
  console.log(`| Suite | ${KINDS.join(' | ')} |\n|---${'|---'.repeat(KINDS.length)}|`)
  for (const [name, settings] of Object.entries(SETTINGS)) {
    const cells = []
    for (const kind of KINDS) {
      const needsTwo = ['together', 'separate', 'each'].includes(kind)
      cells.push(needsTwo && settings.differences === 1 ? '' : await measure(kind, settings, seeds))
    }
    console.log(`| ${name} | ${cells.join(' | ')} |`)
  }
}

/** One of each scenario goes through the command. */
export function whyCommand() {
  const args = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/bench/why.config.ts']
  execFileSync(process.execPath, args, { cwd: repo, stdio: 'inherit' })
}
