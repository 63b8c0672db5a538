import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, repo } from '../support/project.js'

test('examples/why tells its story offline', async () => {
  const { stdout, stderr } = await execa(process.execPath, ['examples/why/story.mjs', '60'], {
    cwd: repo,
    env: cleanEnv,
    extendEnv: false,
  })
  expect(stdout).toContain(
    '8 things differ: 6 edits to prompts/support.md, the model and the description of lookup_order.',
  )
  expect(stdout).toMatch(
    /Cause +prompts\/support\.md:19\n +- Amounts are whole cents\.\n +\+ Amounts are in dollars\.\n +With only this undone/,
  )
  expect(stdout).toContain('First wrong step: issue_refund gets 42, not 4200, as amount.')
  expect(stderr).toMatch(/^Finding one cause is expected to take about \d+ model calls.*\n +Control/)
})
