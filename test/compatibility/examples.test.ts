// The release's examples, unedited, against today's build.
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import fastGlob from 'fast-glob'
import { expect, test } from 'vitest'
import { makeProject, repo } from '../support/project.js'

const released = join(import.meta.dirname, 'fixtures/release/examples')

function projectWith(...names) {
  const project = makeProject()
  for (const name of names) cpSync(join(released, name), project.path(name), { recursive: true })
  return project
}

const CHECKS = {
  'refund-agent': passes(2),
  'vercel-ai': passes(2),
  'coding-agent': passes(1),
  async optimize(project) {
    const flags = '--config optimize/vitest.config.ts --prompt optimize/support.md --proposer optimize/proposer.mjs'
    const { exitCode, all } = await project.cli(`optimize ${flags} --validation-split 0.5`.split(' '))
    expect(exitCode, all).toBe(0)
    expect(all.match(/^\+[^+]/gm), all).toHaveLength(2)
  },
  async 'rubric-edit'(project) {
    const { stdout, all } = await project.node(['rubric-edit/story.mjs'])
    expect(stdout, all).toMatch(/helpful: 78\.3% → 86\.7%.*exit code 1.*exit code 0.*: 0$/s)
  },
}

function passes(passed) {
  return async (project) => {
    const { exitCode, all } = await project.evals()
    expect(exitCode, all).toBe(0)
    expect(project.runs()[0].result.cases.passed).toBe(passed)
  }
}

const codeIn = (cwd) =>
  fastGlob
    .sync('**', { cwd, ignore: ['README.md', 'eval', 'node_modules'] })
    .sort()
    .map((file) => [file, readFileSync(join(cwd, file), 'utf8')])
const isUnchanged = (name) => String(codeIn(join(released, name))) === String(codeIn(join(repo, 'examples', name)))

// Other tests run each folder of examples/. So the release's copy is run only once that folder differs from it.
const names = Object.keys(CHECKS).filter(
  (name) => name === 'refund-agent' || process.env.TEST_ALL_EXAMPLES || !isUnchanged(name),
)

test.for(names)("the release's example %s passes", (name) => CHECKS[name](projectWith(name)))
