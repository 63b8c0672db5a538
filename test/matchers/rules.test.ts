import { mkdtempSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { applyCheck } from '../../matchers/checks.js'
import { readRules } from '../../matchers/rules.js'
import { blankRecord, blankToolCall } from '../../src/record/blank.js'

function read(text, name = 'rules.yaml') {
  const file = join(mkdtempSync(join(inject('scratch'), 'rules-')), name)
  writeFileSync(file, text)
  return readRules(file)
}

const text = '{"cents": 42.0, "id": 9007199254740993, "note": "Mug"}'
const call = { name: 'refund', arguments_raw: text, arguments_parsed: JSON.parse(text), arguments_verbatim: true }
const record = blankRecord({ evidence: ['tool_calls'], tool_calls: [blankToolCall(call)] })

test.for([
  ['toHaveReceivedRawArg', '[refund, cents, { $raw: 42.0 }]', true],
  ['toHaveReceivedRawArg', '[refund, cents, { $raw: "42" }]', false],
  ['toHaveReceivedRawArg', '[refund, id, 9007199254740993]', true],
  ['toHaveReceivedRawArg', '[refund, id, "9007199254740993"]', false],
  ['toHaveCalledTool', '[{ $pattern: ^REF, flags: i }]', true],
  ['toHaveCalledTool', '[{ $pattern: ^REF }]', false],
  ['toHaveCalledTool', '[refund, { $containing: { note: { $pattern: ^M } } }]', true],
  ['toHaveCalledTool', '[refund, { $containing: { note: Cup } }]', false],
  ['toHaveCalledTool', '[refund, { $ref: /tmp/a/ }]', false],
])('%s %s is %s', ([matcher, args, pass]) => {
  const [rule, negated] = read(
    `- { expect: ${matcher}, args: ${args} }\n- { expect: ${matcher}, args: ${args}, not: true }`,
  )
  expect([applyCheck(record, rule).pass, applyCheck(record, negated).pass]).toEqual([pass, !pass])
})

test('reads JSON, a list under "rules", and keys in another case', () => {
  expect(read('{"rules": [{"Name": "clean", "Expect": "toHaveNoToolErrors"}]}', 'r.json')).toEqual([
    { name: 'clean', expect: 'toHaveNoToolErrors', args: [], not: false, line: 1 },
  ])
})

test.for([
  ['', 'rules.yaml: the file has no rules.'],
  ['rules: []', 'rules.yaml: the file has no rules.'],
  [
    '- name: a\n  expect: toHaveCaledTool',
    ':2: expect: there is no matcher "toHaveCaledTool". Did you mean "toHaveCalledTool"?',
  ],
  ['- name: a\n  expct: toHaveCalledTool', ':2: a rule has no key "expct". Did you mean "expect"?'],
  ['- expect: constructor', ':1: expect: there is no matcher "constructor".'],
  ['- expect: toPassJudge', 'toPassJudge works only in a test.'],
  ['- expect: toHaveCalledTool\n  args: a, b', ':2: args: expected a list'],
  ['- expect: toHaveCalledToolBefore\n  args: [a]', ':2: args: toHaveCalledToolBefore: The second tool'],
  ['- expect: toHaveCalledTool\n  args: [a]\n  not:', ':3: not: expected true or false'],
  ['- expect: toHaveCalledTool\n  args: [/^delete_/]', 'would be compared as plain text'],
  ['- expect: toHaveCalledTool\n  args: [{ $pattern: "(" }]', ':2: $pattern: Invalid regular expression'],
  ['- expect: toHaveCalledTool\n  args: [{ $patern: a }]', 'Did you mean "$pattern"?'],
])('refuses %j', ([rules, message]) => {
  expect(() => read(rules)).toThrow(message)
})
