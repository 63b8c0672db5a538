import { posix, win32 } from 'node:path'
import { expect, test } from 'vitest'
import { fromRoot, isInside, withSlashes } from '../../src/paths/paths.js'
import { configWith, makeProject } from '../support/project.js'

test.for([
  ['C:/my app', 'C:\\my app\\prompts\\a.md', true],
  ['c:\\My App\\', 'C:/my app/a.md', true],
  ['C:\\', 'C:\\a.md', true],
  ['C:\\app', 'C:\\app\\..cache\\a.md', true],
  ['\\\\server\\share\\app', '//server/share/app/a.md', true],
  ['C:\\app', 'C:\\app-old\\a.md', false],
  ['C:\\app', 'C:\\app\\..\\a.md', false],
  ['C:\\app', 'D:\\app\\a.md', false],
  ['C:\\app', 'C:\\', false],
])('on Windows, %s holds %s: %s', ([folder, path, inside]) => {
  expect(isInside(folder, path, win32)).toBe(inside)
})

test('elsewhere, case matters and a backslash is part of a name', () => {
  expect(['/app/a', '/App/a', '/app\\a'].map((path) => isInside('/app', path, posix))).toEqual([true, false, false])
  expect([isInside('/', '/a', posix), withSlashes('/a\\b', posix)]).toEqual([true, '/a\\b'])
})

test('a stored path has forward slashes', () => {
  expect(fromRoot('C:/my app', 'C:\\my app\\eval\\a.ts', win32)).toBe('eval/a.ts')
})

test('a run in a folder whose name has a space notes what the user wrote, and nothing of this package', async () => {
  const project = makeProject(
    {
      'vitest.config.ts': configWith(),
      'my prompts/system.md': 'Be brief.',
      'notes.txt': 'A note.',
      'cases.csv': 'id,input\none,Hello\n',
      'a.eval.test.ts': `import { readFileSync } from 'node:fs'
        import { dataset, prompt, test } from 'vitest-runrecord'
        test.cases(dataset('cases.csv'), async ({ run, row }) => {
          await run.agent(row.input, () => prompt('./my prompts/system.md') + readFileSync('notes.txt', 'utf8'))
        })`,
    },
    {},
    'my évals & more',
  )
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  const used = project
    .runs()[0]
    .sources()
    .map(({ as, path }) => `${as} ${path}`)
  expect(used).toEqual(
    expect.arrayContaining([
      'code a.eval.test.ts',
      'dataset cases.csv',
      'prompt my prompts/system.md',
      'read notes.txt',
    ]),
  )
  expect(used.join()).not.toContain('dist')
  expect(Object.values(project.records())[0].output).toBe('Be brief.A note.')
})
