import * as processes from 'node:child_process'
import { expect, test, vi } from 'vitest'
import { askGitAhead, gitState } from '../../src/store/git-state.js'

vi.mock('node:child_process', { spy: true })

test('an answer that was asked for ahead serves one run, in its own folder, while it is fresh', async () => {
  const clock = vi.spyOn(performance, 'now').mockReturnValue(0)
  const gitRuns = async (cwd: string): Promise<number> => {
    const before = vi.mocked(processes.execFile).mock.calls.length
    await gitState(cwd)
    return vi.mocked(processes.execFile).mock.calls.length - before
  }
  askGitAhead('.')
  expect([await gitRuns('.'), await gitRuns('.')]).toEqual([0, 1])
  askGitAhead('.')
  expect(await gitRuns('test')).toBe(1)
  askGitAhead('.')
  clock.mockReturnValue(1001)
  expect(await gitRuns('.')).toBe(1)
})
