import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { applyPatch } from 'diff'
import { beforeAll, expect, test } from 'vitest'
import { unifiedDiff } from '../../src/process/changes.js'
import { configWith, repo } from '../support/project.js'
import { failures, filesUnder, projectWith } from './project.js'

const example = join(repo, 'examples/coding-agent')
let project, records, output, before
const contentsOf = (dir) => filesUnder(dir).map((file) => [file, readFileSync(join(dir, file), 'latin1')])

beforeAll(async () => {
  project = projectWith(['workspace'], {
    ...Object.fromEntries(contentsOf(example).map(([file, text]) => [`example/${file}`, text])),
    'vitest.config.ts': configWith("{ outputs: ['out'] }"),
    'repo/a.txt': 'one\n',
    'repo/old.txt': 'old',
    'repo/.gitignore': '*.log\n',
    'repo/src/hooks/use.js': '',
    'outside.txt': 'private',
    'home/.gitconfig': '[commit]\ngpgsign = true\n[core]\nautocrlf = true\n[gpg]\nprogram = false\n',
    'home/.config/git/ignore': '*.txt\n',
  })
  symlinkSync(project.path('outside.txt'), project.path('repo/outward'))
  symlinkSync(project.path('repo/a.txt'), project.path('repo/inward'))
  await project.git('init', '-q')
  before = [contentsOf(project.path('repo')), contentsOf(project.path('.git'))]
  const asInAHook = { GIT_DIR: project.path('.git'), GIT_INDEX_FILE: project.path('.git/index') }
  output = (await project.evals([], { ...asInAHook, HOME: project.path('home'), MY_API_KEY: 'sk-0123456789' })).all
  records = project.records()
})

test('the example agent is asserted on for tool order, an edited file and an artifact', () => {
  const { status, assertions, sources } = records['example/coding/fixes_total']
  expect(status).toBe('passed')
  expect(assertions).toHaveLength(5)
  expect(Object.keys(sources)).toEqual(['example/agent.mjs'])
})

test('the cases pass', () => {
  expect(failures(records)).toEqual([])
  expect(Object.keys(records)).toHaveLength(9)
})

test.for(['edits', 'commits', 'no_git'])('%s: the same changes are found', (name) => {
  expect(records[`workspace/${name}`].modified_files.map(({ path, change, diff }) => [path, change, diff])).toEqual([
    [':new file.txt', 'added', '--- /dev/null\n+++ b/:new file.txt\n@@ -0,0 +1,1 @@\n+new\n'],
    ['a.txt', 'modified', '--- a/a.txt\n+++ b/a.txt\n@@ -1,1 +1,2 @@\n one\n+two\n'],
    ['old.txt', 'deleted', '--- a/old.txt\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-old\n\\ No newline at end of file\n'],
    ['src/hooks/use.js', 'modified', '--- a/src/hooks/use.js\n+++ b/src/hooks/use.js\n'],
  ])
  const collection = JSON.parse(readFileSync(join(project.runs()[0].dir, 'collection.json'), 'utf8'))
  expect(collection[`workspace/${name}`]).toEqual({ out: 1, _modified: 4 })
})

test("the fixture and the user's repository are untouched, and the copies are gone", () => {
  expect([contentsOf(project.path('repo')), contentsOf(project.path('.git'))]).toEqual(before)
  expect(records['workspace/commits'].steps[0].stdout).toBe('2\n')
  expect([...output.matchAll(/workspace=(\S+)/g)].map(([, dir]) => existsSync(dir))).toEqual([false, false, false])
})

test('links out are reported and not followed', () => {
  expect(records['workspace/links'].warnings).toContain(
    'The link found/leak leads out of the workspace, so it was not collected.',
  )
  for (const [, text] of contentsOf(project.runs()[0].dir)) expect(text).not.toContain('private')
})

test("the fixture's files are sources of the run, which watch mode follows", () => {
  expect(
    project
      .runs()[0]
      .sources()
      .map(({ path }) => path),
  ).toContain('repo/a.txt')
})

test('a rewrite too large to compare is still a diff that applies', () => {
  const [old, fresh] = ['a', 'b'].map((word) => Array.from({ length: 1500 }, (_, at) => word + at).join('\n'))
  expect(applyPatch(old, unifiedDiff('x', old, fresh))).toBe(fresh)
})
