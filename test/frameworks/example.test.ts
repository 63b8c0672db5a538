import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeProject, repo } from '../support/project.js'

const folder = join(repo, 'examples/vercel-ai')
const files = readdirSync(folder).filter((file) => file.endsWith('.ts'))

test('the Vercel AI SDK example passes offline, and catches a number sent as a string', async () => {
  const project = makeProject(Object.fromEntries(files.map((file) => [file, readFileSync(join(folder, file))])))
  const right = await project.evals()
  expect(right.exitCode, right.all).toBe(0)
  expect(Object.keys(project.records())).toHaveLength(2)

  expect((await project.evals([], { EXAMPLE_MISTAKE: '1' })).exitCode).toBe(1)
  expect(project.records()['booking/party_of_four']).toMatchObject({
    status: 'failed',
    tool_calls: [{}, { arguments_raw: '{"time":"20:30","guests":"4"}', arguments_received: { guests: 4 } }],
  })
})
