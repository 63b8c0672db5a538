import { mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join } from 'node:path'
import { beforeAll, expect, test } from 'vitest'
import { readPromptText } from '../../src/store/prompt-texts.js'
import { scriptedProvider } from '../../src/testing/provider.js'
import { failures } from '../process/project.js'
import { configWith, makeProject } from '../support/project.js'
import { model } from './model.js'

if (Object.keys(networkInterfaces()).some((name) => name !== 'lo'))
  throw new Error('These programs call home. Run them with `npm run test:agents`, which takes the network away.')

const CASES = ['claude', 'claude_oauth', 'claude_subagent', 'codex', 'codex_proxy', 'sdk', 'sdk_in_script'].map(
  (id) => `agents/${id}`,
)
const ONE_EACH = ['-t', '^(claude|codex|sdk)$']
/** These zones are 26 hours apart, so they never have the same date. */
const [ONE_DAY, ANOTHER_DAY] = [{ TZ: 'Etc/GMT+12' }, { TZ: 'Etc/GMT-14' }]
const installed = join(import.meta.dirname, 'node_modules')
const fixture = (name) => [name, readFileSync(join(import.meta.dirname, 'fixtures', name))]
const instructions = (text) => ({ 'project/CLAUDE.md': text, 'project/AGENTS.md': text })

const project = makeProject(
  { ...Object.fromEntries(['agents.eval.test.ts', 'script.mjs'].map(fixture)), 'project/a.txt': 'hello\n' },
  {
    PATH: `${installed}/.bin:${process.env.PATH}`,
    DISABLE_TELEMETRY: '1',
    DISABLE_AUTOUPDATER: '1',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  },
)
let homes = 0

/** Runs the suite as another user would, with an empty home. */
async function evals(env, args = []) {
  const HOME = join(project.dir, `../home-${++homes}`)
  mkdirSync(HOME)
  await project.evals(args, { HOME, ...env })
  const [run] = project.runs()
  const ran = Object.entries(project.records(run)).filter(([, { status }]) => status !== 'skipped')
  return { run, records: Object.fromEntries(ran) }
}

async function live(env, args?) {
  await using provider = await scriptedProvider(model, { keepRequests: false })
  return await evals({ ...provider.env, CODEX_API_KEY: 'dummy', ...env }, args)
}

/** With no provider, and no key. */
const replay = (env, args?) => evals({ RUNRECORD_MODE: 'replay', ...ANOTHER_DAY, ...env }, args)

/** What `diff` says differs, whether or not a verdict changed. */
async function differences(before, after) {
  const { graders, texts, files } = JSON.parse(
    (await project.cli(['diff', before.run.id, after.run.id, '--json'])).stdout,
  )
  return { factors: graders.flatMap(({ factors }) => factors.map(({ factor }) => factor)), texts, files }
}

let first: Awaited<ReturnType<typeof evals>>
beforeAll(async () => {
  project.write(instructions('Be brief.\n'))
  symlinkSync(join(installed, '@anthropic-ai'), project.path('node_modules/@anthropic-ai'))
  first = await live(ONE_DAY)
})

test('each is recorded whole, with no settings', () => {
  expect(failures(first.records)).toEqual([])
  expect(Object.keys(first.records).sort()).toEqual(CASES)
  const hash = expect.stringMatching(/^[\da-f]{64}$/)
  for (const [id, record] of Object.entries(first.records)) {
    expect.soft(record, id).toMatchObject({ prompt_version: hash, tool_schema_hash: hash, gaps: [], warnings: [] })
    expect
      .soft(
        record.llm_calls.filter((call) => call.url === null),
        id,
      )
      .toEqual([])
  }
  const tools = (id) => first.records[`agents/${id}`].tool_calls.map(({ name }) => name)
  expect(tools('codex')).toEqual(['Bash', 'Bash'])
  expect(tools('codex_proxy')).toEqual(['exec_command', 'exec'])
  expect(tools('claude_subagent')).toEqual(['Agent', 'Read', 'Write', 'Bash'])
  for (const id of ['claude', 'sdk', 'sdk_in_script']) expect(tools(id)).toEqual(['Read', 'Write', 'Bash'])
})

test('each replays from a run, on another day and in another workspace, with the provider stopped', async () => {
  const replayed = await replay({ RUNRECORD_REPLAY_FROM: first.run.dir })
  expect(failures(replayed.records)).toEqual([])
  for (const id of CASES)
    expect(replayed.records[id].llm_calls.map((call) => call.replayed)).toEqual(
      first.records[id].llm_calls.map(() => true),
    )
})

test('diff finds no difference between two live runs', async () => {
  const second = await live(ANOTHER_DAY)
  expect(failures(second.records)).toEqual([])
  expect(await differences(first, second)).toEqual({ factors: [], texts: [], files: [] })
})

test.for([
  { edit: 'the instruction file', files: instructions('Be thorough.\n'), changes: 'prompt_version' },
  {
    edit: 'the system prompt',
    env: { APPENDED: "Today's date is 2001-01-01." },
    changes: 'prompt_version',
    only: '^(claude|sdk)$',
  },
  { edit: 'the task', env: { TASK: 'Please copy a.txt to b.txt' }, changes: 'input_sha256' },
])('an edit to $edit misses, and changes $changes alone', async ({ files, env, changes, only }) => {
  project.write(files ?? {})
  const { run, records } = await replay(env, only ? ['-t', only] : ONE_EACH)
  project.write(instructions('Be brief.\n'))
  expect(Object.keys(records)).toHaveLength(only ? 2 : 3)
  // `diff` shows the edit from these texts.
  for (const { prompt_version } of files ? Object.values(records) : [])
    expect(readPromptText(run.dir, prompt_version)).toMatch(/<workspace>.*Be thorough/s)
  for (const [id, record] of Object.entries(records)) {
    expect(record.status, id).toBe('errored')
    expect(record.llm_calls[0].error, id).toContain('The request first differs')
    const hashes = ['prompt_version', 'tool_schema_hash', 'input_sha256']
    expect(
      hashes.filter((name) => record[name] !== first.records[id][name]),
      id,
    ).toEqual([changes])
  }
})

test('each replays from the cache, once the runs are gone', async () => {
  const removeRuns = () => project.runs().map(({ dir }) => rmSync(dir, { recursive: true }))
  removeRuns()
  await live({ ...ONE_DAY, RUNRECORD_MODE: 'auto' }, ONE_EACH)
  removeRuns()
  const { records } = await replay({}, ONE_EACH)
  expect(Object.keys(records)).toHaveLength(3)
  expect(failures(records)).toEqual([])
})

test('each replays from recordings that are kept in git', async () => {
  project.write({ 'vitest.config.ts': configWith("{ replay: { dir: 'eval/recordings' } }") })
  await live(ONE_DAY, [...ONE_EACH, '-u'])
  const { records } = await replay({}, ONE_EACH)
  expect(Object.keys(records)).toHaveLength(3)
  expect(failures(records)).toEqual([])
})
