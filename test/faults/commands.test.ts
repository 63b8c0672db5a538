// Commands that write are killed, or meet a full disk, at seeded steps. FAULT_ROUNDS sets how many for each.
import { cpSync, existsSync, readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'
import fastGlob from 'fast-glob'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { findRuns, isComparable } from '../../src/store/find-runs.js'
import { RunReader } from '../../src/store/open-run.js'
import { pruneRuns } from '../../src/store/prune.js'
import { readReplies } from '../../src/store/replies.js'
import { readReview } from '../../src/store/review.js'
import { repo, vitestBin } from '../support/project.js'
import { seeded } from '../support/random.js'
import { CASES, startProvider, suiteProject, trialsIn } from './suite.js'

const ROUNDS = Number(process.env.FAULT_ROUNDS ?? 2)
const FAIL_AT = fileURLToPath(new URL('./fail-at.mjs', import.meta.url))
const CLI = 'node_modules/vitest-runrecord/dist/cli.js'
/** A frame that is not in the suite's own failing case. */
const STACK = /^\s+(?:at|❯) (?!.*eval\.test).*:\d+/m
const strict = { onDamage: (error) => expect.fail(error.message) }

const provider = await startProvider()
const project = suiteProject(provider)
const [runsDir, sound] = [project.path('eval/runs'), project.path('sound')]
afterAll(() => provider.close())

beforeAll(async () => {
  project.write({
    'judge.mjs':
      "import { judge } from 'vitest-runrecord/judge'\nexport default judge({ name: 'new', grade: () => true })",
  })
  const contents = `import { saveReview } from './src/store/review.ts'
    for (let n = 0; n < 5; n++) saveReview({ id: 's1', dir: 'eval/runs/s1' }, { case_id: 'c' + n, comment: 'No.' }, 'me')`
  await Promise.all([
    build({
      stdin: { contents, resolveDir: repo },
      bundle: true,
      platform: 'node',
      format: 'esm',
      outfile: project.path('review.mjs'),
    }),
    ...[1, 2].map((index) => project.evals([`--shard=${index}/2`], { RUNRECORD_RUN_ID: `s${index}` })),
  ])
  cpSync(runsDir, sound, { recursive: true })
})

/** Runs a program to its end to count its steps, and then once for each fault and round, on a fresh copy of the runs. */
async function* interrupted(args, faults = ['kill', 'full']) {
  const start = (env) => {
    rmSync(runsDir, { recursive: true })
    cpSync(sound, runsDir, { recursive: true })
    return project.node(['--import', FAIL_AT, ...args], env)
  }
  const whole = await start({})
  expect(whole.exitCode, whole.all).toBe(0)
  const [steps, random] = [Number(project.read('steps.txt')), seeded(args.join().length)]
  for (const FAULT of faults) {
    for (let round = 0; round < ROUNDS; round++) {
      const at = 1 + Math.floor(((round + random.next()) * steps) / ROUNDS)
      const { signal, exitCode, all } = await start({ FAULT, FAIL_AT: String(at) })
      if (FAULT === 'kill') expect(signal).toBe('SIGKILL')
      // The last steps need no space.
      else if (exitCode !== 0) expect(all).toContain('The disk is full')
      expect(all).not.toMatch(STACK)
      yield { failed: exitCode !== 0 }
    }
  }
}

function expectShardsUntouched() {
  for (const file of fastGlob.sync('s[12]/**', { cwd: sound }))
    expect(readFileSync(join(runsDir, file)).equals(readFileSync(join(sound, file))), file).toBe(true)
}

const contentOf = (dir) =>
  findRuns(dir, strict).map((run) => {
    const items = [...run.allItems()]
    const replies = items.map((item) => readReplies(join(run.dir, item.record)).map(({ body }) => body.toString()))
    return { status: run.status, items, records: [...run.cases()].flat(), replies }
  })

test('prune loses nothing while it compresses, and the next one finishes', async () => {
  for await (const _ of interrupted([CLI, 'prune', '--compress-after', '0'])) {
    expect(contentOf(runsDir)).toEqual(contentOf(sound))
    pruneRuns(runsDir, { compressAfterDays: 0, dropAfterDays: 90, dryRun: false })
    expect(fastGlob.sync('s[12]/**/{record.json,replies.raw,*.tmp}', { cwd: runsDir })).toEqual([])
    expect(contentOf(runsDir)).toEqual(contentOf(sound))
  }
})

test("prune drops all of a run's records or none, and the next one finishes", async () => {
  for await (const _ of interrupted([CLI, 'prune', '--drop-after', '0'], ['kill'])) {
    const before = contentOf(sound)
    for (const [at, { status, items, records }] of contentOf(runsDir).entries()) {
      expect([status, items]).toEqual(['complete', before[at].items])
      expect([[], before[at].records]).toContainEqual(records)
    }
    pruneRuns(runsDir, { compressAfterDays: 0, dropAfterDays: 0, dryRun: false })
    expect(fastGlob.sync('s[12]/**/record.json', { cwd: runsDir, dot: true })).toEqual([])
  }
})

test('a re-score leaves its source as it was, and is complete only if it is whole', async () => {
  for await (const { failed } of interrupted([CLI, 'rescore', 's1', '--judge', 'judge.mjs'])) {
    expectShardsUntouched()
    const left = findRuns(join(runsDir, 's1/rescores'), strict)
    if (!failed) expect(left.map(({ status }) => status)).toEqual(['complete'])
    for (const run of left) {
      const graded = [...run.allItems()].filter(({ grader }) => grader === 'new')
      const trials = [...new RunReader(join(runsDir, 's1')).cases()].flat()
      if (run.status !== 'incomplete') expect(graded).toHaveLength(trials.length)
    }
  }
})

function expectWholeOrIncomplete(failed) {
  const [run] = findRuns(runsDir, strict).filter(({ config }) => !config.shard)
  if (!failed) expect(run.status).toBe('complete')
  if (run?.status === 'complete') expect(trialsIn(run)).toEqual(CASES)
  else if (run)
    expect([run.status, isComparable(run), [...run.cases()].length <= 6]).toEqual(['incomplete', false, true])
}

test('a merge leaves the shards as they were, and is complete only if it is whole', async () => {
  for await (const { failed } of interrupted([CLI, 'merge', 's1', 's2'])) {
    expectShardsUntouched()
    expectWholeOrIncomplete(failed)
  }
})

test('a review holds all the edits before the one that was cut short', async () => {
  for await (const _ of interrupted(['review.mjs'])) {
    expectShardsUntouched()
    const review = readReview(join(runsDir, 's1'))
    const count = review?.feedback_cases ?? 0
    expect(Object.keys(review?.feedback ?? {})).toEqual(['c0', 'c1', 'c2', 'c3', 'c4'].slice(0, count))
    expect(existsSync(join(runsDir, 's1/review.yaml'))).toBe(count > 0)
  }
})

test("a disk that fills under Vitest's main process fails the run, and says so", async () => {
  for await (const { failed } of interrupted([vitestBin, 'run', '--project', 'evals'], ['full'])) {
    expectShardsUntouched()
    expectWholeOrIncomplete(failed)
  }
})
