import { join } from 'node:path'
import { test } from 'vitest-runrecord'
import './scripted-model.js'

const agent = join(import.meta.dirname, 'agent.mjs')

test('fixes_total', async ({ run, expect }) => {
  await run.workspace('fixture', { outputs: ['out'] })
  await run.exec('node', [agent, 'total() in src/total.js ignores quantity. Fix it.'], { proxy: true })

  expect(run).toHaveExitedWith(0)
  expect(run).toHaveCalledToolBefore('read_file', 'write_file', { sawResult: true })
  expect(run).toHaveModifiedFile('src/total.js', { diff: /^\+.*quantity/m })
  expect(run).not.toHaveModifiedFile('README.md')
  expect(run).toHaveArtifact('summary.md', /quantity/)
})
