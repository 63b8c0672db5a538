import { ChildProcess } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { Agent } from 'node:http'
import Module from 'node:module'
import { join } from 'node:path'
import fastGlob from 'fast-glob'
import { expect, test } from 'vitest'
import { HOOKS } from '../../src/host/frameworks/hooks.js'
import { repo } from '../support/project.js'

/** Each version has one name of these. */
const RENAMED = [['isApprovalNeeded', 'resolveToolApproval']]

test.for([...HOOKS.keys()])('%s still declares the names that its hook patches', async (name, { skip }) => {
  const hook = HOOKS.get(name)
  const cwd = join(repo, 'node_modules', name)
  skip(!existsSync(cwd), 'It is not installed.')
  const files = fastGlob
    .sync('**/*.{js,mjs,cjs}', { cwd, ignore: ['node_modules'] })
    .filter((file) => hook.file.test(file))
  const source = files.map((file) => readFileSync(join(cwd, file), 'utf8')).join('\n')
  const isDeclared = (full) => {
    const [own, method = ''] = full.split('.')
    return (
      new RegExp(`(?:function\\*?|class|var|let|const) ${own}\\b`).test(source) &&
      source.includes(method.replace('@@', ''))
    )
  }
  // A class may come from another file, or inherit the method.
  const [own, method] = hook.names[0].split('.')
  if (!hook.names.some(isDeclared)) expect((await import(name))[own]?.prototype[method]).toBeTypeOf('function')
  expect(source).not.toBe('')
  const isThere = (one) =>
    new RegExp(`\\b(?:${RENAMED.find((names) => names.includes(one))?.join('|') ?? one.split('.')[0]})\\b`).test(source)
  expect(Object.keys(hook.also ?? {}).filter((one) => !isThere(one))).toEqual([])
})

test.for([
  ['ChildProcess', 'spawn', ChildProcess],
  ['Agent', 'addRequest', Agent],
  ['Module', '_compile', Module],
])("Node's %s still has the method %s", ([, method, Class]) => {
  expect(Class.prototype[method]).toBeTypeOf('function')
})
