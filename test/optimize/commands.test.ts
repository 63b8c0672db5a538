import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fastGlob from 'fast-glob'
import { describe, expect, onTestFinished, test } from 'vitest'
import { readVersion } from '../../src/compare/variants.js'
import { findRuns } from '../../src/store/find-runs.js'
import { scriptedProvider } from '../../src/testing.js'
import { makeProject, repo } from '../support/project.js'
import { untilGroupEnds } from '../support/until.js'

const EXAMPLE = join(repo, 'examples/optimize')
const example = Object.fromEntries(
  readdirSync(EXAMPLE).map((name) => [name, readFileSync(join(EXAMPLE, name), 'utf8')]),
)
const usersFiles = ({ dir, read }) =>
  fastGlob
    .sync('**', { cwd: dir, dot: true, ignore: ['node_modules', 'eval', '.git'] })
    .map((file) => [file, read(file)])
const stateOf = (dir) => JSON.parse(readFileSync(join(dir, 'state.json'), 'utf8'))
function jsonOf({ stdout, all }) {
  expect(stdout, all).toMatch(/^\{/)
  return JSON.parse(stdout)
}
async function provide(script) {
  const provider = await scriptedProvider(script)
  onTestFinished(() => provider.close())
  return provider
}

describe('runrecord optimize', () => {
  test('the example goes from failing to passing on held-out cases, across a kill, and only --write touches it', async () => {
    // Each run starts Vitest, so the first rewrite is one that needs none, and the second adds both rules.
    const project = makeProject({
      ...example,
      'spy.mjs': `import { appendFileSync } from 'node:fs'
import propose from './proposer.mjs'
let calls = 0
export default (given) => {
  if (process.env.DIE && ++calls === 2) process.kill(process.pid, 'SIGKILL')
  appendFileSync('eval/seen.txt', given.feedback + '\\n===\\n')
  return process.env.DIE ? 'Be kind.' : propose({ ...given, text: propose(given) })
}`,
    })
    const before = usersFiles(project)
    const flags = ['--prompt', 'support.md', '--proposer', 'spy.mjs', '--validation-split', '0.5']
    const killed = await project.cli(['optimize', ...flags, '--write'], { DIE: '1' })
    expect(killed.signal, killed.all).toBe('SIGKILL')
    expect(killed.stderr).toContain('Candidate 1 of 10, from the baseline: rejected: drops the placeholder {{shop}}')
    expect(usersFiles(project)).toEqual(before)

    const result = jsonOf(await project.cli(['optimize', '--resume', 'latest', '--json']))
    expect(result).toMatchObject({ outcome: 'gain', best: 2, stopped: 'perfect', warnings: [], written: [] })
    expect(result.held_out).toMatchObject({ cases: 6, baseline: 0, best: 1 })
    expect(result.held_out.interval.low).toBeGreaterThan(0)
    expect(usersFiles(project)).toEqual(before)
    expect(project.runs()).toEqual([])

    const { split, candidates } = stateOf(result.dir)
    const seen = project.read('eval/seen.txt')
    expect(seen.match(/^===$/gm)).toHaveLength(2)
    expect(seen).toMatch(
      /Expected: \d+\nTool call issue_refund, raw arguments: \{"amount":[\d.]+\}.*Failed assertion: .*Judge names_order \(FAIL/s,
    )
    for (const id of split.held_out) expect(seen).not.toContain(id.split('/')[1])
    expect(candidates.map(({ parent }) => parent)).toEqual([null, 0, 0])
    const runs = findRuns(join(result.dir, 'runs'))
    const ranHeldOut = (run) => run.attemptsOf(split.held_out[0]).some(({ status }) => status !== 'skipped')
    expect(runs.map(ranHeldOut)).toEqual([true, true, false, false, false, false])
    expect(runs[2].result.replayed_calls).toBe(6)

    project.write({ 'support.md': 'Edited meanwhile.' })
    const refused = await project.cli(['optimize', '--resume', result.id, '--write'])
    expect([refused.exitCode, project.read('support.md')]).toEqual([2, 'Edited meanwhile.'])
    expect(refused.stderr).toMatch(/have changed.*support\.md/s)

    project.write({ 'support.md': example['support.md'] })
    const { stdout } = await project.cli(['optimize', '--resume', result.id, '--write'])
    const rules = 'The amount must be given in cents.\nThe reply must quote the order id.\n'
    expect(project.read('support.md')).toBe(example['support.md'] + rules)
    expect(stdout.replace(result.id, '<id>')).toMatchInlineSnapshot(`
      "     Search  2 candidates, 1 rejected; every training case scores 1
           Winner  candidate 2
         Training  0.000 → 1.000 (+1.000) over 6 cases
         Held out  0.000 → 1.000 (+1.000) over 6 cases, 95% interval +0.107 to +1.000, p = 0.031
           Result  The winner does better on the held-out cases. Recommended.
             Cost  unknown, 48 calls unpriced
          Kept in  eval/runs/.optimize/<id>
          Written  support.md

      --- support.md
      +++ support.md
      @@ -1,2 +1,4 @@
       You are the support agent of {{shop}}.
       Refund damaged items, and tell the customer what you did.
      +The amount must be given in cents.
      +The reply must quote the order id."
    `)
  })

  // Plain JavaScript, which `--agent` checks without starting Vite.
  const AGENT = {
    'vitest.config.ts': null,
    'agent.mjs': `import { optimizable } from 'vitest-runrecord/agent'
const system = optimizable('system', 'Answer {question}')
export const main = ({ question }) =>
  system.split('\\n').find((line) => line.startsWith(question + ' => '))?.split(' => ')[1] ?? question`,
    'graders.mjs': `import { judge } from 'vitest-runrecord/judge'
export default [judge({ name: 'exact', grade: (record) => record.final_message === record.expected })]`,
    ...Object.fromEntries(
      Object.entries({ train: ['apples', 'cherries'], held: ['damsons', 'elderberries'] }).map(([name, words]) => [
        `${name}.json`,
        JSON.stringify(
          words.map((question) => ({ id: question, args: { question }, expected: question.toUpperCase() })),
        ),
      ]),
    ),
  }
  const SUITE = ['optimize', '--agent', 'agent.mjs', '--inputs', 'train.json', '--graders', 'graders.mjs']

  test('a dropped placeholder is rejected, and pasted answers are no gain', async () => {
    const project = makeProject({
      ...AGENT,
      'cheat.mjs': `export default ({ text, feedback }) => feedback.includes('rejected')
  ? text + [...feedback.matchAll(/"question":"(\\w+)".*\\nExpected: (.*)/g)].map(([, q, a]) => '\\n' + q + ' => ' + a).join('')
  : 'Shout.'`,
    })
    const ended = await project.cli([
      ...SUITE,
      '--proposer',
      'cheat.mjs',
      '--validation-inputs',
      'held.json',
      '--write',
      '--json',
    ])
    const result = jsonOf(ended)
    expect(result.candidates[1]).toMatchObject({ rejected: 'drops the placeholder {question}', run: null })
    expect(result).toMatchObject({
      outcome: 'no_gain',
      recommended: false,
      training: { gain: 1 },
      held_out: { gain: 0 },
    })
    expect(result.warnings).toEqual(['The winner quotes the input or expected answer of 2 training cases.'])
    expect([ended.exitCode, project.read('agent.mjs')]).toEqual([1, AGENT['agent.mjs']])
  })

  const EVAL_FILES = {
    'agent.ts': `import { optimizable } from 'vitest-runrecord/agent'
const system: string = optimizable('system', 'Answer {question}')
export async function agent(question) {
  if (process.env.HOLD && system.includes('Shout')) await fetch(process.env.HOLD, { method: 'POST', body: '{}' })
  return system.includes('Shout') ? question.toUpperCase() : question
}`,
    'shout.eval.test.ts': `import { judge, test } from 'vitest-runrecord'
import { agent } from './agent.js'
const auditor = judge({ name: 'auditor', heldOut: true, grade: () => ({ pass: false, evidence: 'A private opinion.' }) })
test('apples', { judges: [auditor] }, async ({ run, expect }) => expect(await run.agent('apples', agent)).toBe('APPLES'))`,
  }

  test('a model proposes within the budget, a kill in mid-run loses nothing, and --write rewrites the literal', async () => {
    const reply = {
      text: "Cases want capitals.\n<new_prompt>\nShout, don't whisper.\nAnswer {question}\n</new_prompt>",
    }
    const model = await provide(() => ({ ...reply, usage: { input: 1_000_000, output: 0 } }))
    const project = makeProject(EVAL_FILES, model.env)
    const before = usersFiles(project)
    const broke = jsonOf(
      await project.cli(['optimize', '--model', 'openai:gpt-4o-mini', '--budget-usd', '0.1', '--json']),
    )
    expect(broke).toMatchObject({ stopped: 'budget', outcome: 'no_gain', cost_usd: 0.15 })
    expect(model.requests[0].input).toMatch(/Keep these placeholders.*\{question\}/)
    expect(model.requests[0].input).not.toMatch(/auditor|private opinion/)

    const resume = ['optimize', '--resume', 'latest', '--write']
    const hold = await provide(() => {
      process.kill(-running.pid, 'SIGINT')
      return { raw: '', hang: true }
    })
    const running = project.cli([...resume, '--budget-usd', '1'], { HOLD: `${hold.url}/hold` }, { detached: true })
    expect((await running).signal).toBe('SIGINT')
    await untilGroupEnds(running.pid)
    expect(usersFiles(project)).toEqual(before)

    const { stdout, all } = await project.cli(resume)
    expect(stdout, all).toContain('nothing was held out')
    expect(model.requests).toHaveLength(1)
    const literal = String.raw`'Shout, don\'t whisper.\nAnswer {question}'`
    expect(project.read('agent.ts')).toBe(EVAL_FILES['agent.ts'].replace("'Answer {question}'", literal))
  })

  const refusing = makeProject({ ...EVAL_FILES, 'unread.md': 'Hello', 'same.mjs': 'export default ({ text }) => text' })
  test.each([
    [['--prompt', 'unread.md'], 'Name who writes the rewrites'],
    [['--prompt', 'nope.md', '--proposer', 'same.mjs'], 'nope.md does not exist'],
    [['--proposer', 'same.mjs', '--validation-inputs', 'cases.csv'], 'use --validation-split'],
    [
      ['--agent', 'agent.ts', '--goal', 'Shout', '--model', 'same.mjs'],
      '"same.mjs" cannot grade goals. Give --judge-model',
    ],
    [['--prompt', 'unread.md', '--proposer', 'same.mjs'], 'No case used unread.md'],
  ])('%j is refused', async (flags, message) => {
    const { exitCode, stderr } = await refusing.cli(['optimize', ...flags])
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
  })
})

test('runrecord compare gives each version to every way of reading a file, and leaves no trace of it', async () => {
  const project = makeProject({
    'p.md': 'good',
    'also.md': 'bad too',
    'other.eval.test.ts': 'throw new Error("The filter leaves this out.")',
    'reads.eval.test.ts': `import { createReadStream, readFileSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { text } from 'node:stream/consumers'
import { prompt, test } from 'vitest-runrecord'
import raw from './p.md?raw'
const ways = {
  raw: () => raw,
  prompt: () => prompt('./p.md'),
  link: () => readFileSync('link.md', 'utf8'),
  promise: () => readFile('p.md', 'utf8'),
  stream: () => text(createReadStream('p.md')),
}
for (const [name, read] of Object.entries(ways)) test(name, async ({ expect }) => expect(await read()).toBe('good'))`,
    'cached.config.ts': `import { evals } from 'vitest-runrecord/plugin'
import { version } from 'vitest/node'
export default { plugins: [evals()], test: version.startsWith('4') ? { experimental: { fsModuleCache: true } } : {} }`,
  })
  symlinkSync('p.md', project.path('link.md'))
  await project.git('init', '-q')
  await project.git('add', 'p.md')
  await project.git('commit', '-qm', 'Good')
  project.write({ 'p.md': 'bad' })
  const before = usersFiles(project)
  const flags = ['compare', '--prompt', 'p.md', '--config', 'cached.config.ts', '--filter', 'reads', '--with']
  const { stdout, all } = await project.cli([...flags, 'HEAD'])
  expect(stdout.split('\n\n')[0], all).toMatchInlineSnapshot(`
    "version  pass rate  pass/fail/error/skip  points (95% interval)                cost a case  change  latency  change
    p.md          0.0%  0/5/0/0                                                        unknown          unknown
    HEAD        100.0%  5/0/0/0               +100.0 (+13.1 to +100.0), p = 0.063      unknown          unknown"
  `)
  expect(stdout).toContain('HEAD: reads/raw')
  expect([usersFiles(project), project.runs()]).toEqual([before, []])
  expect(readVersion(project.path('also.md'), project.path('p.md'))).toBe('bad too')
  expect((await project.cli([...flags, 'HEAD', 'nope'])).stderr).toContain('"nope" is no file, and as a git ref')
})
