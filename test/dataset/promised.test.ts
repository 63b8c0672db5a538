import { expect, test } from 'vitest'
import { makeProject } from '../support/project.js'

const HEAD = `import { dataset, describe, test } from 'vitest-runrecord'
  const later = (rows) => new Promise((resolve) => setTimeout(resolve, 20, rows))
  const echo = ({ run, row }) => run.agent(row.input, (input) => input)
`

test('a promised dataset runs under the same ids, awaited or not, and a failed one fails its file', async () => {
  const project = makeProject({
    'a.eval.test.ts': `${HEAD}
      test.cases(await dataset(later([{ id: 'awaited', input: 'a' }])), echo)
      test.cases(dataset(later([{ id: 'promised', input: 'b', tags: ['t'] }])), echo)
      describe('outer', { trials: 2 }, () => test.cases(dataset(later([{ id: 'inner', input: 'c' }])), echo))
      test.batch(dataset(later([{ id: 'batched' }])), () => {}, () => {})`,
    'b.eval.test.ts': `${HEAD}
      test.cases(dataset(Promise.reject(new Error('No database'))), echo)
      await later()`,
  })
  const { exitCode, all } = await project.evals()
  const records = project.records()
  expect(Object.keys(records).sort(), all).toEqual(['a/awaited', 'a/batched', 'a/outer/inner', 'a/promised'])
  expect(records['a/promised']).toMatchObject({ status: 'passed', output: 'b', tags: ['t'] })
  expect(records['a/outer/inner']).toMatchObject({ status: 'passed', trials: 2 })
  expect([exitCode, project.runs()[0].result.problems]).toEqual([1, [expect.stringContaining('No database')]])
  expect(all).not.toContain('Unhandled')
})
