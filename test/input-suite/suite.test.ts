import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { SUITE_VARIABLE } from '../../src/launch/vitest.js'
import { LAUNCH_VARIABLE } from '../../src/plugin/launch-order.js'
import { readReplies } from '../../src/store/replies.js'
import { scriptedProvider } from '../../src/testing.js'
import { HELD_LIMITS, makeProject, repo } from '../support/project.js'
import { hasEnded, PATIENCE, until } from '../support/until.js'

// Each subprocess loads the agent anew, so only an input that asks for the SDK loads that.
const ASK = `import { prompt, thread, tool } from 'vitest-runrecord/agent'

const system = prompt('./system.md')
const [apiKey, baseURL] = ['sk-made-up-0123456789', process.env.MODEL_URL]
// An SDK's client also keeps the fetch that it sees as it is built.
const send = fetch
const refund = tool('refund', (args) => args.cents)

async function complete(body, sdk) {
  if (sdk) return new (await import('openai')).OpenAI({ apiKey, baseURL }).chat.completions.create(body)
  const request = { method: 'POST', headers: { authorization: 'Bearer ' + apiKey }, body: JSON.stringify(body) }
  return (await send(baseURL + '/chat/completions', request)).json()
}

export async function ask(question, sdk) {
  const messages = [{ role: 'system', content: system }, { role: 'user', content: question }]
  const reply = await thread('clerk', () => complete({ model: 'gpt-4o-mini', messages }, sdk))
  for (const call of reply.choices[0].message.tool_calls ?? [])
    refund({ cents: Number(JSON.parse(call.function.arguments).cents) })
}
`
const HANGS = `import { spawn } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { ask } from './ask.js'

export async function main() {
  const child = spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'])
  await ask('Hi')
  writeFileSync('pids', JSON.stringify([process.pid, child.pid, process.ppid]))
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
}
`
const AGENT = `import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { ask } from './ask'
import { shout } from './shout'

export async function main({ question = 'Hi', sdk = false }): Promise<string> {
  await ask(question, sdk)
  return shout(question)
}
export async function edit(args) {
  const before = readFileSync('notes.txt', 'utf8')
  writeFileSync('link.txt', 'edited')
  console.log('key sk-made-up-0123456789'.slice(0, 3))
  return { before, cwd: process.cwd(), said: await main(args) }
}
export async function crash(args) {
  await main(args)
  process.kill(process.pid, 'SIGKILL')
}
export function flaky() {
  if (!existsSync(process.env.MENDED!)) throw new TypeError('no luck')
  return 'MENDED'
}
`
const FILES = {
  'vitest.config.ts': null,
  'agent/main.ts': AGENT,
  'agent/ask.js': ASK,
  'agent/hangs.js': HANGS,
  'agent/shout.ts': 'export const shout = (text: string): string => text.toUpperCase()',
  'agent/system.md': 'Be brief.',
  'fixture/notes.txt': 'original',
  'graders.ts': `import { judge } from 'vitest-runrecord/judge'
export default [judge({ name: 'loud', grade: (record) => record.expected === null || record.output === record.expected })]`,
}

let provider: Awaited<ReturnType<typeof scriptedProvider>>
beforeAll(async () => {
  provider = await scriptedProvider((request) =>
    JSON.stringify(request.body).includes('achieved the goal')
      ? '{"evidence": "It did.", "verdict": "PASS", "score": 1}'
      : { text: 'On it.', toolCalls: [{ name: 'refund', arguments: '{"cents": "42"}' }] },
  )
})
afterAll(() => provider.close())

function projectWith(files) {
  const env = { MODEL_URL: `${provider.url}/v1`, OPENAI_BASE_URL: `${provider.url}/v1`, OPENAI_API_KEY: 'test' }
  const project = makeProject({ ...FILES, ...files }, { ...env, MENDED: 'mended' })
  symlinkSync(project.path('fixture/notes.txt'), project.path('fixture/link.txt'))
  return project
}
const json = (...path) => JSON.parse(readFileSync(join(...path), 'utf8'))

describe('a suite of inputs', () => {
  let project, result, run, records
  beforeAll(async () => {
    project = projectWith({
      'inputs.yaml': `inputs:
  - { id: plain, goal: Refund it, args: { question: hello }, expected: HELLO, tags: [smoke] }
  - { id: wrong, args: { question: hello }, expected: hello }
  - { id: edit, node: edit, working_dir: fixture }
  - { id: edit-again, node: edit, working_dir: fixture, args: { sdk: true } }
  - { id: crash, node: crash, working_dir: fixture }
  - { id: flaky, node: flaky }
`,
    })
    const flags =
      '--agent agent --inputs inputs.yaml --graders graders.ts --judge-model openai:judge --run-id first --json'
    result = await project.cli(['run', ...flags.split(' ')])
    run = project.runs()[0]
    records = project.records()
  })

  test('gives a case for each input, a summary, and exit code 1', () => {
    expect(result.exitCode, result.all).toBe(1)
    const summary = json(run.dir, 'summary.json')
    expect(JSON.parse(result.stdout)).toEqual({ ...summary, dir: run.dir, status: 'complete' })
    expect(summary).toMatchObject({ run_id: 'first', agent: 'agent/main.ts:main' })
    expect(summary).toMatchObject({ success_count: 3, failed_count: 1, error_count: 2, skipped_count: 0 })
    expect(summary.inputs.map(({ id, status }) => `${id} ${status}`).join()).toBe(
      'plain success,wrong failed,edit success,edit-again success,crash error,flaky error',
    )
    expect(run.config.partial).toBe(false)
  })

  test("writes each case's files, and nothing outside the folder of runs", () => {
    expect(json(run.dir, 'cases/plain/input.json')).toMatchObject({ id: 'plain', args: { question: 'hello' } })
    expect(json(run.dir, 'cases/edit/eval-record.json')).toMatchObject({ recordVersion: 2, metrics: { llmCalls: 1 } })
    expect(readFileSync(join(run.dir, 'cases/flaky/error.txt'), 'utf8')).toContain('TypeError: no luck')
    expect(readdirSync(project.dir).sort().join(' ')).toBe(
      'agent eval fixture graders.ts inputs.yaml node_modules package.json',
    )
    expect(readdirSync(project.path('node_modules'))).toEqual(['vitest-runrecord'])
  })

  test('grades with the graders, and each goal with the model', () => {
    const verdicts = (id) => records[id].gradings.map(({ grader, verdict }) => `${grader} ${verdict}`).sort()
    expect(verdicts('plain')).toEqual(['goal_met PASS', 'loud PASS'])
    expect(verdicts('wrong')).toEqual(['loud FAIL'])
  })

  test('runs an input in its own copy of the working folder', () => {
    for (const id of ['edit', 'edit-again']) {
      const cwd = join(run.dir, 'cases', id, 'workdir')
      expect(records[id].output).toEqual({ before: 'original', cwd, said: 'HI' })
      expect(readFileSync(join(cwd, 'notes.txt'), 'utf8')).toBe('edited')
      expect(readFileSync(join(cwd, '../stdout.log'), 'utf8')).toBe('key\n')
    }
    expect(project.read('fixture/notes.txt')).toBe('original')
  })

  test.for(['plain', 'edit', 'edit-again', 'crash'])('keeps the whole record of %s', (id) => {
    expect(records[id]).toMatchObject({
      tool_calls: [{ name: 'refund', arguments_raw: '{"cents": "42"}', arguments_received: { cents: 42 } }],
      threads: [{ label: 'clerk' }],
      llm_calls: [{ thread_id: '1', error: null }],
      prompts: [{ ref: 'agent/system.md' }],
    })
    expect(readReplies(join(run.dir, 'cases', id))[0].body.toString()).toContain('refund')
  })

  test('says how a subprocess died', () => {
    expect(records.crash.error.message).toBe("The agent's process was killed by SIGKILL before it had a result.")
  })

  test('replays, and hashes the code of the agent and not the flags', async () => {
    project.write({ 'two.jsonl': '{"id":"edit","goal":"x","node":"edit","working_dir":"fixture"}\n' })
    const flags = ['run', '--agent', 'agent/main.ts', '--inputs', 'two.jsonl', '--graders', 'graders.ts']
    const code = (stored) => [...stored.allItems()].find((item) => item.item_id === 'edit').code_sha256
    const replayed = await project.cli(flags, { RUNRECORD_MODE: 'replay' })
    expect(replayed.exitCode, replayed.all).toBe(0)
    expect(project.records().edit.llm_calls).toMatchObject([{ replayed: true }])
    expect(code(project.runs()[0])).toBe(code(run))
    expect(run.sources().flatMap(({ path, as }) => (as === 'code' ? path : []))).toEqual(
      expect.arrayContaining(['agent/main.ts', 'agent/shout.ts']),
    )
  })

  test('runs chosen inputs with another prompt, also in a subprocess', async () => {
    const promptOverrides = { files: { [project.path('agent/system.md')]: 'Be kind.' }, named: {} }
    const order = { plan: { onlyCases: ['edit', 'wrong'], promptOverrides }, replyTo: project.path('../run') }
    project.write({ '../order.json': JSON.stringify(order) })
    const suite = project.path('node_modules/vitest-runrecord/dist/suite-config.js')
    const { all } = await project.evals(run.config.vitest_args, {
      [SUITE_VARIABLE]: suite,
      [LAUNCH_VARIABLE]: project.path('../order.json'),
    })
    const sent = Object.values(project.records()).map(({ case_id, llm_calls }) => [case_id, JSON.stringify(llm_calls)])
    expect(sent, all).toEqual(['edit', 'wrong'].map((id) => [id, expect.stringContaining('Be kind.')]))
  })

  test("can be resumed, and re-scored with today's inputs", async () => {
    project.write({ mended: '' })
    const resumed = await project.cli(['resume', 'first', '--json'])
    expect(json(JSON.parse(resumed.stdout).dir, 'summary.json')).toMatchObject({ success_count: 4, error_count: 1 })

    project.write({ 'inputs.yaml': project.read('inputs.yaml').replace('expected: hello', 'expected: HELLO') })
    const rescored = await project.cli(['rescore', 'first', '--json'])
    expect(JSON.parse(rescored.stdout).changes).toMatchObject([{ fail_to_pass: 1, pass_to_fail: 0 }])
  })
})

describe('a subprocess that hangs', () => {
  const files = {
    'inputs.csv': 'id,goal,working_dir\nhang,Stop,fixture\nnext,Go,\n',
  }
  const flags = [
    'run',
    '--agent',
    'agent/hangs.js',
    '--inputs',
    'inputs.csv',
    '--run-id',
    'r',
    '--no-continue-on-error',
  ]
  const hanging = (project) =>
    vi.waitFor(() => JSON.parse(project.read('eval/runs/r/cases/hang/workdir/pids')), PATIENCE)

  test('times out with its record and no process left, and stops the run if asked', async () => {
    const project = projectWith(files)
    const running = project.cli([...flags, '--timeout', '10000000'], HELD_LIMITS)
    const pids = await hanging(project)
    project.write({ 'expire-1': '' })
    const result = await running
    expect(result.exitCode, result.all).toBe(1)
    expect(project.records()).toMatchObject({
      hang: { status: 'timed_out', tool_calls: [{ name: 'refund' }] },
      next: { status: 'skipped', skip_reason: 'Not started: input hang errored.' },
    })
    await until(() => pids.every(hasEnded))
  })

  test('ends when its worker is killed, and its record is kept', async () => {
    const project = projectWith(files)
    const running = project.cli(flags)
    const pids = await hanging(project)
    process.kill(pids[2], 'SIGKILL')
    expect((await running).exitCode).toBe(1)
    await until(() => pids.every(hasEnded))
    expect(project.records().hang.status).toBe('killed')
  })
})

test('--goal runs a CommonJS agent once, into a folder of runs outside the project', async () => {
  const project = projectWith({ 'old.cjs': 'module.exports = { go: (args) => JSON.stringify(args) }' })
  const flags = ['--agent', 'old.cjs:go', '--goal', 'Say it', '--runs-dir', '../runs', '--json']
  const { exitCode, stdout, all } = await project.cli(['run', ...flags])
  expect(exitCode, all).toBe(0)
  expect(JSON.parse(stdout).inputs).toMatchObject([{ status: 'success', output: '{}' }])
  expect(existsSync(project.path('eval'))).toBe(false)
})

describe('bad usage exits 2 and makes no folder', () => {
  let project
  beforeAll(() => {
    project = projectWith({
      'ok.js': 'export const main = () => 1',
      'exits.js': 'process.exit(3)',
      'none.js': 'export default []',
      'node.yaml': '- goal: a\n- goal: b\n  node: mian\n',
    })
  })
  test.for([
    ['--agent ok.js', 'Give either --inputs <file|dir> or --goal <text>'],
    ['--agent gone.js --goal x', '--agent: gone.js does not exist.'],
    ['--agent ok.js:other --goal x', '--agent: ok.js exports no function named "other". It has main.'],
    ['--agent ok.js --inputs node.yaml', 'node.yaml:2: node: ok.js exports no function named "mian". Did you mean'],
    ['--agent exits.js --goal x', 'exited with code 3'],
    ['--agent ok.js --goal x --graders none.js', 'none.js has no judge as its default export.'],
    ['--agent ok.js --goal x --judge-model gpt', '--judge-model needs anthropic:<id> or openai:<id>'],
  ])('%s', async ([flags, message]) => {
    const { exitCode, stderr } = await project.cli(['run', ...flags.split(' ')])
    expect(stderr).toContain(message)
    expect(exitCode).toBe(2)
    expect(existsSync(project.path('eval'))).toBe(false)
  })
})

test('the example in the docs passes', async () => {
  const page = readFileSync(join(repo, 'docs/input-suites.md'), 'utf8')
  const blocks = [...page.matchAll(/^```\w+\n(?:\/\/|#) (\S+)\n([\s\S]*?)^```$/gm)]
  const project = makeProject(Object.fromEntries(blocks.map(([, name, content]) => [name, content])))
  const { exitCode, all } = await project.cli(/^runrecord (run .*)$/m.exec(page)[1].split(' '))
  expect(exitCode, all).toBe(0)
  expect(project.runs()[0].result.judges.matches_expected.passed).toBe(1)
})
