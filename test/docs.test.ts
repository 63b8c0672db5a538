import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { makeProject, repo } from './support/project.js'

const read = (file) => readFileSync(join(repo, file), 'utf8')
const pages = [
  'README.md',
  ...readdirSync(join(repo, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
]

/** The blocks of a page whose first line names a file. A page that imports `./agent` gets the example's. */
function filesOf(page) {
  const blocks = read(page).matchAll(/^```\w+\n((?:\/\/|#|<!--) ([\w./-]+\.\w+)(?: -->)?\n([\s\S]*?))^```$/gm)
  const files = Object.fromEntries([...blocks].map(([, , name, content]) => [name, content]))
  if (files['agent.ts'] || !Object.values(files).some((content) => content.includes("'./agent'"))) return files
  const example = (name) => read(`examples/refund-agent/${name}`)
  return {
    ...files,
    'agent.ts': `import './model'\n${example('agent.ts')}`,
    'model.ts': example('scripted-model.ts'),
    'support.md': example('support.md'),
  }
}

const runnable = pages.filter((page) => Object.keys(filesOf(page)).some((name) => name.includes('.eval.test.')))

test.for(runnable)('the examples in %s pass', async (page) => {
  const project = makeProject(filesOf(page))
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  expect(project.runs()[0].result.cases.passed).toBeGreaterThan(0)
})

test('every link leads to a file, and the README links to every page', () => {
  const linksOf = (page) =>
    [...read(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => join(dirname(page), target))
  expect(pages.flatMap(linksOf).filter((target) => !existsSync(join(repo, target)))).toEqual([])
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(pages.slice(1)))
})

test('the example passes, and its switch gives the failure that the README shows', async () => {
  const names = readdirSync(join(repo, 'examples/refund-agent'))
  const project = makeProject(Object.fromEntries(names.map((name) => [name, read(`examples/refund-agent/${name}`)])))
  const [right, wrong] = await Promise.all([project.evals(), project.evals([], { EXAMPLE_MISTAKE: '1' })])
  expect([right.exitCode, wrong.exitCode]).toEqual([0, 1])
  expect(wrong.all).toContain(/```text\n([\s\S]*?)```/.exec(read('README.md'))[1])
})
