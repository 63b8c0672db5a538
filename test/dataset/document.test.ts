import { expect, test } from 'vitest'
import { stringify } from 'yaml'
import { readDocument } from '../../src/dataset/document.js'
import { isUserError } from '../../src/errors/user-error.js'
import { seeded } from '../support/random.js'
import { file, refusal } from './scratch.js'

const read = (name, content) => readDocument(file(name, content))

test('gives the line of a value, or of the nearest one around it', () => {
  const json = read('a.json', '// rules\n{\n"a": [\n1,\n{"b":\n2},\n],\n}')
  expect(json.value).toEqual({ a: [1, { b: 2 }] })
  expect([[], ['a', 0], ['a', 1, 'b'], ['a', 1, 'c']].map(json.lineOf)).toEqual([2, 4, 6, 5])
  const yaml = read('a.yaml', '# rules\na:\n  - 1\n  - x: 1\n    b: 2\n')
  expect([[], ['a', 0], ['a', 1, 'b'], ['a', 1, 'c']].map(yaml.lineOf)).toEqual([2, 3, 5, 4])
})

test('a no-break space may stand between values, and stays in a string', () => {
  expect(read('a.json', '{"a":\xa0"\\"\xa0"}').value).toEqual({ a: '"\xa0' })
})

test('keeps as text what a number would change', () => {
  expect(read('a.json', '[9007199254740993, 9007199254740991, 1e999]').value).toEqual([
    '9007199254740993',
    9007199254740991,
    '1e999',
  ])
  expect(read('a.yaml', '[00123, +4420, 0x1F, 9007199254740993, no, 2024-05-01, !!str 1, 1.5, TRUE, ~]').value).toEqual(
    ['00123', '+4420', '0x1F', '9007199254740993', 'no', '2024-05-01', '1', 1.5, true, null],
  )
})

test('an anchor may be used often, and merged', () => {
  const { value } = read('a.yaml', `- &base {a: 1, b: 1}\n${'- {b: 2, <<: *base}\n'.repeat(500)}`)
  expect(value[500]).toEqual({ a: 1, b: 2 })
})

const bomb = Array.from({ length: 12 }, (_, at) => `k${at + 1}: &k${at + 1} [${`*k${at},`.repeat(9)}]`).join('\n')

test.each([
  ['a.json', '{\n"a": 1\n"b": 2}', 'a.json:3: invalid JSON: expected "," or "}"'],
  ['a.json', '[\n{"a": 1}\n', 'a.json:2: invalid JSON: expected "," or "]" but found the end'],
  ['a.json', '[\nNaN]', 'Write null'],
  ['a.json', '{"a": 1,\n"a": 2}', 'a.json:2: the key "a" appears twice'],
  ['a.json', '{}\n{}', 'a.json:2: a second document'],
  ['a.json', '['.repeat(100_000), 'nest more than 100 deep'],
  ['a.yaml', '['.repeat(100_000), 'nest more than 100 deep'],
  ['a.yaml', '- '.repeat(100_000), 'nest more than 100 deep'],
  ['a.yaml', `k0: &k0 x\n${bomb}`, 'aliases expand past the size limit'],
  ['a.yaml', 'a: &a [*a]', 'the alias *a holds itself'],
  ['a.yaml', 'a: *bold*', 'a.yaml:1: no anchor'],
  ['a.yaml', 'a: 1\na: 2', 'a.yaml:2: the key "a" appears twice'],
  ['a.yaml', 'a: 1\nb: Where is order #123?', 'a.yaml:2: " #" starts a comment'],
  ['a.yaml', 'a: Note: this', 'quote text that holds ": "'],
  ['a.yaml', 'a: {{name}}', 'a key must be text'],
  ['a.yaml', '- a: 1\n\tb: 2', 'Indent with spaces'],
  ['a.yaml', '- a:\xa01\n  b: 2', 'no-break space'],
  ['a.yaml', 'a: !include b.yaml', 'the tag !include is not supported'],
])('refuses bad %s (%#)', (name, content, message) => {
  expect(refusal(() => read(name, content))).toContain(message)
})

test('any value reads back, and damaged text gives a value or a UserError', () => {
  const random = seeded(7)
  for (let round = 0; round < 150; round++) {
    const value = [random.json()]
    for (const [name, text] of [
      ['a.json', JSON.stringify(value, null, 1)],
      ['a.yaml', stringify(value, { blockQuote: false })],
    ]) {
      expect(JSON.stringify(read(name, text).value)).toBe(JSON.stringify(value))
      const at = random.int(text.length)
      try {
        read(name, text.slice(0, at) + random.text() + text.slice(at + 1))
      } catch (error) {
        if (!isUserError(error)) throw error
      }
    }
  }
})
