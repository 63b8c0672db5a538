import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { corpus, hasCorpus } from '../support/corpus.js'
import { makeProject } from '../support/project.js'
import { fixtures } from './fixtures.js'

test.skipIf(!hasCorpus)("tau-bench's 200 conversations keep their turns, and give the published pass^k", async () => {
  const TAU_FILE = join(corpus, 'tau-bench/gpt-4o-airline.json')
  const project = makeProject(fixtures('tau.eval.test.ts'))
  const { all } = await project.evals([], { TAU_FILE })
  const [run] = project.runs()
  const records = [...run.cases()].flat()
  expect(records.length, all).toBe(200)
  for (const { task_id, trial, reward, traj } of JSON.parse(readFileSync(TAU_FILE, 'utf8'))) {
    const record = records.find((one) => one.case_id === `tau/task ${task_id}` && one.trial === trial + 1)
    const turns = []
    for (const { role, content, tool_calls } of traj) {
      if (role === 'user' && !content.includes('###STOP###')) turns.push({ input: content.trim(), said: [], tools: [] })
      if (role !== 'assistant') continue
      turns.at(-1).said.push(content ?? '')
      turns.at(-1).tools.push(...(tool_calls ?? []).map((call) => call.function.arguments))
    }
    expect(
      record.turns.map((turn) => ({
        input: turn.input,
        said: turn.llm_calls.map((at) => record.llm_calls[at].text ?? ''),
        tools: turn.tool_calls.map((at) => record.tool_calls[at].arguments_raw),
      })),
    ).toEqual(turns)
    expect(record.llm_calls.filter((call) => !call.requested_model.startsWith('assistant'))).toEqual([])
    expect([record.status, record.test_calls.length, record.gaps]).toEqual([
      reward ? 'passed' : 'failed',
      turns.length + 1,
      [],
    ])
  }
  expect(run.result.pass_k.map((row) => row.pass_hat_k.toFixed(3))).toEqual(['0.420', '0.273', '0.220', '0.200'])
})
