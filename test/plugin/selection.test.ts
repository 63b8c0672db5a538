import { expect, test } from 'vitest'
import { portablePath } from '../../src/store/folders.js'
import { configWith, makeProject } from '../support/project.js'

const reading = (path) => `import { test } from 'vitest-runrecord'
  import { prompt } from 'vitest-runrecord/agent'
  test('reads', () => void prompt('${path}'))`

test('a flag that leaves out an eval file makes a run partial, and a changed prompt selects its readers', async () => {
  const project = makeProject({
    'vitest.config.ts': configWith('{ report: false }'),
    '.gitignore': 'node_modules',
    'a.eval.test.ts': reading('a.md'),
    'sub/b.eval.test.ts': reading('b.md'),
    'a.md': 'A',
    'b.md': 'B',
  })
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'First']]) await project.git(...args)
  project.write({ 'a.md': 'Edited' })
  const chosen = async (...args) => {
    const { exitCode, all } = await project.evals(args)
    expect(exitCode, all).toBe(0)
    const { config, result } = project.runs()[0]
    return [config.files.length, result.partial]
  }
  // No stored run says yet who reads the prompt.
  expect(await chosen('--changed', '--exclude', 'e2e/**')).toEqual([2, false])
  expect(await chosen('--changed')).toEqual([1, true])
  expect(project.runs()[0].config.files).toEqual(['a.eval.test.ts'])
  expect(await chosen('--exclude', 'sub/**')).toEqual([1, true])
  expect(await chosen('--dir', 'sub')).toEqual([1, true])
})

test("an agent's file is stored under a name that upload-artifact takes", () => {
  const names = ['out/12:30.log', 'out/12*30.log', 'a"b<c>d|e?\r\n/f']
  const stored = names.map(portablePath)
  expect(stored.join()).not.toMatch(/["*:<>?|\r\n]/)
  expect(new Set(stored).size).toBe(3)
  expect(portablePath('out/.env Notes é.md')).toBe('out/.env Notes é.md')
})
