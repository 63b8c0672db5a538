import { cpSync, existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { makeProject, repo } from '../support/project.js'

const REPLAY = { RUNRECORD_MODE: 'replay' }

test('the SQLite example is recorded, passes in a CRLF clone with no database, and names an edited line', async () => {
  const project = makeProject()
  cpSync(join(repo, 'examples/sqlite-agent'), project.dir, {
    recursive: true,
    filter: (path) => !/runs$|\.db$/.test(path),
  })
  const committed = await project.evals([], REPLAY)
  expect(committed.exitCode, committed.all).toBe(0)

  rmSync(project.path('eval/recordings'), { recursive: true })
  await project.node(['make-database.mjs'])
  expect((await project.evals(['-u'])).all).toContain('3 written, 0 removed')
  project.write({ '.git-excludes': 'node_modules' })
  await project.git('init')
  await project.git('-c', 'core.excludesFile=.git-excludes', 'add', '.')
  await project.git('commit', '-m', 'Record')

  const clone = makeProject({ 'package.json': null, 'vitest.config.ts': null })
  await clone.git('init')
  await clone.git('-c', 'core.autocrlf=true', 'pull', project.dir)
  expect(clone.read('eval/recordings/refund/damaged.json')).toContain('\r\n')
  expect(existsSync(clone.path('shop.db'))).toBe(false)
  const replayed = await clone.evals([], REPLAY)
  expect(replayed.exitCode, replayed.all).toBe(0)

  clone.write({ 'support.md': clone.read('support.md').replace('in full', 'by half') })
  const edited = await clone.evals([], REPLAY)
  expect(edited.exitCode).toBe(1)
  expect(edited.all).toMatch(
    /line 3\s+recorded: "Refund a damaged item in full.*\s+sent: +"Refund a damaged item by half/,
  )
})
