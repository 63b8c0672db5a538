import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, inject, test } from 'vitest'
import { readInputs } from '../../src/input-suite/inputs.js'

function read(name, text, goalNeeded = true) {
  const dir = mkdtempSync(join(inject('scratch'), 'inputs-'))
  mkdirSync(join(dir, 'fixture'))
  writeFileSync(join(dir, name), text)
  return { dir, ...readInputs(join(dir, name), { goalNeeded }) }
}

test.for([
  ['a.json', '{"inputs": [{"id": 7, "goal": "Go", "args": {"n": 1}, "working_dir": "fixture"}]}'],
  ['a.yaml', '- ID: 7\n  Goal: Go\n  args: { n: 1 }\n  workingDir: fixture\n'],
  ['a.csv', 'Id;Goal;Args;Node;Working dir\r\n7;Go;"{""n"": 1}";;fixture\r\n'],
])('%s gives the same input', ([name, text]) => {
  const { dir, list } = read(name, text)
  expect(list).toMatchObject([{ id: '7', goal: 'Go', args: { n: 1 }, node: null, expected: null }])
  expect(resolve(list[0].working_dir)).toBe(join(dir, 'fixture'))
})

test('generated ids are distinct, and do not depend on order', () => {
  const ids = (text) => read('a.yaml', text).list.map(({ id }) => id)
  const [a, b, again] = ids('- goal: a\n- goal: b\n- goal: a\n')
  expect(again).toBe(`${a}-2`)
  expect(ids('- goal: b\n- { goal: a, Remarks: new }\n')).toEqual([b, a])
})

test('args default to none, keep any key, and need no goal beside graders', () => {
  const { list } = read('a.jsonl', '{"id": "a"}\n{"id": "b", "args": {"__proto__": 1}}\n', false)
  expect(list.map(({ args }) => JSON.stringify(args))).toEqual(['{}', '{"__proto__":1}'])
})

test.for([
  ['- goal: a\n- id: b\n', 'a.yaml:2: goal: missing.'],
  ['- goal: a\n  id: ../up\n', 'a.yaml:2: id: "../up" cannot name a folder.'],
  ['- { id: a, goal: a }\n- { id: a, goal: b }\n', 'a.yaml:2: duplicate id "a"'],
  ['- goal: a\n  arg: {}\n', 'a.yaml:2: an input has no key "arg". Did you mean "args"?'],
  ['- goal: a\n  args: [1]\n', 'a.yaml:2: args: expected `name: value` pairs'],
  ['- goal: a\n  working_dir: gone\n', 'a.yaml:2: working_dir: there is no folder at'],
  ['[]', 'the file has no cases'],
])('refuses %j', ([text, message]) => {
  expect(() => read('a.yaml', text)).toThrow(message)
})
