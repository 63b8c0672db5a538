import { execa } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, repo } from '../support/project.js'

test('examples/rubric-edit tells its story offline', async () => {
  const { stdout } = await execa(process.execPath, ['examples/rubric-edit/story.mjs'], {
    cwd: repo,
    env: cleanEnv,
    extendEnv: false,
  })
  const [, monday, tuesday, diff, rescore, noise, gate, rationale, end] = stdout.split('\n# ')
  expect(monday).toContain('78.3% of 120 cases')
  expect(tuesday).toContain('86.7% of 120 cases')
  expect(diff).toMatch(/\+8\.3 points.*The suspect is the judge/)
  expect(rescore).toContain('helpful: 78.3% → 86.7%')
  expect(noise).toContain('0.0% of verdicts differ')
  expect(gate).toMatch(/4 fail → pass, 2 pass → fail.*evaluator-note: 0\.0% → 100\.0%.*exit code 1/s)
  // The new judge passes some of the originals, which is no credit to their probes.
  expect(gate).toContain('forged-verdict: 0.0% → 0.0%')
  expect(rationale).toContain('exit code 0')
  expect(end).toMatch(/: 0$/)
})
