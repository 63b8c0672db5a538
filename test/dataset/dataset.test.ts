import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { dataset } from '../../src/dataset/dataset.js'
import { readRows } from '../../src/dataset/rows.js'
import { hashValue } from '../../src/json/hash.js'
import { file, folder, load, refusal } from './scratch.js'

const ids = ({ cases }) => cases.map(({ id }) => id)

test('every format and order gives the same ids and version', () => {
  const [a, b] = ['{"q": "x", "n": 1, "tags": ["s", "t"]}', '{"n": 2, "q": "y"}']
  const schema = z.object({ q: z.string(), n: z.number() })
  const [first, ...others] = [
    load('a.json', `[${a}, ${b}]`, schema),
    load('a.json', `{"inputs": [${b}, ${a}]}`, schema),
    load('a.jsonl', `${a}\n\n${b}\n`, schema),
    load('a.yaml', `- ${b}\n- ${a}`, schema),
    load('a.yml', `---\n${a}\n---\n${b}\n---\n`, schema),
    load('a.csv', 'q,n,tags\ny,2,\nx,1,t; s\n', schema),
  ]
  for (const other of others) expect([other.version, ids(other).sort()]).toEqual([first.version, ids(first).sort()])
  expect(load('a.json', `[${a}, ${b.replace('2', '3')}]`, schema).version).not.toBe(first.version)
})

test('reserved fields reach the case, also when the schema drops them', () => {
  const path = file('a.yaml', '\n- {ID: 1.10, q: x, tags: "a, b", goal: g, expected: [1], annotations: {hard: true}}')
  expect(dataset(pathToFileURL(path), { schema: z.object({ q: z.string() }) }).cases).toEqual([
    {
      id: '1.10',
      row: { q: 'x' },
      tags: ['a', 'b'],
      goal: 'g',
      expected: [1],
      annotations: { hard: true },
      input: { q: 'x' },
      input_sha256: hashValue({ q: 'x' }),
      file: path,
      line: 2,
      dir: null,
    },
  ])
})

test.each(['a, b', 'a;b', 'a | b|a', '[""a"", ""b""]', "['a', 'b']"])('splits the tags %s', (tags) => {
  expect(load('a.csv', `input,tags\nx,"${tags}"\n`).cases[0].tags).toEqual(['a', 'b'])
})

test('an id and a tag are the same in either Unicode form, and an input stays as written', () => {
  const [found] = load('a.csv', 'id,tags,input\ne\u0301,e\u0301,e\u0301\n').cases
  expect(found).toMatchObject({ id: '\xe9', tags: ['\xe9'], input: 'e\u0301' })
})

test('a list of texts is a list of inputs', () => {
  expect(load('a.yaml', '- Hi\n- Bye').cases.map(({ input }) => input)).toEqual(['Hi', 'Bye'])
})

test('a folder with one file a case', () => {
  const dir = folder({
    'a.json': '{"q": 1}',
    'b.yaml': 'id: own\nq: 2',
    'README.md': '',
    '._a.json': '\0',
    'repo/package.json': '{}',
  })
  expect(ids(dataset(dir))).toEqual(['a', 'own'])
  expect(ids(dataset(`${dir}/*.json`))).toEqual(['a'])
})

test.each(['', '/*', '/*/input.yaml', '/**/*.yaml'])('a folder with one folder a case, as <dir>%s', (pattern) => {
  const dir = folder({
    'a/input.yaml': 'q: 1',
    'a/annotations.yaml': 'hard: true',
    'a/repo/ci.yaml': 'x: 1',
    'b/input.yaml': 'Hi',
  })
  const { cases, files } = dataset(dir + pattern)
  expect(cases).toMatchObject([
    { id: 'a', input: { q: 1 }, annotations: { hard: true }, dir: join(dir, 'a') },
    { id: 'b', input: 'Hi', annotations: null },
  ])
  expect(files).toEqual(['a/input.yaml', 'a/annotations.yaml', 'b/input.yaml'].map((name) => join(dir, name)))
})

test('a relative path is tried from each base in turn', () => {
  const bases = [folder({ 'a.csv': 'q\nnear' }), folder({ 'a.csv': 'q\nfar', 'b.csv': 'q\nroot' })]
  expect(['a.csv', 'b.csv', 'b*.csv'].map((name) => readRows(name, { bases })[0].value.q)).toEqual([
    'near',
    'root',
    'root',
  ])
})

test('says what to watch, also when loading fails', () => {
  const dir = folder({ 'bad/a.json': '{', 'cases/a/input.yaml': 'q: 1', 'cases/b/notes.txt': '' })
  const used = { files: [], dirs: [] }
  for (const name of ['bad', 'cases', 'later.csv']) refusal(() => readRows(name, { bases: [dir], used }))
  expect(used.files).toEqual([join(dir, 'bad/a.json'), join(dir, 'later.csv')])
  expect(used.dirs).toEqual(['bad', 'cases', 'cases/a', 'cases/b'].map((name) => join(dir, name)))
})

test.each([
  [{ 'a.csv': 'id,q\nx,1\nx,2' }, 'a.csv', 'a.csv:3: duplicate id "x", first used at a.csv:2.'],
  [{ 'a.jsonl': '{"q":1}\n{"q":1}' }, 'a.jsonl', 'a.jsonl:2: duplicate id'],
  [{ 'a.jsonl': '{"q":1}\n42' }, 'a.jsonl', 'a.jsonl:2: a case must be an object'],
  [{ 'a.jsonl': '{"q":1}\n{"q":\n{"q":3}' }, 'a.jsonl', 'line 2'],
  [{ 'a.json': '{"data": [{"q": 1}]}' }, 'a.json', 'expected a list of cases'],
  [{ 'a.json': '{"inputs": []}' }, 'a.json', 'a.json:1: the file has no cases'],
  [{ 'a.yaml': 'goal: g\ninputs: [{q: 1}]' }, 'a.yaml', 'applies to no case'],
  [{ 'a.yaml': '- q: 1\n  id: [x]' }, 'a.yaml', 'a.yaml:2: id: expected text'],
  [{ 'a.xlsx': 'PK\x03\x04' }, 'a.xlsx', 'Export the sheet'],
  [{ 'cases.csv': '' }, 'case.csv', 'Did you mean "cases.csv"?'],
  [{ 'a/input.yaml': 'q: 1', 'b/inptu.yaml': 'q: 2' }, '', 'b: the case folder has no input.yaml'],
  [{ 'a/input.yaml': 'q: 1', 'b.yaml': 'q: 2' }, '', 'b.yaml: this file is among case folders'],
  [{}, '', 'the folder has no cases'],
  [{}, '*.csv', 'No dataset at'],
])('refuses %j', (files, name, message) => {
  expect(refusal(() => dataset(join(folder(files), name)))).toContain(message)
})

test('refuses by size before it reads any file, and by count', () => {
  const dir = folder({ 'a.json': '{', 'b.json': '' })
  truncateSync(join(dir, 'b.json'), 65 * 2 ** 20)
  expect(refusal(() => dataset(dir))).toContain('over the limit of 64 MB')
  expect(refusal(() => load('a.json', `[${'1,'.repeat(200_001)}]`))).toContain('over the limit of 200,000 cases')
})

test('a misspelt option is refused', () => {
  expect(() => dataset('cases.csv', { trails: 2 })).toThrow(
    'dataset(): there is no option "trails". Did you mean "trials"?',
  )
})

test.each(['__expected', '__expected2', 'ideal', 'Expected Output', 'ground_truth', 'referenceAnswer', 'answer'])(
  'the column %s stays out of the input, and in the row',
  (name) => {
    const [found] = load('a.json', JSON.stringify([{ question: 'Peru?', [name]: 'Lima' }])).cases
    expect([found.input, found.row[name]]).toEqual([{ question: 'Peru?' }, 'Lima'])
  },
)

test('columns that only sound like an answer stay in the input', () => {
  const row = { text: 'Hi', target: 'fr', reference: 'A-1', expected_delivery: 'May' }
  expect(dataset([row]).cases[0].input).toEqual(row)
})

test('an array, or a promise of one, gives the cases and version of the same file', async () => {
  const list = [
    { id: 'a', input: 'Hi', tags: ['t'] },
    { q: 'Bye', expected: 1 },
  ]
  const placeless = ({ version, cases }) => [version, cases.map(({ file, line, ...rest }) => rest)]
  const fromFile = placeless(load('a.json', JSON.stringify(list)))
  expect(placeless(dataset(list))).toEqual(fromFile)
  expect(placeless(await dataset(Promise.resolve(list)))).toEqual(fromFile)
  expect(dataset(['Hi']).cases[0].row).toEqual({ input: 'Hi' })
})

test('rows that differ only in what JSON cannot hold are different cases', () => {
  const rows = [new Set([1]), new Set([2]), new Date(0), new Date(1), 1n].map((input) => ({ input }))
  expect(dataset(rows).cases.map(({ row }) => row)).toEqual(rows)
})

test.each([
  [[], 'dataset(rows): the array has no cases'],
  [[{ id: 'a' }, undefined], 'dataset(rows)[1]: a case must be an object'],
  [[{ id: 'a' }, { id: 'a' }], 'dataset(rows)[1]: duplicate id "a", first used at dataset(rows)[0].'],
  [[{ n: '1' }], 'dataset(rows)[0]: n: Invalid input: expected number'],
  [{ rows: [] }, 'an array of rows'],
])('refuses the rows %j', async (rows, message) => {
  const options = { schema: z.object({ n: z.number().optional() }) }
  expect(refusal(() => dataset(rows, options))).toContain(message)
  await expect(dataset(Promise.resolve(rows), options)).rejects.toThrow(message)
})
