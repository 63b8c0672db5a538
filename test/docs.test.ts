import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import fastGlob from 'fast-glob'
import { beforeAll, describe, expect, test } from 'vitest'
import { makeProject, repo } from './support/project.js'

const read = (file) => readFileSync(join(repo, file), 'utf8')
const pages = ['README.md', ...fastGlob.sync('docs/*.md', { cwd: repo })]
const GUIDE = 'docs/guide.md'

/** A page's fenced blocks, in order. One whose first line names a file has that `file`, and the rest as its `text`. */
const blocksOf = (page) =>
  [...read(page).matchAll(/^```(\w+)\n(?:(?:\/\/|#|<!--) ([\w./-]+\.\w+)(?: -->)?\n)?([\s\S]*?)^```$/gm)].map(
    ([, language, file, text]) => ({ language, file, text }),
  )

/** The files that a page shows. A page that imports `./agent` gets the example's. */
function filesOf(page) {
  const files = Object.fromEntries(blocksOf(page).flatMap(({ file, text }) => (file ? [[file, text]] : [])))
  if (files['agent.ts'] || !Object.values(files).some((content) => content.includes("'./agent'"))) return files
  const example = (name) => read(`examples/refund-agent/${name}`)
  return {
    ...files,
    'agent.ts': `import './model'\n${example('agent.ts')}`,
    'model.ts': example('scripted-model.ts'),
    'support.md': example('support.md'),
  }
}

const runnable = pages.filter(
  (page) => page !== GUIDE && Object.keys(filesOf(page)).some((name) => name.includes('.eval.test.')),
)
// A service starts in the project's root, so its page cannot be a folder of a shared project.
const needsOwnProject = (page) => /evals\([^)]|= service\(/.test(Object.values(filesOf(page)).join())

const exampleFiles = Object.fromEntries(
  readdirSync(join(repo, 'examples/refund-agent')).map((name) => [name, read(`examples/refund-agent/${name}`)]),
)

describe('with the default config', () => {
  const folders = Object.fromEntries(runnable.flatMap((page) => (needsOwnProject(page) ? [] : [[page, filesOf(page)]])))
  folders['examples/refund-agent'] = exampleFiles
  let result, records
  // One run holds them all, each in a folder of its own.
  beforeAll(async () => {
    const files = Object.entries(folders).flatMap(([folder, own]) =>
      Object.entries(own).map(([name, content]) => [`${folder}/${name}`, content]),
    )
    const project = makeProject(Object.fromEntries(files.filter(([path]) => !path.endsWith('/vitest.config.ts'))))
    result = await project.evals()
    records = Object.values(project.records())
  })

  test.for(Object.keys(folders))('the examples in %s pass', (folder) => {
    const statuses = records.flatMap(({ case_id, status }) => (case_id.startsWith(`${folder}/`) ? status : []))
    expect([...new Set(statuses)], result.all).toEqual(['passed'])
  })

  test('the run passes', () => expect(result.exitCode, result.all).toBe(0))
})

test.for(runnable.filter(needsOwnProject))('the examples in %s pass in a project of their own', async (page) => {
  const project = makeProject(filesOf(page))
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  expect(project.runs()[0].result.cases.passed).toBeGreaterThan(0)
})

test('the guide can be followed from top to bottom, and prints what it shows', async () => {
  const project = makeProject()
  const squeeze = (text) => text.trim().replace(/\s+/g, ' ')
  const refunds = () => (existsSync(project.path('refunds.log')) ? project.read('refunds.log').match(/\n/g).length : 0)
  const steps = []
  let output
  for (const { language, file, text } of blocksOf(GUIDE)) {
    if (file) project.write({ [file]: text })
    else if (language === 'text')
      for (const part of text.split(/^ *…$/m)) expect(squeeze(output), output).toContain(squeeze(part))
    // The project is installed already, and `init` has its own tests.
    for (const [, mode, program, args] of text.matchAll(/^(?:RUNRECORD_MODE=(\w+) )?npx (\w+) (?!init)(.*)$/gm)) {
      const before = refunds()
      const { exitCode, all } = await project[program === 'vitest' ? 'vitest' : 'cli'](args.split(' '), {
        RUNRECORD_MODE: mode,
      })
      steps.push(`${mode ?? program} ${args}: exit ${exitCode}, ${refunds() - before} paid`)
      output = all
    }
  }
  expect(steps).toEqual([
    'vitest run --project evals: exit 1, 2 paid',
    'runrecord show latest eval/refund/cracked_mug: exit 0, 0 paid',
    'vitest run --project evals: exit 0, 7 paid',
    'vitest run --project evals: exit 0, 0 paid',
    'vitest run --project evals -u: exit 0, 7 paid',
    'replay run --project evals: exit 0, 0 paid',
    'vitest run --project evals -u: exit 1, 7 paid',
    'runrecord diff: exit 0, 0 paid',
    'runrecord why: exit 0, 0 paid',
  ])
})

describe('links', () => {
  const proseOf = (page) => read(page).replace(/^ *```[\s\S]*?^ *```$/gm, '')
  const linksOf = (page) =>
    [
      ...proseOf(page)
        .replace(/`.*?`/g, '')
        .matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g),
    ].map(([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    }))

  /** The anchors that GitHub gives a page's headings. It numbers a heading that repeats. */
  function anchorsOf(page) {
    const names = [...proseOf(page).matchAll(/^#+ (.*)$/gm)].map(([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, '')
        .replaceAll(' ', '-'),
    )
    return names.map((name, at) => {
      const earlier = names.slice(0, at).filter((other) => other === name).length
      return earlier ? `${name}-${earlier}` : name
    })
  }

  test('each leads to a file, and to a heading of it', () => {
    const links = [...pages, ...fastGlob.sync('examples/{,*/}README.md', { cwd: repo })].flatMap(linksOf)
    const resolves = ({ target, anchor }) =>
      existsSync(join(repo, target)) && (anchor === undefined || anchorsOf(target).includes(anchor))
    expect(links.filter((link) => !resolves(link))).toEqual([])
  })

  test.for([
    ['docs/README.md', 'docs/*.md'],
    ['examples/README.md', 'examples/*'],
  ])('%s lists all of %s', ([list, glob]) => {
    const listed = linksOf(list).flatMap(({ target }) => [target, dirname(target)])
    const all = fastGlob.sync(glob, { cwd: repo, onlyFiles: false, ignore: [list] })
    expect(all.filter((path) => !listed.includes(path))).toEqual([])
  })
})

test("the example's switch gives the failure that the README shows", async () => {
  const { exitCode, all } = await makeProject(exampleFiles).evals([], { EXAMPLE_MISTAKE: '1' })
  expect(exitCode).toBe(1)
  expect(all).toContain(/```text\n([\s\S]*?)```/.exec(read('README.md'))[1])
})
