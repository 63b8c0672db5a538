import { existsSync } from 'node:fs'
import fastGlob from 'fast-glob'
import { expect, test } from 'vitest'
import { configWith, JSON_REPORT, makeProject } from '../support/project.js'

const FILES = {
  'unit.test.ts': "import { test } from 'vitest'\ntest('a unit test', () => {})",
  'a.eval.test.ts': `import { test } from 'vitest-runrecord'
    test('an eval', ({ task, expect }) => { expect(task.timeout).toBe(120000) })
    test('another', () => {})`,
  'a.eval.test.js': "import { test } from 'vitest'\ntest('an eval', () => {})",
  'setup.ts': "import { appendFileSync } from 'node:fs'\nexport default () => appendFileSync('setups.txt', 'x')",
}
const testsOf = (project) =>
  JSON.parse(project.read('report.json'))
    .testResults.flatMap((file) => file.assertionResults.map((one) => one.title))
    .sort()

test.for([
  ['no projects', "{ globalSetup: 'setup.ts', testTimeout: 1000 }"],
  ['projects', "{ globalSetup: 'setup.ts', projects: [{ test: { name: 'mine' } }] }"],
])('with %s, evals run only when asked for, beside the chosen reporter', async ([, config]) => {
  const project = makeProject({ ...FILES, 'vitest.config.ts': configWith('', config) })
  const evals = await project.evals(JSON_REPORT)
  expect(testsOf(project)).toEqual(['an eval', 'an eval', 'another'])
  expect([evals.exitCode, project.read('setups.txt')]).toEqual([0, 'x'])
  expect(evals.stderr).toContain('3 passed')
  expect(Object.keys(project.records())).toHaveLength(3)
  expect(project.runs()[0].config.git).toEqual({ sha: null, dirty: null, branch: null })

  await project.vitest(['run', ...JSON_REPORT])
  expect(testsOf(project)).toEqual(['a unit test'])
  expect(project.runs()).toHaveLength(1)
})

test('another project, run by name, leaves eval files alone', async () => {
  const project = makeProject({
    ...FILES,
    'vitest.config.ts': configWith('', "{ projects: [{ test: { name: 'mine' } }] }"),
  })
  await project.vitest(['run', '--project', 'mine', ...JSON_REPORT])
  expect(testsOf(project)).toEqual(['a unit test'])
  expect(existsSync(project.path('eval'))).toBe(false)
})

test('-t and .only make a partial run of just those cases, also in threads that share a worker', async () => {
  const project = makeProject({
    'vitest.config.ts': configWith('', "{ pool: 'threads', isolate: false, maxWorkers: 1 }"),
    'a.eval.test.ts': "import { test } from 'vitest-runrecord'\ntest('x one', () => {}); test('other', () => {})",
    'b.eval.test.ts':
      "import { test } from 'vitest-runrecord'\ntest.only('x two', () => {}); test('x three', () => {})",
  })
  await project.evals(['-t', 'x '])
  expect(Object.keys(project.records())).toEqual(['a/x one', 'b/x two'])
  await project.evals()
  expect(Object.keys(project.records())).toEqual(['a/other', 'a/x one', 'b/x two'])
  expect(project.runs().map((run) => run.result.partial)).toEqual([true, true])
})

test('a misspelt option is an error that suggests the right name', async () => {
  const { exitCode, all } = await makeProject({ ...FILES, 'vitest.config.ts': configWith('{ trails: 3 }') }).evals()
  expect(exitCode).toBe(1)
  expect(all).toContain('there is no option "trails". Did you mean "trials"?')
})

test('init sets up a project that passes offline, and a second time changes nothing', async () => {
  const config =
    "import { defineConfig } from 'vitest/config'\n\nexport default defineConfig({\n  test: { globals: true },\n})\n"
  const project = makeProject({ 'vitest.config.ts': config })
  expect((await project.cli(['init'])).stdout).toContain('Added evals()')
  expect((await project.evals()).exitCode).toBe(0)
  expect(project.records()['eval/first/refunds in cents'].status).toBe('passed')
  project.write({ 'eval/first.eval.test.ts': 'mine' })
  expect(JSON.parse((await project.cli(['init', '--json'])).stdout).map((step) => step.did)).toEqual(['kept', 'kept'])
  expect(project.read('eval/first.eval.test.ts')).toBe('mine')
})

test("Vitest's JUnit and HTML reports work, the latter links to each record, and GitHub gets a job summary", async () => {
  const project = makeProject({
    'a.eval.test.ts': "import { test } from 'vitest-runrecord'\ntest('fails', ({ expect }) => { expect(1).toBe(2) })",
  })
  await project.evals(['--outputFile.junit=junit.xml', '--reporter=junit', '--reporter=html'], {
    GITHUB_STEP_SUMMARY: project.path('summary.md'),
  })
  expect(project.read('junit.xml')).toMatch(/<testsuites [^>]*failures="1"/)
  const linked = fastGlob.sync('{html,.vitest}/**/Record-*.json', { cwd: project.dir, dot: true })
  expect(JSON.parse(project.read(linked[0])).case_id).toBe('a/fails')
  expect(project.read('summary.md')).toContain('fails')
  expect(existsSync(`${project.runs()[0].dir}/report.html`)).toBe(true)
})

test('an excluded eval file does not run, and a vm pool runs one file after another', async () => {
  const file = `import { test } from 'vitest-runrecord'
    test('x', async ({ run, expect }) => {
      await run.agent('Hi', () => 'Hello')
      expect([run]).toEqual([expect.toHaveFinalMessage('Hello')])
    })`
  const project = makeProject({
    'vitest.config.ts': configWith(
      '',
      "{ pool: 'vmThreads', maxWorkers: 1, exclude: ['**/node_modules/**', '**/*.eval.test.ts'] }",
    ),
    ...Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}.eval.test.ts`, file])),
  })
  const { exitCode } = await project.evals(['--exclude', '**/b.eval.test.ts'])
  expect([exitCode, Object.keys(project.records())]).toEqual([0, ['a/x', 'c/x']])
})
