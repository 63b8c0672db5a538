import { mkdtempSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { runHandler } from '../../src/boundary/handlers.js'
import { planAnswers } from '../../src/plan/answer-plan.js'
import { runPlan } from '../../src/plan/run-plan.js'
import { storedAttempt } from '../support/attempt.js'
import { corpus, hasCorpus } from '../support/corpus.js'

const scratch = () => mkdtempSync(join(inject('scratch'), 'tau-'))

/** Makes a conversation's tool calls in an attempt, and gives what each got beside what it really got. */
function play({ task_id, traj }, trial, runDir, answers) {
  const attempt = storedAttempt({ case_id: `task-${task_id}`, trial }, runDir, runPlan({ runDir, answers }))
  const results = traj.filter(({ role }) => role === 'tool').map(({ content }) => content)
  const got = traj
    .flatMap(({ tool_calls }) => tool_calls ?? [])
    .map(({ function: call }, at) => {
      const start = { name: call.name, arguments: JSON.parse(call.arguments), by: 'tool' } as const
      try {
        return [inScope(rootScope(attempt), () => runHandler(start, () => results[at])), results[at], call.name]
      } catch {
        return [undefined, results[at], call.name]
      }
    })
  attempt.close({ status: 'passed', error: null })
  return got
}

test.skipIf(!hasCorpus)("on tau-bench, the other trials' recordings answer most of a trial's calls", () => {
  const runs = JSON.parse(readFileSync(join(corpus, 'tau-bench/gpt-4o-airline.json'), 'utf8'))
  const dirs = [0, 1, 2, 3].map((trial) => {
    const dir = scratch()
    for (const run of runs) if (run.trial === trial) play(run, trial + 1, dir, planAnswers({ mode: 'live' }))
    return dir
  })
  function count(from, leftOut = []) {
    const got = runs
      .flatMap((run) => {
        const recordings = {
          ...planAnswers({ mode: 'live' }).recordings,
          runs: from(run.trial).map((dir) => ({ dir })),
        }
        return play(run, 5, scratch(), planAnswers({ mode: 'live', tools: { '*': 'replay' }, recordings }))
      })
      .filter(([, , name]) => !leftOut.includes(name))
    const answered = got.filter(([given]) => given !== undefined)
    return { calls: got.length, answered: answered.length, same: answered.filter(([a, b]) => a === b).length }
  }
  expect({
    one: count((trial) => [dirs[(trial + 1) % 4]]),
    pooled: count((trial) => dirs.toSpliced(trial, 1)),
    withoutFreeText: count((trial) => dirs.toSpliced(trial, 1), ['think', 'calculate', 'transfer_to_human_agents']),
  }).toMatchInlineSnapshot(`
    {
      "one": {
        "answered": 570,
        "calls": 1164,
        "same": 568,
      },
      "pooled": {
        "answered": 749,
        "calls": 1164,
        "same": 748,
      },
      "withoutFreeText": {
        "answered": 726,
        "calls": 928,
        "same": 725,
      },
    }
  `)
})
