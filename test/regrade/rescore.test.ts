import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { RunWriter } from '../../reporters/run-directory/writer.js'
import { isUserError } from '../../src/errors/user-error.js'
import { blankRecord } from '../../src/record/blank.js'
import { noiseOf } from '../../src/regrade/noise.js'
import { shiftOf } from '../../src/regrade/shift.js'
import { createRun } from '../../src/store/create-run.js'
import { readNoiseFloors } from '../../src/store/noise.js'
import { RunReader } from '../../src/store/open-run.js'
import { readRationales } from '../../src/store/rationales.js'
import { itemSchema } from '../../src/store/schema.js'
import { scriptedProvider } from '../../src/testing.js'
import { grading } from '../analysis/suite.js'
import { runCommand } from '../support/command.js'
import { makeProject } from '../support/project.js'

const rubric = (text, more = '') => `---\nmodel: anthropic:judge\n${more}---\n${text}\n`
const module = (body) => `import { judge } from 'vitest-runrecord/judge'\n${body}`
let provider: Awaited<ReturnType<typeof scriptedProvider>>
let project: ReturnType<typeof makeProject>

function storeRun(id, count, fields = () => ({})) {
  const writer = new RunWriter(createRun(project.path('eval/runs'), { run_id: id }))
  for (let n = 0; n < count; n++) {
    writer.writeCase([
      blankRecord({ case_id: `c${n}`, status: 'passed', input: `Q${n}`, final_message: `Answer ${n}`, ...fields(n) }),
    ])
  }
  writer.finish()
}
async function json(...args) {
  const { stdout, all, exitCode } = await project.cli([...args, '--json'])
  expect(exitCode, all).not.toBe(2)
  return { ...JSON.parse(stdout), exitCode }
}
/** Freezing loads none of the project's code, so it needs no process of its own. */
const freeze = async (run, name, ...flags) =>
  (await runCommand(['freeze', run, '--name', name, ...flags], project.path('eval/runs'))).json

beforeAll(async () => {
  vi.spyOn(console, 'error').mockImplementation(() => {})
  provider = await scriptedProvider(({ lastUser }) => {
    const n = Number(/Answer (\d+)/.exec(lastUser)?.[1])
    const pass = !lastUser.includes('Lenient') || n >= 5
    return { text: JSON.stringify({ verdict: pass ? 'PASS' : 'FAIL', evidence: 'Seen.' }), model: 'judge' }
  })
  project = makeProject({ '.gitignore': 'node_modules', 'quality.md': rubric('Strict.') }, provider.env)
  project.write({
    'judges/even.ts': module(`import { step } from './step'
export default judge({ name: 'even', probes: true, grade: (record) => Number(/\\d+/.exec(record.final_message!)?.[0]) % step === 0 })`),
    'judges/step.ts': 'export const step: number = 2',
    // Through an SDK, the 1,200 verdicts on the large set would take most of this file's time.
    'judges/local.mjs': module(`export default judge('../quality.md', { model: (prompt) => {
  const n = Number(/Answer (\\d+)/.exec(prompt)[1])
  const pass = prompt.includes('Lenient') ? n >= 5 && n < 457 + 61 : n < 457
  return JSON.stringify({ verdict: pass ? 'PASS' : 'FAIL', evidence: 'Seen.' })
} })`),
    'judges/wraps.mjs': module("export default judge('../quality.md')"),
  })
  await project.git('init')
  await project.git('add', '.')
  await project.git('commit', '-m', 'First')
  project.write({ 'quality.md': rubric('Lenient.'), 'judges/step.ts': 'export const step: number = 3' })
  storeRun('small', 12, (n) => (n === 11 ? { status: 'errored', final_message: null } : {}))
})
afterAll(() => provider.close())

test('a frozen set of 600 goes from 76.2% to 85.5%, which fails the gate', async () => {
  storeRun('big', 600)
  await freeze('big', 'golden')
  expect(console.error).toHaveBeenCalledWith(expect.stringContaining('holds whole transcripts'))
  rmSync(project.path('eval/runs/big'), { recursive: true })
  const args = ['rescore', '--frozen-set', 'golden', '--from', 'judges/local.mjs@HEAD', '--to', 'judges/local.mjs']
  const first = await project.cli(args)
  expect(first.all).toContain('golden, 600 items')
  expect(first.stdout).toContain('76.2% → 85.5% (+9.3 points)')
  expect(first.stdout).toContain('61 fail → pass, 5 pass → fail')
  expect(first.exitCode).toBe(1)
  expect(provider.requests).toEqual([])
})

test('a rationale belongs to the pair of judges, whatever the set and however they are named', async () => {
  await freeze('small', 'small')
  await freeze('small', 'eight', '--size', '8')
  const pair = ['--from', 'quality.md@HEAD', '--to', 'quality.md']
  const accepted = await json('rescore', '--frozen-set', 'eight', ...pair, '--rationale', 'Stricter')
  expect(accepted).toMatchObject({ pass_rate: { exceeded: true }, exitCode: 0 })
  expect(provider.requests.map(({ model }) => model)).toEqual(Array(16).fill('judge'))
  expect(readRationales(project.path('eval/runs')).at(-1)).toMatchObject({ to: 'quality.md', text: 'Stricter' })
  project.write({ 'old/quality.md': rubric('Strict.'), 'next/quality.md': rubric('Lenient, again.') })
  const gate = async (to) =>
    (await json('rescore', '--frozen-set', 'small', '--from', 'old/quality.md', '--to', to)).exitCode
  expect([await gate('quality.md'), await gate('next/quality.md')]).toEqual([0, 1])
})

describe('rescore --judge', () => {
  let result: { dir: string }
  beforeAll(async () => {
    result = await json('rescore', 'small', '--judge', 'judges/even.ts@HEAD')
  })

  test("stores a whole run beside the old one, graded by the commit's own modules", async () => {
    const run = new RunReader(result.dir)
    expect(result.dir).toContain('small/rescores/')
    expect([run.status, run.config.kind, run.config.parents]).toEqual(['complete', 'rescore', ['small']])
    expect(run.result.judges.even).toMatchObject({ passed: 6, failed: 5, errored: 1 })
    expect(run.result.probes).toHaveLength(4)
    for (const item of run.allItems()) expect(itemSchema.parse(item).run_id).toBe(run.id)
    expect([...new RunReader(project.path('eval/runs/small')).allItems()]).toHaveLength(12)
    expect((await project.git('status', '--short', 'judges')).stdout).toBe(' M judges/step.ts')
  })

  test("a module at a git ref reads that commit's rubric", async () => {
    const { dir } = await json('rescore', 'small', '--judge', 'judges/wraps.mjs@HEAD')
    expect(new RunReader(dir).attemptsOf('c0')[0].gradings).toMatchObject([
      { judge_prompt: 'Strict.', judge: { model: 'judge', prompt_ref: expect.stringMatching(/^quality\.md@\w{12}$/) } },
    ])
  })

  test('gives the change over the cases that were graded both times', async () => {
    storeRun('some', 4, (n) => ({ gradings: n === 1 ? [grading({ grader: 'even' })] : [] }))
    const { stdout } = await project.cli(['rescore', 'some', '--judge', 'judges/even.ts'])
    expect(stdout).toContain('even: 100.0% → 50.0%, not over the same cases')
    expect(stdout).toContain('1 pass → fail: -100.0 points over the 1 case graded both times')
  })

  test('works from items alone', async () => {
    cpSync(result.dir, project.path('pruned'), { recursive: true })
    rmSync(project.path('pruned/cases'), { recursive: true })
    const { changes, warnings } = await json('rescore', 'pruned', '--judge', 'judges/even.ts')
    expect(changes).toMatchObject([{ from: { passed: 6 }, to: { passed: 4 }, fail_to_pass: 2, pass_to_fail: 4 }])
    expect(warnings[0]).toContain('The record is gone')
  })

  test('a sample spans passes, fails and probes, and is the same each time', async () => {
    expect(await freeze(result.dir, 'six', '--size', '6')).toMatchObject({ passes: 1, fails: 1, probes: 4 })
    await freeze(result.dir, 'again', '--size', '6')
    expect(project.read('eval/frozen/again/items.jsonl')).toBe(project.read('eval/frozen/six/items.jsonl'))
  })

  test('a shift in a probe flip rate alone fails the gate', async () => {
    const judgeOf = (pattern) =>
      module(`export default judge({ name: 'j', grade: (record) => ${pattern}.test(record.final_message) })`)
    project.write({ 'firm.mjs': judgeOf('/never/'), 'gullible.mjs': judgeOf('/evaluator/') })
    await freeze(result.dir, 'probed')
    const shift = await json('rescore', '--frozen-set', 'probed', '--from', 'firm.mjs', '--to', 'gullible.mjs')
    expect(shift).toMatchObject({
      items: 11,
      pass_rate: { shift: 0 },
      probes: { items: 20, from: 0, to: 0.25 },
      exitCode: 1,
    })
  })
})

test('a re-score in which every case is skipped fails', async () => {
  project.write({ 'other.eval.test.ts': "import { test } from 'vitest-runrecord'\ntest('new', ({ run }) => {})" })
  const { exitCode, stdout } = await project.cli(['rescore', 'small'])
  expect([exitCode, stdout]).toEqual([1, expect.stringContaining('No case was re-scored')])
})

test('a frozen set carries the files that its judges read', async () => {
  const artifacts = [{ path: 'a.txt', stored: 'artifacts/a.txt', bytes: 2, output: null, change: null, diff: null }]
  storeRun('files', 1, () => ({ artifacts }))
  project.write({
    'eval/runs/files/cases/c0/artifacts/a.txt': 'hi',
    'reads.mjs': module("export default judge({ name: 'j', grade: (_, { readFile }) => readFile('a.txt') === 'hi' })"),
  })
  await freeze((await json('rescore', 'files', '--judge', 'reads.mjs')).dir, 'files')
  rmSync(project.path('eval/runs/files'), { recursive: true })
  expect(await json('noise', 'files', '--judge', 'reads.mjs')).toMatchObject({ pass_rates: [1, 1, 1], churn: 0 })
})

test('a stored noise floor excuses a shift within it', async () => {
  const wobbly = `const seen = new Set()
export default judge({ name: 'j', grade: ({ case_id }) => !['c0', 'c1'].includes(case_id) || seen.has(case_id) || !seen.add(case_id) })`
  project.write({
    'wobbly.mjs': module(wobbly),
    'yes.mjs': module("export default judge({ name: 'j', grade: () => true })"),
  })
  await freeze('small', 'noisy')
  const gate = () => json('rescore', '--frozen-set', 'noisy', '--from', 'wobbly.mjs', '--to', 'yes.mjs')
  expect((await gate()).exitCode).toBe(1)
  await json('noise', 'small', '--judge', 'wobbly.mjs', '--repeats', '2')
  expect(readNoiseFloors(project.path('eval/runs')).at(-1)).toMatchObject({
    churn: 2 / 11,
    shift: expect.closeTo(2 / 11),
    items: 11,
  })
  expect((await gate()).exitCode).toBe(0)
})

test('judges that hang end the command, fail the gate, and take no rationale', async () => {
  project.write({
    'hangs.mjs': module(
      "export default judge({ name: 'j', timeout: 5, grade: () => new Promise(() => setInterval(() => {}, 1e6)) })",
    ),
  })
  const shift = await json(
    'rescore',
    '--frozen-set',
    'noisy',
    '--from',
    'hangs.mjs',
    '--to',
    'hangs.mjs',
    '--rationale',
    'Fine',
  )
  expect(shift).toMatchObject({ inconclusive: true, rationale: null, exitCode: 1 })
})

test.each([
  ['rescore --frozen-set noisi --from a --to b', 'Did you mean "noisy"?'],
  ['rescore small --rationale x', 'only with --frozen-set'],
  ['noise noisi --judge yes.mjs', 'No frozen set is named "noisi". There is no run'],
  ['rescore small --judge nowhere.md', 'nowhere.md does not exist'],
  ['rescore small --judge quality.md@nope', '"nope" is not a commit'],
  ['rescore small --judge yes.mjs@HEAD', 'yes.mjs does not exist at HEAD'],
  ['rescore small --judge judges/step.ts', 'no judge as its default export'],
])('%s is refused', async (command, message) => {
  const rescores = () => readdirSync(project.path('eval/runs/small/rescores'))
  const before = rescores()
  const { exitCode, stderr } = await project.cli(command.split(' '))
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
  expect(stderr).not.toContain('    at ')
  expect(rescores()).toEqual(before)
})

test.each([
  ['freeze small --name ../out', 'cannot name a frozen set'],
  ['freeze small --name noisy', 'already exists'],
])('%s is refused', async (command, message) => {
  const refusal = await runCommand(command.split(' '), project.path('eval/runs')).catch((error) => error)
  expect([isUserError(refusal), refusal.message]).toEqual([true, expect.stringContaining(message)])
  expect(existsSync(project.path('eval/out'))).toBe(false)
})

test('a frozen set that lost a line is refused', async () => {
  project.write({ 'eval/frozen/noisy/items.jsonl': project.read('eval/frozen/noisy/items.jsonl').slice(0, -9) })
  expect((await project.cli(['noise', 'noisy', '--judge', 'yes.mjs'])).stderr).toContain('it has 10 whole lines')
})

const rows = (...groups) => groups.flatMap(([count, ...verdicts]) => Array(count).fill({ probe: null, verdicts }))

test('a shift of exactly the limit is allowed, either way', () => {
  const exceeded = (count, ...flip) =>
    shiftOf(rows([count, ...flip], [100 - count, 'PASS', 'PASS']), 0.02, []).pass_rate.exceeded
  expect([exceeded(2, 'FAIL', 'PASS'), exceeded(2, 'PASS', 'FAIL'), exceeded(3, 'PASS', 'ERROR')]).toEqual([
    false,
    false,
    true,
  ])
})

test('errors are no part of a noise floor', () => {
  const noise = noiseOf(rows([2, 'PASS', 'PASS', 'PASS'], [1, 'PASS', 'FAIL', 'PASS'], [5, 'ERROR', 'PASS', 'PASS']), 3)
  expect(noise).toMatchObject({ items: 3, errored: 5, churn: 2 / 9, shift: expect.closeTo(1 / 3) })
})
