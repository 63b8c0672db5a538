import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path/posix'
import fastGlob from 'fast-glob'
import { expect, test } from 'vitest'
import { repo } from './support/project.js'

/** A folder imports from the rows above it, or from its own row without a cycle. */
const ROWS = [
  ['src/errors', 'src/text', 'src/json', 'src/paths', 'src/options', 'src/marks', 'src/host/node', 'src/host/duckdb'],
  ['src/coding-agents', 'src/record'],
  ['src/wire', 'src/store', 'src/stats', 'src/host/vitest'],
  [
    'src/edits',
    'src/attempt',
    'src/plan',
    'src/prices',
    'src/traces',
    'src/coordinator',
    'src/analysis',
    'src/testing',
  ],
  ['src/answers', 'src/boundary', 'src/transports', 'src/host/frameworks'],
  ['src/judge', 'src/user-modules', 'src/dataset', 'src/process', 'src/conversation'],
  ['matchers', 'reporters'],
  ['src/fixture', 'src/plugin'],
  [
    'src/launch',
    'src/input-suite',
    'src/regrade',
    'src/pairwise',
    'src/optimize',
    'src/compare',
    'src/why',
    'src/promote',
    'src/view',
  ],
  ['src/cli', 'entry points'],
]

const folderOf = (path) =>
  ROWS.flat().find((folder) => path.startsWith(`${folder}/`)) ?? (/^src\/[^/]+$/.test(path) ? 'entry points' : path)
const rowOf = (folder) => ROWS.findIndex((row) => row.includes(folder))
const importsOf = (file) =>
  [...readFileSync(join(repo, file), 'utf8').matchAll(/(?:from |import\(|^import )'(\.[^']+)'/gm)].map(([, path]) =>
    join(dirname(file), path),
  )
const filesIn = (pattern) => fastGlob.sync(pattern, { cwd: repo, ignore: ['**/node_modules/**'] })

const edges = filesIn('{src,matchers,reporters}/**/*.{ts,tsx}')
  .flatMap((file) => importsOf(file).map((target) => ({ file, target, from: folderOf(file), to: folderOf(target) })))
  .filter(({ from, to }) => from !== to)

test('no folder imports from a row below it', () => {
  expect(edges.length).toBeGreaterThan(100)
  const upward = edges.filter(({ from, to }) => rowOf(from) === -1 || rowOf(to) === -1 || rowOf(to) > rowOf(from))
  expect(upward.map(({ file, target }) => `${file} imports ${target}`)).toEqual([])
})

test('folders of one row form no cycle', () => {
  const reaches = (from, goal, seen = new Set()) =>
    edges.some(
      (edge) =>
        edge.from === from && !seen.has(edge.to) && (edge.to === goal || reaches(edge.to, goal, seen.add(edge.to))),
    )
  expect(ROWS.flat().filter((folder) => reaches(folder, folder))).toEqual([])
})

test('examples use only the public entry points', () => {
  const outside = filesIn('examples/**/*.{ts,mjs,js}').flatMap((file) =>
    importsOf(file).filter((target) => !target.startsWith('examples/')),
  )
  expect(outside).toEqual([])
})

test('no two types share a name', () => {
  const declared = filesIn('{src,matchers,reporters}/**/*.{ts,tsx}').flatMap((file) =>
    Array.from(
      readFileSync(join(repo, file), 'utf8').matchAll(
        /^ *(?:export )?(?:type|interface|class) ([A-Z]\w*)(?:<| [={ei])/gm,
      ),
      ([, name]) => ({ name, file }),
    ),
  )
  expect(declared.length).toBeGreaterThan(100)
  const names = declared.map(({ name }) => name)
  expect(declared.filter(({ name }) => names.indexOf(name) !== names.lastIndexOf(name))).toEqual([])
})
