import { chmodSync, lstatSync, mkdtempSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { readRows } from '../../src/dataset/rows.js'
import { DatasetTarget } from '../../src/promote/dataset-file.js'

function fileWith(name, content?) {
  const path = join(mkdtempSync(join(inject('scratch'), 'd-')), name)
  if (content !== undefined) writeFileSync(path, content)
  return path
}
const row = (id, input = ['Order #12: "café", 5%\n- no', '007']) => ({
  id,
  input,
  annotations: { promoted_as: id },
  offered: { says: ['Done.\nid: x'] },
})
const add = (path, ...rows) => new DatasetTarget(path).prepare(rows)()
const inputOf = ({ value, format }) => (format === 'table' ? JSON.parse(value.input) : value.input)

function isSubsequence(before, after) {
  let at = 0
  for (const byte of after) if (byte === before[at]) at++
  return at >= before.length
}

const FILES = [
  ['a.yaml', '# top\n- id: a # why\n  input:   hi\n\n# end\n'],
  ['a.yaml', '- id: a\n  input: |\n    hi'],
  ['a.yaml', '  - &a { id: a, input: hi }\n  - <<: *a\n    id: b\n...\n'],
  ['a.yaml', 'cases:\n    - id: a\n      input: hi # note\n      # inner\n# about the owner\nowner: me\n'],
  ['a.yaml', 'inputs:\n- { id: a, input: hi } # note\nowner: me\n'],
  ['a.yaml', 'id: a\ninput: hi\n---\nid: b\ninput: ho\n'],
  ['a.yml', 'id: a\ninput: hi\n'],
  ['a.yaml', '[\n  { id: a, input: hi } # one, two\n]\n'],
  ['a.yaml', '# nothing yet\n'],
  ['a.yaml', 'cases: # none\nowner: me\n'],
  ['a.json', '[\n\t{ "id": "a", "input": "hi", "n": 12345678901234567890 } // one, two\n]\n'],
  ['a.jsonc', '// top\n{ "cases": [{ "id": "a", "input": "hi" },], "owner": "me" }'],
  ['a.json', '[]'],
  ['a.jsonl', '{"id":"a",  "input":"hi"}'],
  ['a.csv', 'sep=;\nNotes;Input;ID\n"x;y";hé;a'],
  ['a.csv', ',id,input\n0,a,hi\n'],
  ['a.tsv', 'id\tinput\texpected\n'],
]
const FORMS = {
  plain: (text) => Buffer.from(text),
  'a BOM and CRLF': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`),
  'UTF-16': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'UTF-16, big end first': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
}

test.for(FILES)('%s that holds %j keeps every byte, in each encoding', ([name, text]) => {
  for (const [form, encode] of Object.entries(FORMS)) {
    const path = fileWith(name, encode(text))
    const before = new DatasetTarget(path).rows
    add(path, row('x'), row('y'))
    add(path, row('z'))
    const rows = readRows(path)
    expect(
      rows.slice(0, -3).map(({ value }) => value),
      form,
    ).toEqual(before)
    expect(
      rows.slice(-3).map((one) => [one.value.id, inputOf(one), one.value.expected || null]),
      form,
    ).toEqual(['x', 'y', 'z'].map((id) => [id, row(id).input, null]))
    expect(isSubsequence(encode(text), readFileSync(path)), form).toBe(true)
    if (form.includes('CRLF') && text.includes('\n')) expect(readFileSync(path, 'utf8')).not.toMatch(/[^\r]\n/)
  }
})

test.for(['a.yaml', 'a.json', 'a.jsonl', 'a.csv', 'a.tsv'])('a missing %s is made, and any text stays text', (name) => {
  const path = fileWith(`new/${name}`)
  const input = ['null', '1.10', ' a\r\n\tb ', '\x85\u2028\x7f\ufeff\xa0\0', '😀 *x &y !z', '---', '=1+1', { 1: '<<' }]
  add(path, { ...row('x', input), offered: input })
  expect(readRows(path).map(inputOf)).toEqual([input])
})

test('an offer stays with its row, and becomes `expected` once its # are gone', () => {
  const path = fileWith('a.yaml', 'cases: [] # none yet\nowner: me\n')
  add(path, row('x', ['hi']))
  add(path, row('y', ['ho']))
  writeFileSync(path, readFileSync(path, 'utf8').replace(/^( +)# (?!What)/gm, '$1'))
  expect(readRows(path).map(({ value }) => value.expected)).toEqual([row('x').offered, row('y').offered])
})

test('Windows-1252 stays that, or is refused', () => {
  const bytes = Buffer.from('id,input\r\na,caf\xe9 \x80\r\n', 'latin1')
  const path = fileWith('a.csv', bytes)
  expect(() => add(path, row('x', ['日本']))).toThrow(/a.csv: the file is in Windows-1252, which has no "日"/)
  expect(readFileSync(path)).toEqual(bytes)
  add(path, row('x', ['é€']))
  expect(readFileSync(path, 'latin1')).toBe(`${bytes.toString('latin1')}x,"[""\xe9\x80""]"\r\n`)
})

test.for([
  ['a.csv', 'question,answer\nhi,ho\n', /a.csv:1: the table has no "id" column/],
  ['a.yaml', '- hi\n- ho\n', /rows cannot be added to this file as it is/],
  ['a.yaml', '- id: a\n input: [\n', /a.yaml:\d: invalid YAML/],
  ['a.json', '{ "id": "a", "input": "hi" }', /not a list of cases/],
  ['a.xlsx', '', /rows can be added to .yaml/],
])('%s that holds %j is refused and left as it is', ([name, text, message]) => {
  const path = fileWith(name, text)
  expect(() => add(path, row('x'))).toThrow(message)
  expect(readFileSync(path, 'utf8')).toBe(text)
})

test('a link stays a link, and a private file private', () => {
  const path = fileWith('a.yaml', '- input: hi\n')
  chmodSync(path, 0o600)
  symlinkSync(path, `${path}.yml`)
  add(`${path}.yml`, row('x'))
  expect([lstatSync(`${path}.yml`).isSymbolicLink(), statSync(path).mode & 0o777, readRows(path).length]).toEqual([
    true,
    0o600,
    2,
  ])
})
