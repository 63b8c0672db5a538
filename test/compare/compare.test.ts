import { pathToFileURL } from 'node:url'
import fastGlob from 'fast-glob'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import compare from '../../src/cli/commands/compare.js'
import { parseUsage } from '../../src/cli/usage.js'
import { evidenceOf, problemsOf, warningsOf } from '../../src/compare/evidence.js'
import { combine, envChoices, modelChoices } from '../../src/compare/versions.js'
import { blankLlmCall, blankRecord } from '../../src/record/blank.js'
import { holm } from '../../src/stats/holm.js'
import { scriptedProvider } from '../../src/testing.js'
import { lacksChromium, launchChromium } from '../report/chromium.js'
import { makeProject } from '../support/project.js'

const KEY = 'q7Zk29XbT41mWp83LdRc'

test("Holm's adjustment", () => {
  expect(holm([0.01, 0.04, 0.03, 0.005, 0.9]).map((p) => +p.toFixed(3))).toEqual([0.04, 0.09, 0.09, 0.025, 0.9])
})

test('each flag takes the values that follow it', () => {
  const { args, flags } = parseUsage('compare', compare, '--model a b --with x y --env A=1 A=2 --json z'.split(' '))
  expect([args, flags.model, flags.with, flags.env]).toEqual([['y', 'z'], ['a', 'b'], ['x'], ['A=1', 'A=2']])
})

test('choices combine, and a single one is set against the agent as it is', () => {
  const names = (lists) => combine(lists).map(({ name }) => name)
  expect(names([modelChoices(['a', 'b']), ...envChoices(['X=1'])])).toEqual([
    'a, X as it is',
    'a, X=1',
    'b, X as it is',
    'b, X=1',
  ])
  expect(names([[], modelChoices(['a=b'])])).toEqual(['own model', 'a=b'])
  expect(combine(envChoices(['X=1', 'Y=a=b'])).at(-1).env).toEqual({ X: '1', Y: 'a=b' })
  expect(names(envChoices([`X=${KEY}`, 'X=db://me:pw@host']))).toEqual(['X=[value 1]', 'X=[value 2]'])
  expect(() => envChoices([KEY])).toThrow(/^Value 1 of --env is not NAME=value/)
  expect(() => modelChoices(['a,b'])).toThrow('Put spaces between models')
  expect(() => combine(envChoices([...'ABCDEFG'].map((name) => `${name}=1`)))).toThrow('128 versions')
})

describe('a version that is not what its name says', () => {
  const call = (requested_model, more = {}) =>
    blankLlmCall({ requested_model, model: requested_model, cost_usd: 1, ...more })
  const seen = (version, fields) => evidenceOf({ name: 'v', ...version }, [[blankRecord({ case_id: 'c', ...fields })]])
  const judged = (model) => [call(model, { judge: 'tone' })]
  const baseline = seen({ name: 'a', model: { to: 'a' } }, { llm_calls: [call('a')], judge_calls: judged('j') })
  const [to, gaps] = [{ model: { to: 'b' } }, [{ kind: 'other_process', detail: '' }]]

  test.each([
    [to, {}, 'no model call'],
    [to, { gaps }, 'A gap hides'],
    [to, { llm_calls: [call('b'), call('a')] }, 'still went to a'],
    [to, { llm_calls: [call('b', { model: 'a' })] }, 'answered by a, as a was'],
    [{ model: { from: 'x', to: 'b' } }, { llm_calls: [call('a')] }, 'never asked for x'],
    [{ env: {} }, { judge_calls: judged('k') }, 'judge "tone" used k'],
  ])('has a problem: %#', (version, fields, words) => {
    const one = seen(version, fields)
    expect(problemsOf(one, [baseline, one])).toEqual([expect.stringContaining(words)])
  })

  test.each([
    [to, { llm_calls: [call('b', { replaced_model: 'a' }), call('b')] }, "all of the agent's models: a, b"],
    [to, { llm_calls: [call('b')], gaps }, 'may hide calls'],
    [to, { llm_calls: [call('b', { replayed: true })] }, 'as first recorded'],
    [{ env: { X: '1' } }, { llm_calls: [call('a')] }, 'reads the variable'],
  ])('has a warning: %#', (version, fields, words) => {
    const one = seen(version, fields)
    expect([problemsOf(one, [baseline, one]), warningsOf(one, [baseline, one])]).toEqual([
      [],
      [expect.stringContaining(words)],
    ])
  })

  test('one unpriced call makes the cost unknown', () => {
    expect(seen(to, { llm_calls: [call('b'), call('b', { cost_usd: null })] }).isCostKnown).toBe(false)
  })
})

describe('through the command', () => {
  let provider
  let project
  let models
  beforeAll(async () => {
    provider = await scriptedProvider(({ model, input }) =>
      model === 'nope'
        ? { error: 'No such model', status: 404 }
        : { text: model === 'gpt-4o-mini' && Number(input) > 0 ? 'bad' : 'good', usage: { input: 1000, output: 100 } },
    )
    const suite = `import { prompt, test } from 'vitest-runrecord'
import { judge } from 'vitest-runrecord/judge'
const ask = (model, system, content) => fetch('${provider.url}/v1/chat/completions', {
  method: 'POST',
  body: JSON.stringify({ model, messages: [{ role: 'system', content: system }, { role: 'user', content }] }),
}).then((reply) => reply.json()).then((body) => body.choices[0].message.content)
const judges = [judge({ name: 'tone', grade: async () => (await ask('gpt-4.1', 'Judge', 'it')) === 'good' })]
for (let n = 0; n < 8; n++)
  test('</script><b>' + n, { judges }, async ({ run, expect }) => {
    expect(await run.agent(String(n), (input) => ask('gpt-4.1-nano', prompt('p.md'), input))).toBe('good')
  })`
    project = makeProject({ 'a.eval.test.ts': suite, 'p.md': 'Help.' }, provider.env)
    models = await project.cli(['compare', '--model', 'gpt-4o', 'gpt-4o-mini', 'gpt-4.1', 'nope', '--json'])
  })
  afterAll(() => provider.close())

  test('each model answers the agent, and never the judge', () => {
    expect(models.exitCode, models.all).toBe(1)
    const [large, small, other, nope] = JSON.parse(models.stdout).variants
    expect(large).toMatchObject({ cases: { passed: 8 }, served_models: ['gpt-4o'], problems: [] })
    expect(small.against_baseline.pass_rate).toMatchObject({
      change: -7 / 8,
      p: expect.closeTo(1 / 64),
      p_adjusted: expect.closeTo(1 / 32, 5),
    })
    expect(small.cost_usd_per_case).toBeLessThan(large.cost_usd_per_case)
    expect(other.against_baseline.broken).toEqual([])
    expect(nope).toMatchObject({ comparable: false, against_baseline: { pass_rate: null } })
    expect(nope.problems).toEqual([expect.stringContaining('No call to nope was answered')])
    const judges = provider.requests.filter(({ system }) => system === 'Judge')
    expect(new Set(judges.map(({ model }) => model))).toEqual(new Set(['gpt-4.1']))
  })

  test("a variable's versions use no recording, and its secret stays off the disk", async () => {
    const before = provider.requests.length
    const { all } = await project.cli(['compare', '--env', `SWITCH=${KEY}`])
    expect(provider.requests.length - before, all).toBe(32)
    expect(all).toContain('SWITCH=[value 1]: Each case began with the same request')
    const files = fastGlob.sync('eval/**', { cwd: project.dir, dot: true })
    expect([all, ...files.map(project.read)].filter((text) => text.includes(KEY))).toEqual([])
  })

  test.skipIf(lacksChromium())('the page opens from disk', async () => {
    const browser = await launchChromium()
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    await page.goto(pathToFileURL(JSON.parse(models.stdout).page).href)
    expect(await page.locator('.cost-plot .badge').count()).toBe(3)
    expect(await page.locator('.case-grid tbody tr').count()).toBe(8)
    expect(await page.locator('.case-grid td').first().textContent()).toContain('</script><b>')
  })
})
