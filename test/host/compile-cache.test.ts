import { readdirSync } from 'node:fs'
import { expect, onTestFinished, test, vi } from 'vitest'
import { compileCacheEnv, hideCompileCache } from '../../src/host/node/compile-cache.js'
import { makeProject } from '../support/project.js'

test('workers keep their compiled code from Node 22 on, and the agent sees nothing of it', async () => {
  const project = makeProject({
    'a.eval.test.ts': `import { test } from 'vitest-runrecord'
      const atLoad = process.env.NODE_COMPILE_CACHE
      test('env', ({ expect }) => expect([atLoad, process.env.NODE_COMPILE_CACHE]).toEqual([undefined, undefined]))`,
  })
  const { all } = await project.vitest(['run', '--project', 'evals'], { NODE_COMPILE_CACHE: undefined })
  expect(all).toContain('1 passed, 0 failed, 0 errored')
  const cached = readdirSync(project.path('node_modules/.vite'), { recursive: true })
  const kept = cached.filter((name) => /runrecord-compiled[\\/].+[\\/]/.test(name))
  expect(kept.length > 0).toBe(Number.parseInt(process.versions.node, 10) >= 22)
})

test("the user's own place for compiled code is used, and stays set", () => {
  vi.stubEnv('NODE_COMPILE_CACHE', '/mine')
  onTestFinished(() => void vi.unstubAllEnvs())
  expect(compileCacheEnv('/cache')).toEqual({ NODE_COMPILE_CACHE: '/mine' })
  hideCompileCache()
  expect(process.env.NODE_COMPILE_CACHE).toBe('/mine')
})
