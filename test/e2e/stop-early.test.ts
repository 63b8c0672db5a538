import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { changeOf, pairsOf } from '../../src/analysis/diff/pairs.js'
import { sideOf } from '../../src/analysis/diff/side.js'
import { checkGates } from '../../src/analysis/gates.js'
import { errorsByTrial } from '../../src/host/vitest/repeats.js'
import { testVerdicts } from '../../src/store/counts.js'
import { findRuns } from '../../src/store/find-runs.js'
import { caseVerdict, settledVerdict } from '../../src/store/verdicts.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { configWith, makeProject } from '../support/project.js'

const WORDS = { P: 'PASS', F: 'FAIL', E: 'ERROR' }
const itemsOf = (letters, trials, rate, stopped = false, item_id = 'a') =>
  [...letters].map((letter, at) => ({
    ...{ item_id, grader: 'test', trial: at + 1, trials, min_trial_pass_rate: rate, generator: {} },
    ...{ verdict: WORDS[letter], score: Number(letter === 'P'), stopped_early: stopped && at === letters.length - 1 },
  }))
const allOf = (length) =>
  length === 0 ? [''] : allOf(length - 1).flatMap((rest) => [...'PFE'].map((one) => one + rest))
function untilSettled(letters, rate, id?) {
  for (let ran = 1; ran < letters.length; ran++) {
    const some = letters.slice(0, ran)
    const seen = { ran, passes: some.split('P').length - 1, failures: some.split('F').length - 1 }
    if (settledVerdict(seen, letters.length, rate)) return itemsOf(some, letters.length, rate, true, id)
  }
  return itemsOf(letters, letters.length, rate, false, id)
}

test.each([0, 0.2, 0.5, 0.8, 1])('at a rate of %d, stopping changes the verdict of no order of five trials', (rate) => {
  for (const letters of allOf(5))
    expect(caseVerdict(untilSettled(letters, rate)).verdict, letters).toBe(
      caseVerdict(itemsOf(letters, 5, rate)).verdict,
    )
})

test('the same trials, stopped and not, do not differ', () => {
  const side = (itemsFor) => sideOf(allOf(4).flatMap(itemsFor)).graders.get('test')
  const whole = side((letters) => itemsOf(letters, 4, 1, false, letters))
  const stopped = side((letters) => untilSettled(letters, 1, letters))
  expect(changeOf(pairsOf(whole, stopped))).toMatchObject({ change: 0, p: 1, test: 'mcnemar', stopped_early: true })
})

describe('through Vitest', () => {
  const files = {
    'vitest.config.ts': configWith('{ stopEarly: true, gate: { judges: { gated: { minPassRate: 0 } } } }'),
    'a.eval.test.ts': `import { appendFileSync } from 'node:fs'
import { dataset, describe, test } from 'vitest-runrecord'
import { judge } from 'vitest-runrecord/judge'
const passing = (name) => judge({ name, grade: () => true })
const plays = (letters) => async ({ run, expect, task }) => {
  const letter = await run.agent('go', () => {
    appendFileSync('ran.txt', task.name + '\\n')
    return letters[run.record.trial - 1]
  })
  if (letter === 'E') throw new Error('broken')
  if (letter === 'K' && process.env.KILL) process.kill(process.pid, 'SIGKILL')
  if (letter === 'R') expect(run.record.attempt).toBe(2)
  expect(letter).not.toBe(process.env.LENIENT ? 'X' : 'F')
}
test('fails', { trials: 4, judges: [passing('free')] }, plays('PFPP'))
test('passes', { trials: 5, minTrialPassRate: 0.6 }, plays('PFPPF'))
test('errors', { trials: 4 }, plays('EPFP'))
test('retried', { trials: 3, retry: 1 }, plays('RFP'))
test('gated', { trials: 3, judges: [passing('gated')] }, plays('FPP'))
describe('off', { stopEarly: false }, () => {
  test('all', { trials: 3 }, plays('FPP'))
  test.cases(dataset([{ id: 'row', input: 1 }], { trials: 3, stopEarly: true }), ({ expect }) => expect(1).toBe(2))
})
test('killed', { trials: 4, minTrialPassRate: 0.5 }, plays('PKPP'))`,
  }
  const outcomes = (run) =>
    Object.fromEntries([...testVerdicts(run)].map((one) => [/\w+$/.exec(one.id)[0], `${one.verdict} ${one.scored}`]))
  let project
  let killed
  let resumed
  let run
  beforeAll(async () => {
    project = makeProject(files)
    await project.evals([], { KILL: '1' })
    killed = project.runs()[0]
    project.write({ 'ran.txt': '' })
    resumed = await project.cli(['resume', killed.id, '--force'])
    run = project.runs()[0]
  })

  test('cases stop when settled, and a resume runs only the killed one again', () => {
    expect(outcomes(killed).killed).toMatch(/^ERROR/)
    expect(outcomes(run), resumed.all).toEqual({
      ...{ fails: 'FAIL 2', passes: 'PASS 4', errors: 'FAIL 3', retried: 'FAIL 2' },
      ...{ gated: 'FAIL 3', all: 'FAIL 3', row: 'FAIL 1', killed: 'PASS 2' },
    })
    expect(project.read('ran.txt')).toBe('killed\nkilled\n')
  })

  test('biased figures are withheld, with the reason', async () => {
    expect(run.result).toMatchObject({ pass_k: [], stopped_early: { cases: 6, trials_saved: 9, judges: ['free'] } })
    expect(run.result.judges.free).toMatchObject({ passed: 1, errored: 0, mean: null })
    expect(run.result.judges.gated.mean).toBe(1)
    expect(resumed.all).toContain('stopEarly ended 6 cases and saved 9 trials.')
    expect(resumed.all).not.toMatch(/pass@\d/)
    expect(project.read(`eval/runs/${run.id}/summary.yaml`)).toContain('stopped_after_trial: 4')
    expect((await project.cli(['show', run.id])).stdout).toContain('a/fails (stopped after trial 2)')
    expect(checkGates({ judges: { free: { minMean: 0 } } }, run.result)).toMatchObject([{ met: false }])
  })

  test('a re-score does not pass a case on trials that never ran', async () => {
    const { all } = await project.cli(['rescore', run.id], { LENIENT: '1' })
    expect(outcomes(findRuns(join(run.dir, 'rescores'))[0]), all).toMatchObject({
      fails: 'ERROR 2',
      passes: 'PASS 4',
      all: 'PASS 3',
    })
  })
})

test.skipIf(!hasCorpus)('tau-bench gives the same 50 verdicts from 93 trials', async () => {
  const project = makeProject({
    'tau.eval.test.ts': `import { readFileSync } from 'node:fs'
import { test } from 'vitest-runrecord'
const runs = JSON.parse(readFileSync(${JSON.stringify(join(corpus, 'tau-bench/gpt-4o-airline.json'))}, 'utf8'))
for (const id of new Set(runs.map((one) => one.task_id))) {
  const rewards = runs.filter((one) => one.task_id === id).sort((a, b) => a.trial - b.trial).map((one) => one.reward)
  test(id + (rewards.every(Boolean) ? ' PASS' : ' FAIL'), { trials: 4, stopEarly: true }, ({ run, expect }) => {
    expect(rewards[run.record.trial - 1]).toBe(1)
  })
}`,
  })
  const { all } = await project.evals()
  const [run] = project.runs()
  expect([...testVerdicts(run)].filter(({ id, verdict }) => id.endsWith(verdict))).toHaveLength(50)
  expect([...run.cases()].flat(), all).toHaveLength(93)
})

test("where Vitest lists a test's attempts, each error names its trial and no repeat is left to label", () => {
  const failed = { result: { attempts: [{ repeatIndex: 0 }] } }
  const errors = [{ message: 'no', stack: 'Error: no\n at a.ts' }]
  const named = errorsByTrial(failed, [{ trial: 2, errors }])
  failed.result.attempts.push({ repeatIndex: 1 })
  expect(named).toEqual([{ message: 'Trial 2: no', stack: 'Error: Trial 2: no\n at a.ts' }])
  expect(structuredClone(failed.result.attempts)).toEqual([])
})
