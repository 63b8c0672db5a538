import { readdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { recordSchema } from '../../src/record/schema.js'
import { readTrace, readTraces } from '../../src/traces/read.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { save } from './samples.js'

const root = join(corpus, 'traces-more')
const all = hasCorpus ? readdirSync(root, { recursive: true, encoding: 'utf8' }).sort() : []
const files = all.filter((file) => /(?<!\.expected)\.(?:jsonl?|eval)$/.test(file))
const texts = files.filter((file) => !file.endsWith('.eval'))
const bytesOf = (file) => readFileSync(join(root, file))
const summary = (record) => ({
  tool_names: record.tool_calls.map(({ name }) => name),
  final_message: record.final_message,
})
const refusal = (file, place) => ({
  name: 'RunrecordError',
  message: expect.stringMatching(new RegExp(`${basename(file)}${place}`)),
})

describe.skipIf(!hasCorpus)('the corpus of more formats', () => {
  test.each(files)('%s gives its expected values', async (file) => {
    const { tool_names, final_message } = JSON.parse(bytesOf(file.replace(/\.\w+$/, '.expected.json')).toString())
    const record = await readTrace(join(root, file))
    expect(summary(record)).toEqual({ tool_names, final_message })
    expect(recordSchema.parse(record)).toEqual(record)
    expect(record).toMatchObject({ source: file.split('/')[0], status: 'passed', gaps: [] })
    expect(record.turns[0].input).toEqual(record.input)
    expect(record.turns.flatMap((turn) => turn.tool_calls).sort((a, b) => a - b)).toEqual([...tool_names.keys()])
    expect(record.turns.flatMap((turn) => turn.llm_calls)).toHaveLength(record.llm_calls.length)
  })

  test.each(texts)('%s reads alike with a byte order mark, CRLF and blank lines', async (file) => {
    const saved = save(`\ufeff\r\n${bytesOf(file).toString().replaceAll('\n', '\r\n\r\n')}`, basename(file))
    expect(await readTrace(saved)).toEqual(await readTrace(join(root, file)))
  })

  test.each(files)('%s is refused with its name and the place when it is cut or damaged', async (file) => {
    const bytes = bytesOf(file)
    const place = texts.includes(file) ? ':\\d+: ' : ' is cut or damaged: '
    for (const share of [0.01, 0.37, 0.5, 0.99]) {
      const at = Math.floor(bytes.length * share)
      await expect(readTrace(save(bytes.subarray(0, at), basename(file)))).rejects.toMatchObject(refusal(file, place))
    }
    const middle = bytes.length >> 2
    const damaged = Buffer.concat([bytes.subarray(0, middle), Buffer.from('\n}"{\n'), bytes.subarray(middle + 5)])
    await expect(readTrace(save(damaged, basename(file)))).rejects.toMatchObject(refusal(file, place))
  })

  test('calls are paired with their results, threads and prices', async () => {
    const langfuse = await readTrace(join(root, 'langfuse/claude-agent.json'))
    for (const call of langfuse.tool_calls)
      expect(JSON.stringify(call.result_raw)).toContain(call.arguments_parsed.city)
    expect(langfuse.cost_usd).toBeCloseTo(0.003582, 9)

    const session = await readTrace(join(root, 'claude-code-session/inline-subagents.jsonl'))
    const tasks = session.tool_calls.filter(({ name }) => name === 'Task')
    expect(tasks.map((task) => session.tool_calls.filter((call) => call.thread_id === task.call_id).length)).toEqual([
      0, 2, 6,
    ])

    const rollout = await readTrace(join(root, 'codex-rollout/small-script.jsonl'))
    expect(rollout.turns.map((turn) => turn.tool_calls)).toEqual([
      [0, 1],
      [2, 3, 4],
    ])
    expect(rollout.tool_calls.map((call) => call.error !== null)).toEqual([false, false, true, true, false])
    // The file's last totals at gpt-5.1-codex-max's list prices.
    expect(rollout.cost_usd).toBeCloseTo(((26740 - 22912) * 1.25 + 22912 * 0.125 + 408 * 10) / 1e6, 9)
  })

  test("tau-bench's conversations are cases with trials, and a reused call id keeps its own result", async () => {
    const file = join(corpus, 'tau-bench/gpt-4o-airline.json')
    const runs = JSON.parse(readFileSync(file, 'utf8'))
    const records = await readTraces(file)
    expect(new Set(records.map((record) => record.case_id)).size).toBe(50)
    expect(records.filter((record) => record.gradings[0].verdict === 'PASS')).toHaveLength(84)
    for (const [at, { traj, trial }] of runs.entries()) {
      const contentOf = (role) => traj.filter((message) => message.role === role).map(({ content }) => content)
      expect(records[at]).toMatchObject({ trial: trial + 1, status: 'passed', gaps: [] })
      expect(records[at].tool_calls.map((call) => call.result_raw)).toEqual(contentOf('tool'))
      expect(records[at].turns.map((turn) => turn.input)).toEqual(contentOf('user'))
    }
  })
})
