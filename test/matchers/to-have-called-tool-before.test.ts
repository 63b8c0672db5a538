import { expect, test } from 'vitest'

import { blank, call, llm, record, using } from './records.js'

const { is, says } = using('toHaveCalledToolBefore')
const turns = record([call('a', '{}', { result_seen_by: 1 }), 'b', call('c', '{}', { llm_call: 1 })])

test('goes by the first call of each', () => {
  expect(is(record(['a', 'b', 'a']), 'a', 'b')).toBe(true)
  expect(is(record(['b', 'a', 'b']), 'a', 'b')).toBe(false)
  expect(is(record(['a']), 'a', 'b')).toBe(false)
  expect(is(record(['a']), 'a', 'b', { ifCalled: true })).toBe(true)
  expect(is(record(['b']), 'a', 'b', { ifCalled: true })).toBe(false)
  expect(is(record(['x', 'b']), ['a', 'x'], ['b', 'y'])).toBe(true)
  expect(is(turns, 'a', 'b', { sawResult: true })).toBe(false)
  expect(is(turns, 'a', 'c', { sawResult: true })).toBe(true)
  expect(is(record(['a'], { llm_calls: [llm({ undecoded: true })] }), 'a', 'b', { ifCalled: true })).toBe(null)
  expect(is(blank(), 'a', 'b', { ifCalled: true })).toBe(null)
})

test('says what happened instead', () => {
  expect(says(record(['b', 'a']), 'a', 'b')).toMatchInlineSnapshot(`
    "Expected the agent to call a before b, but call 1 (b) came before call 2 (a).

    Tool calls, in order:
      #  tool  argument  raw  parsed  received
      1  b               {}   {}      (not observed)
      2  a               {}   {}      (not observed)"
  `)
  expect(says(blank(), 'a', 'b')).toMatchInlineSnapshot(
    `"Expected the agent to call a before b, but the record cannot tell: no model call was captured. Await the agent inside the test, and let its SDK use the global fetch. For a command, pass { proxy: true } to run.exec(); for any other transport, use recordModelCall()."`,
  )
  expect(says(turns, 'a', 'b', { ifcalled: true })).toMatchInlineSnapshot(
    `"toHaveCalledToolBefore: there is no option "ifcalled". Did you mean "ifCalled"?"`,
  )
})
