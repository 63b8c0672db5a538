import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { diffRuns } from '../../src/analysis/diff.js'
import { RunReader } from '../../src/store/open-run.js'
import { pruneRuns } from '../../src/store/prune.js'
import { record, scratchRuns, storeRun } from '../analysis/suite.js'

const records = [record('a'), record('a/b', { pass: false })]
const aged = (days) => ({ ending: { finished_at: new Date(Date.now() - days * 86_400_000).toISOString() } })
const prune = (runsDir, dryRun = false) => pruneRuns(runsDir, { compressAfterDays: 7, dropAfterDays: 90, dryRun })
const filesOf = (dir) => fs.readdirSync(dir, { recursive: true }).sort()
const idsOf = (run) => [...new RunReader(run.dir, { onDamage: expect.unreachable }).cases()].map(([one]) => one.case_id)

function oldRuns() {
  const runsDir = scratchRuns()
  const [week, year] = [storeRun(runsDir, 'week', records, aged(8)), storeRun(runsDir, 'year', records, aged(365))]
  for (const run of [week, year]) {
    storeRun(join(run.dir, 'rescores'), 'again', records)
    fs.writeFileSync(join(run.dir, 'report.html'), 'records')
  }
  return { runsDir, week, year }
}

test('compresses old records and drops older ones, and every run still reads', () => {
  const { runsDir, week, year } = oldRuns()
  const [files, diff, kept] = [filesOf(runsDir), diffRuns(week, year), [...week.cases()]]
  const planned = prune(runsDir, true)
  expect(filesOf(runsDir)).toEqual(files)
  expect(planned).toMatchObject([
    { run_id: 'week', action: 'compress', files: 4 },
    { run_id: 'year', action: 'drop', files: 5 },
  ])

  expect(prune(runsDir)).toEqual([{ ...planned[0], freed_bytes: expect.any(Number) }, planned[1]])
  expect(filesOf(week.dir).filter((file) => /record\.json/.test(file))).toEqual(
    Array(4).fill(expect.stringMatching(/\.gz$/)),
  )
  expect([...week.cases()]).toEqual(kept)
  expect(filesOf(year.dir)).toEqual(
    files.filter((file) => /^year.(?!.*(cases|report))/.test(file)).map((file) => file.slice(5)),
  )
  expect(diffRuns(week, year)).toEqual(diff)
  expect(prune(runsDir)).toEqual([])
})

test('leaves new, unfinished and foreign runs, and whatever is behind a link', () => {
  const [runsDir, outside] = [scratchRuns(), scratchRuns()]
  storeRun(runsDir, 'new', records, aged(6))
  storeRun(runsDir, 'unfinished', records, { ending: null })
  const foreign = storeRun(runsDir, 'foreign', records, aged(365))
  fs.writeFileSync(join(foreign.dir, 'config.json'), JSON.stringify({ ...foreign.config, versions: {} }))
  storeRun(join(storeRun(runsDir, 'rescoring', records, aged(365)).dir, 'rescores'), 'now', records, { ending: null })
  const target = storeRun(outside, 'target', records, aged(365))
  fs.symlinkSync(target.dir, join(runsDir, 'link'))
  for (const days of [8, 365]) {
    const { dir } = storeRun(runsDir, `linked-${days}`, [], aged(days))
    fs.symlinkSync(join(target.dir, 'cases'), join(dir, 'cases'))
    fs.symlinkSync(outside, join(dir, 'rescores'))
  }
  const before = filesOf(outside)
  expect(prune(runsDir)).toEqual([])
  for (const days of [8, 365]) {
    fs.symlinkSync(
      join(target.dir, 'cases'),
      join(storeRun(runsDir, `inner-${days}`, records, aged(days)).dir, 'cases/link'),
    )
  }
  expect(prune(runsDir)).toHaveLength(2)
  expect(filesOf(outside)).toEqual(before)
})

/** Lets prune make `steps` changes to the disk and no more, as if it were killed. It says whether prune got through. */
function pruneFor(runsDir, steps) {
  let left = steps
  for (const name of ['writeFileSync', 'renameSync', 'rmSync']) {
    const real = fs[name]
    vi.spyOn(fs, name).mockImplementation((...args) => {
      if (left-- > 0) return real(...args)
      if (name === 'writeFileSync' && left === -1) real(args[0], args[1].subarray(0, 20))
      throw new Error('killed')
    })
  }
  syncBuiltinESMExports()
  try {
    return prune(runsDir).length > 0
  } catch (error) {
    expect(error.message).toContain('killed')
    return false
  } finally {
    vi.restoreAllMocks()
    syncBuiltinESMExports()
  }
}

test('stopped at any step, it loses no record and the next prune finishes', () => {
  const whole = oldRuns()
  prune(whole.runsDir)
  let steps = 0
  for (let done = false; !done; steps++) {
    const { runsDir, week, year } = oldRuns()
    done = pruneFor(runsDir, steps)
    expect(idsOf(week)).toEqual(['a', 'a/b'])
    expect([[], ['a', 'a/b']]).toContainEqual(idsOf(year))
    prune(runsDir)
    expect(filesOf(runsDir)).toEqual(filesOf(whole.runsDir))
  }
  expect(steps).toBeGreaterThan(15)
})
