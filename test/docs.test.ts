import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { beforeAll, describe, expect, test } from 'vitest'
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
const hasOwnOptions = (page) => /evals\([^)]/.test(filesOf(page)['vitest.config.ts'] ?? '')

const exampleFiles = Object.fromEntries(
  readdirSync(join(repo, 'examples/refund-agent')).map((name) => [name, read(`examples/refund-agent/${name}`)]),
)

describe("with the README's config", () => {
  const folders = Object.fromEntries(runnable.flatMap((page) => (hasOwnOptions(page) ? [] : [[page, filesOf(page)]])))
  folders['examples/refund-agent'] = exampleFiles
  let result, records
  // One run holds them all, each in a folder of its own.
  beforeAll(async () => {
    const files = Object.entries(folders).flatMap(([folder, own]) =>
      Object.entries(own).map(([name, content]) => [`${folder}/${name}`, content]),
    )
    const project = makeProject({
      ...Object.fromEntries(files.filter(([path]) => !path.endsWith('/vitest.config.ts'))),
      'vitest.config.ts': folders['README.md']['vitest.config.ts'],
    })
    result = await project.evals()
    records = Object.values(project.records())
  }, 240_000)

  test.for(Object.keys(folders))('the examples in %s pass', (folder) => {
    const statuses = records.flatMap(({ case_id, status }) => (case_id.startsWith(`${folder}/`) ? status : []))
    expect([...new Set(statuses)], result.all).toEqual(['passed'])
  })

  test('the run passes', () => expect(result.exitCode, result.all).toBe(0))
})

test.for(runnable.filter(hasOwnOptions))('the examples in %s pass with its config', async (page) => {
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

test("the example's switch gives the failure that the README shows", async () => {
  const { exitCode, all } = await makeProject(exampleFiles).evals([], { EXAMPLE_MISTAKE: '1' })
  expect(exitCode).toBe(1)
  expect(all).toContain(/```text\n([\s\S]*?)```/.exec(read('README.md'))[1])
})
