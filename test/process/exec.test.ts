import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
import { sha256 } from '../../src/json/hash.js'
import { recordSchema } from '../../src/record/schema.js'
import { configWith } from '../support/project.js'
import { failures, filesUnder, projectWith, rescored } from './project.js'

describe('commands', () => {
  let project, run, records
  const folder = (name) => join(run.dir, 'cases/exec', name)
  const read = (path) => readFileSync(folder(path), 'utf8')
  beforeAll(async () => {
    project = projectWith(['exec'])
    await project.evals()
    run = project.runs()[0]
    records = project.records()
  })

  test('give results, refusals and valid records', () => {
    expect(failures(records)).toEqual([])
    expect(Object.keys(records)).toHaveLength(11)
    for (const record of Object.values(records)) recordSchema.parse(record)
    expect(records['exec/plain']).toMatchObject({ input: 'in\n', final_message: 'in\n$(id); * hi' })
    expect(read('plain/stderr.log')).toBe('oops\n')
  })

  test('keep credentials out of every file, even when printed in two parts', () => {
    expect(read('secrets/stdout.log')).toBe('key: [redacted]\n')
    expect(read('secrets/stderr.log')).toBe('[redacted]')
    for (const file of filesUnder(folder('secrets'))) expect(read(`secrets/${file}`)).not.toMatch(/split-0123|tok-98/)
  })

  test('the Claude Code preset passes no text as a flag, and records billed cost and all turns', () => {
    expect(read('claude/stderr.log')).toBe(
      '[--print][--output-format][stream-json][--verbose][--include-partial-messages]' +
        '[--allowedTools=Read][--allowedTools=Bash(ls *)][--model=--x][--help me]',
    )
    expect(records['exec/claude']).toMatchObject({
      agent: 'claude-code',
      agent_version: '2.1.7',
      input: '--help me',
      final_message: 'Done.',
      cost_usd: 0.5,
      reported: { num_turns: 3 },
      sources: { 'stand-in.sh': sha256(project.read('stand-in.sh')) },
    })
    expect(read('claude/subagents/t1.jsonl').trim().split('\n')).toHaveLength(2)
  })

  test('events.json caps a tool result, and the record does not', () => {
    const result = JSON.parse(read('claude/events.json')).find((event) => event.tool_name === 'Glob')
    expect(result).toMatchObject({ truncated: true, original_length: 60_000, parent_tool_use_id: 't1' })
    expect(records['exec/claude'].tool_calls[1].result_raw).toHaveLength(60_000)
  })

  test('background tasks killed at the ceiling end stderr.log with a note', () => {
    expect(read('ceiling/stderr.log')).toMatch(/terminating\.\nERROR: .*CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS.*\n$/)
  })

  test('the Codex preset reads its prompt from stdin and is asked for its version', () => {
    expect(read('codex/stderr.log')).toBe('[exec][--json][--skip-git-repo-check][--sandbox=workspace-write][-][-c x]')
    expect(records['exec/codex']).toMatchObject({ agent: 'codex', agent_version: '0.146.0', cost_usd: null })
  })

  test('steps have their own logs, metrics and denials, and calls that point into the whole record', () => {
    const record = records['exec/multi']
    expect(record.tool_calls.map((call) => [call.llm_call, call.thread_id])).toEqual([
      [0, null],
      [1, 't1'],
      [3, null],
      [4, 'step-2/t1'],
    ])
    expect(record.cost_usd).toBe(1)
    expect(read('multi/steps/plan/stdout.log')).toMatch(/^noise\n/)
    expect([read('multi/steps/check/stdout.log'), read('multi/stdout.log')]).toEqual(['checked\n', 'checked\n'])
    expect(filesUnder(folder('multi'))).not.toContain('stderr.log')
    expect(JSON.parse(read('multi/run_result.json'))).toMatchObject({
      num_turns: 6,
      steps: {
        plan: { cost_usd: 0.5, permission_denials: [{ tool_name: 'Write' }] },
        'step-2': { cost_usd: 0.5, per_model_turns: { 'claude-haiku-4-5': 3 }, permission_denials: [] },
        check: { exit_code: 0, cost_usd: null },
      },
    })
  })

  test('a flood on one line is whole in the log and bounded in the record', () => {
    expect(statSync(folder('flood/stdout.log')).size).toBe(40_000_004)
    expect(records['exec/flood'].steps[0].stdout_bytes).toBe(40_000_004)
    expect(statSync(folder('flood/record.json')).size).toBeLessThan(2.2 * 2 ** 20)
  })

  test('a re-score runs nothing, and shows each step only what it saw then', async () => {
    const again = await rescored(project, run)
    for (const name of ['plain', 'claude', 'multi']) expect(again[`exec/${name}`].status).toBe('passed')
    expect(project.read('ran.txt')).toBe('ran\n')
  })
})

test('`traces` keeps logs off the disk and out of the record, but not from the test', async () => {
  const traces = '{ traces: { stdout: false, stderr: false, events: false, metrics: false } }'
  const project = projectWith(['exec'], { 'vitest.config.ts': configWith(traces) })
  await project.evals(['-t', 'plain|claude'])
  const records = project.records()
  expect(failures(records)).toEqual([])
  expect(filesUnder(join(project.runs()[0].dir, 'cases/exec'))).toEqual(['claude/record.json', 'plain/record.json'])
  expect(records['exec/claude']).toMatchObject({
    cost_usd: 0.5,
    steps: [{ stdout: null, stderr: null, reported: null }],
  })
  expect(records['exec/plain'].final_message).toBeNull()
})
