import { expect, test } from 'vitest'
import { entriesOf } from '../../reporters/html/ui/case/entries.js'
import { spansAt } from '../../reporters/html/ui/case/spans.js'
import { agreementOf } from '../../reporters/html/ui/review/agreement.js'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { seeded } from '../support/random.js'

const marked = (json, ...paths) => spansAt(json, paths).map((span) => json.slice(...span))

test('a highlight covers the value, never a key or a twin with the same text', () => {
  expect(spansAt('{"a":"a","b":"a"}', [['b']])).toEqual([[13, 16]])
  expect(marked(' { "n" : 1.0, "l": [ 1 , {"x\\"": 2} ], "n": 3 }', ['n'], ['l', 1, 'x"'], ['gone'])).toEqual([
    '1.0',
    '2',
    '3',
  ])
  expect(marked('{"cut": ', [])).toEqual(['{"cut": '])
})

test('a highlight finds any path in any JSON', () => {
  const random = seeded(7)
  for (let round = 0; round < 500; round++) {
    const whole = { root: random.json(4) }
    const path = []
    let value = whole
    while (typeof value === 'object' && value !== null && Object.keys(value).length > 0) {
      path.push(random.pick(Object.keys(value)))
      value = value[path.at(-1)]
    }
    expect(marked(JSON.stringify(whole, null, random.int(3)), path)).toEqual([JSON.stringify(value)])
  }
})

test('the conversation shows each message once, and an input or output that no call holds', () => {
  const [one, reply, two] = ['user One', 'assistant Yes', 'user Two']
    .map((line) => line.split(' '))
    .map(([role, content]) => ({ role, content }))
  const record = blankRecord({
    input: { ticket: 7 },
    output: 'Done',
    llm_calls: [
      blankLlmCall({ system: 'Be kind', request_messages: [one], started_at_ms: 1 }),
      blankLlmCall({ system: 'Be kind', request_messages: [one, reply, two], started_at_ms: 5 }),
    ],
    tool_calls: [blankToolCall({ name: 'unasked', started_at_ms: 3 }), blankToolCall({ name: 'asked', llm_call: 1 })],
  })
  expect(entriesOf(record).map((entry) => entry.text ?? entry.call.name ?? entry.kind)).toEqual([
    '{\n  "ticket": 7\n}',
    'Be kind',
    'One',
    'model',
    'unasked',
    'Two',
    'model',
    'asked',
    'Done',
  ])
})

test('turns that ran at once keep their own calls, and a call that fits both stands apart', () => {
  const turn = (input, more) => ({ input, output: 'Done', error: null, started_at_ms: 0, duration_ms: 9, ...more })
  const call = (text, started_at_ms) => blankLlmCall({ text, started_at_ms })
  const record = blankRecord({
    turns: [turn('A', { llm_calls: [1], tool_calls: [] }), turn('B', { llm_calls: [0], tool_calls: null })],
    llm_calls: [call('for B', 1), call('for A', 2)],
    tool_calls: [blankToolCall({ name: 'whose', started_at_ms: 3 })],
  })
  const words = entriesOf(record).map((one) => one.text ?? one.call?.name ?? one.call?.text ?? one.turn?.input ?? '?')
  expect(words.join(', ')).toBe('A, A, for A, Done, B, B, for B, Done, ?, whose')
})

test("an item's own label wins over its trial's, and a judge's error is in no cell", () => {
  const judges = [
    { name: 'tone', trials: ['PASS', 'PASS', 'FAIL', 'ERROR', 'PASS'].map((verdict, at) => [at + 1, verdict]) },
  ]
  const label = (trial, grader, verdict) => ({ case_id: 'a', trial, grader, verdict })
  const labels = [
    label(1, 'test', 'FAIL'),
    label(1, 'tone', 'PASS'),
    ...[2, 3, 4].map((trial) => label(trial, 'test', 'FAIL')),
  ]
  expect(agreementOf([{ id: 'a', test: { name: 'test' }, judges }], labels)).toEqual([
    {
      judge: 'tone',
      table: [
        [1, 1],
        [0, 1],
      ],
      kappa: 0.4,
      unscored: 1,
      disagreements: [label(2, 'test', 'FAIL')],
    },
  ])
})
