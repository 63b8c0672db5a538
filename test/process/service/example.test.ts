import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeProject, repo } from '../../support/project.js'

test("the example runs offline, and the customer's calls are not the agent's", async () => {
  const project = makeProject()
  cpSync(join(repo, 'examples/shop-service'), project.dir, {
    recursive: true,
    filter: (path) => !path.endsWith('/eval'),
  })
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  const records = Object.values(project.records())
  expect(records.map(({ turns, gaps }) => [turns.map((turn) => turn.llm_calls), gaps])).toEqual(
    Array(2).fill([[[0, 1], [2]], []]),
  )
})
