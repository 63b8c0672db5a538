// Each test names one undocumented part of Vitest. The run has none of our code, so a failure means that Vitest moved.
import { beforeAll, chai, describe, expect, test } from 'vitest'
import { inheritMatchers, stopCopying } from '../../src/host/vitest/asymmetric-matchers.js'
import { currentSuite, onDeclared, timeoutFor, withFixturesOf } from '../../src/host/vitest/collector.js'
import { isAssertion, isPoolError, isVitestTimeout } from '../../src/host/vitest/errors.js'
import { evaluatingModule, modulesUnder } from '../../src/host/vitest/loaded-modules.js'
import { resetAssertionCount } from '../../src/host/vitest/repeats.js'
import { makeProject } from '../support/project.js'

const CONFIG = `import { writeFileSync } from 'node:fs'
const seen = { tests: {}, pluginNames: [] }
let vitest
const probe = {
  name: 'probe',
  config: (config) => void seen.pluginNames.push(...(config.plugins ?? []).flat().map((one) => one?.name)),
  configureVitest(context) {
    seen.cacheKey = typeof (context.defineCacheKeyGenerator ?? context.experimental_defineCacheKeyGenerator)
    const { sequence } = context.vitest.config
    sequence.sequencer = class extends sequence.sequencer {
      sort(specs) { seen.sorted = true; return specs }
    }
  },
}
const reporter = {
  onInit: (given) => void (vitest = given),
  onTestRunEnd(modules, errors) {
    for (const module of modules) {
      if (module.moduleId.endsWith('only.test.js')) seen.containsOnly = module.task.containsOnly
      for (const one of module.children.allTests()) seen.tests[one.name] = { ...one.task?.result, meta: one.meta() }
    }
    Object.assign(seen, {
      major: parseInt(vitest.version),
      argv: process.argv,
      summary: vitest.reporters.map((one) => typeof one.summary?.createSummary),
      printing: vitest.reporters.map((one) => typeof one.printTestCase + typeof one.printErrorsSummary),
      errors: errors.map(({ type }) => ({ type })),
      blobs: vitest.state.blobs?.files.length,
      cliOptions: (vitest.config.cliOptions ?? vitest._cliOptions)?.maxWorkers,
      cliExclude: vitest.config.cliExclude,
      filter: typeof vitest.specifications?.filterTestsBySource,
      watcher: typeof vitest.watcher?.onFileChange,
      changedTests: vitest.watcher?.changedTests?.size,
    })
    writeFileSync('seen.json', JSON.stringify(seen))
  },
}
const blob = process.argv.includes('--merge-reports') ? [] : ['blob']
const reporters = [['default', { isTTY: true, summary: true }], ...blob, reporter]
export default { test: { reporters, projects: [{ plugins: [probe], test: { name: 'p', allowOnly: true } }] } }`

const TESTS = `import { aroundEach, beforeAll, expect, Snapshots, test } from 'vitest'
aroundEach(async (run, { task }) => {
  await run()
  const { result, meta, name } = task
  Object.assign(meta, { pending: result.pending, note: result.note, retryCount: result.retryCount })
  meta.errors = result.errors?.map((error) => ({ name: error.name, message: error.message, constructor: String(error.constructor) }))
  if (name === 'forgiven') Object.assign(result, { state: 'pass', errors: undefined })
  if (name === 'failed late') Object.assign(result, { state: 'fail', errors: [{ name: 'Error', message: 'late' }] })
})
expect.extend({ toNever: () => ({ pass: false, message: () => 'no' }) })
test('forgiven', { repeats: 1 }, () => expect(1).toBe(2))
test('failed late', () => {})
test('skipped', ({ skip }) => skip('why'))
test('retried', { retry: 1 }, () => expect(1).toBe(2))
test('slow', { timeout: 1 }, () => new Promise(() => {}))
test('custom', () => expect(1).toNever())
test('snapshot', () => expect(1).toMatchInlineSnapshot('2'))
test('count', () => expect.assertions(1))
test('crash', () => { throw new Error('no') })
let runs = 0
test('repeated', ({ task }) => void (task.meta.runs = ++runs))
expect.extend({ toSnap(value) { return Snapshots.toMatchSnapshot.call(this, value) } })
test('snapshot of each repeat', { repeats: 1 }, () => expect('one').toSnap())
let tries = 0
test('carried', { retry: 1, timeout: 200 }, ({ signal, task }) => {
  if (++tries === 1) return new Promise(() => {})
  task.meta.reason = signal.reason?.message
})
beforeAll(({}, file) => {
  file.tasks.find(({ name }) => name === 'repeated').repeats = { valueOf: () => (runs < 2 ? 9 : 2) }
})`

let seen
let merged
let snapshots
beforeAll(async () => {
  const project = makeProject({
    'vitest.config.ts': CONFIG,
    'a.test.js': TESTS,
    'dies.test.js': `process.kill(process.pid, 'SIGKILL')`,
    'only.test.js': `import { test } from 'vitest'\ntest.only('only', () => {})`,
  })
  await project.vitest(['run', '--exclude=none', '--maxWorkers=1'], { env: { UPDATE_SNAPSHOT: 'new' } })
  snapshots = project.read('__snapshots__/a.test.js.snap')
  seen = JSON.parse(project.read('seen.json'))
  await project.vitest(['run', '--merge-reports'])
  merged = JSON.parse(project.read('seen.json'))
})
const errorOf = (name) => seen.tests[name].meta.errors[0]

test('a reported test has .task', () => expect(seen.tests.crash.state).toBe('fail'))
test('an edit of task.result decides a test', () => {
  expect([seen.tests.forgiven.state, seen.tests['failed late'].state]).toEqual(['pass', 'fail'])
})
test('a skip leaves result.pending and result.note', () => {
  expect(seen.tests.skipped.meta).toMatchObject({ pending: true, note: 'why' })
})
test('result.retryCount counts retries', () => expect(seen.tests.retried.meta.retryCount).toBe(1))
test('the words of a timeout', () => {
  expect(['slow', 'crash'].map(errorOf).map(isVitestTimeout)).toEqual([true, false])
})
test.for(['custom', 'snapshot', 'count'])('the words of a failed %s assertion', (name) => {
  expect([name, 'crash'].map(errorOf).map(isAssertion)).toEqual([true, false])
})
test('containsOnly, from Vitest 5 on', () => expect(seen.major < 5 || seen.containsOnly).toBe(true))
test("the default reporter's summary", () => expect(seen.summary).toContain('function'))
test('printTestCase and printErrorsSummary', () => expect(seen.printing).toContain('functionfunction'))
test('repeats is compared anew before each repeat', () => expect(seen.tests.repeated.meta.runs).toBe(3))
test('result.attempts, from Vitest 5 on', () => expect('attempts' in seen.tests.forgiven).toBe(seen.major >= 5))
test('each repeat counts its snapshots from one', () =>
  expect(snapshots.match(/each repeat \d/g)).toEqual(['each repeat 1']))
test("the type of a pool's error", () => expect(seen.errors.some(isPoolError)).toBe(true))
test('a signal that an earlier attempt aborted tells of a timeout', () => {
  const { reason: message } = seen.tests.carried.meta
  expect(message === undefined || isVitestTimeout({ message })).toBe(true)
})
test('the state of expect holds the count of assertions', (context) => {
  context.expect.assertions(5)
  context.expect(1).toBe(1)
  resetAssertionCount(context.task)
  expect(context.expect.getState()).toMatchObject({ assertionCalls: 0, expectedAssertionsNumber: null })
})
test('state.blobs', () => expect(merged.blobs).toBeGreaterThan(1))
test('the plugin vitest:project', () => expect(seen.pluginNames).toContain('vitest:project'))
test('flags in process.argv', () => expect(seen.argv).toContain('--exclude=none'))
test('the cache key generator', () => expect(seen.cacheKey).toBe('function'))
test('a sequencer that a plugin sets', () => expect(seen.sorted).toBe(true))
test('cliOptions and cliExclude', () => expect([String(seen.cliOptions), seen.cliExclude]).toEqual(['1', ['none']]))
test('filterTestsBySource', () => expect(seen.filter).toBe('function'))
test('watcher.changedTests', () => expect(seen.changedTests).toBe(0))
test('watcher.onFileChange', () => expect(seen.watcher).toBe('function'))

const timeout = timeoutFor(currentSuite(), {})
const declaredLast = currentSuite().tasks.at(-1)?.name
test('getCurrentSuite and its tasks', ({ task }) => {
  expect([declaredLast, timeout]).toEqual(['watcher.onFileChange', task.timeout])
})

const declared = []
onDeclared(({ name }, options) => 'own' in options && declared.push([name, options.own]))
describe('onDeclared', { own: 1 }, () => {
  describe('inner', () => {
    test('sees each own option once', { own: 2 }, () => {
      expect(declared).toEqual([
        ['onDeclared', 1],
        ['sees each own option once', 2],
      ])
    })
  })
})

test.extend({ answer: 42 })(
  'fixtures are read from toString',
  withFixturesOf(
    ({ answer }) => answer,
    (context) => expect(context.answer).toBe(42),
  ),
)

const evaluating = evaluatingModule()
test('__vitest_worker__ and the module evaluator', ({ task }) => {
  expect(evaluating).toBe(task.file.filepath)
  expect([...modulesUnder(task.file.filepath)]).toContainEqual(expect.stringContaining('loaded-modules.ts'))
})

test("chai's flags", ({ expect, task }) => {
  const flags = {}
  expect.extend({
    toShowFlags() {
      for (const key of ['object', 'negate', 'vitest-test', '_name']) flags[key] = chai.util.flag(this.assertion, key)
      return { pass: false, message: () => 'no' }
    },
  })
  expect(7).not.toShowFlags()
  expect([flags.object, flags.negate, flags._name, flags['vitest-test'] === task]).toEqual([
    7,
    true,
    'toShowFlags',
    true,
  ])
})

expect.extend({ toBeOdd: (number) => ({ pass: number % 2 === 1, message: () => 'It is even.' }) })
stopCopying(['toBeOdd'])
test("the asymmetric matchers that a test's own expect is given", ({ expect: own }) => {
  expect(own.toBeOdd).toBeUndefined()
  inheritMatchers(own)([1, 2]).toEqual([own.toBeOdd(), own.not.toBeOdd()])
})
