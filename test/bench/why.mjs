// How often `runrecord why` names a planted cause, and at what price. The seeds drive the search directly.
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import { isRight, scenario } from '../why/scenarios.mjs'

const SEEDS = Number(process.env.SEEDS ?? 100)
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
    resolveDir: fileURLToPath(new URL('../../src', import.meta.url)),
  },
  bundle: true,
  format: 'esm',
  write: false,
})
const { findCauses, seededRandom } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`)
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

async function measure(kind, settings) {
  const rows = []
  for (let seed = 0; seed < SEEDS; seed++) {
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

console.log(`Of ${SEEDS} seeds: right (an innocent difference named), median model calls, median batches.\n`)
console.log(`| Suite | ${KINDS.join(' | ')} |\n|---${'|---'.repeat(KINDS.length)}|`)
for (const [name, settings] of Object.entries(SETTINGS)) {
  const cells = []
  for (const kind of KINDS) {
    const needsTwo = ['together', 'separate', 'each'].includes(kind)
    cells.push(needsTwo && settings.differences === 1 ? '' : await measure(kind, settings))
  }
  console.log(`| ${name} | ${cells.join(' | ')} |`)
}
