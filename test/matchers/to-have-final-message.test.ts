import { expect, test } from 'vitest'
import { z } from 'zod'
import { answered } from '../support/answered.js'
import { record, using } from './records.js'

const { is, says } = using('toHaveFinalMessage')
const said = (final_message) => record([], { final_message })
const schema = z.object({ n: z.number() })

test('takes text, a pattern or a schema', () => {
  expect(is(said('I refunded it'), 'refunded')).toBe(true)
  expect(is(said('no'), /yes/)).toBe(false)
  expect(is(said('{"n":1}'), schema)).toBe(true)
  expect(is(said('no'), schema)).toBe(false)
  expect(is(said('{"n":1}'), expect.objectContaining({ n: 1 }))).toBe(true)
  expect(is(said(null), 'x')).toBe(null)
})

test('says what happened instead', () => {
  expect(says(said('{"n":"1"}'), schema)).toMatchInlineSnapshot(
    `"Expected the agent to end with a message that matches a zod schema, but the message is "{\\"n\\":\\"1\\"}", where n: Invalid input: expected number, received string."`,
  )
})

const APPROVE = '{"decision":"approve"}'
const waysToAsk = (decision) => [
  { decision },
  expect.objectContaining({ decision }),
  z.object({ decision: z.literal(decision) }),
  decision,
  new RegExp(decision),
]

test.each([
  ['deny', { decision: 'deny' }],
  ['deny', { decision: 'deny', raw: APPROVE, usage: {} }],
  ['deny', { result: { decision: 'deny' }, steps: 1 }],
  ['deny', [{ decision: 'deny' }, { steps: 1 }]],
  ['deny', new Map([['decision', 'deny']])],
  ['deny', Object.assign(new (class Decision {})(), { decision: 'deny' })],
  ['approve', { decision: 'approve', steps: 1 }],
  ['approve', { steps: 1 }],
  ['approve', 3],
  ['approve', undefined],
])('the decision is %s where the model approved and the agent returned %o', (decision, returned) => {
  const holds = (word) => waysToAsk(word).map((expected) => is(answered(returned, APPROVE), expected))
  expect(holds(decision)).not.toContain(false)
  expect(holds(decision === 'deny' ? 'approve' : 'deny')).not.toContain(true)
})

test('a returned object counts only where it speaks of what is asked', () => {
  expect(is(answered({ n: 1 }, 'Done.'), schema)).toBe(true)
  expect(is(answered({ steps: 1 }, '{"n":"x"}'), schema.partial())).toBe(false)
  expect(is(answered({ n: 1 }, 'Done.'), expect.not.objectContaining({ n: 1 }))).toBe(false)
  expect(is(answered({ reply: 'Refunded' }, 'safe'), 'Refunded')).toBe(true)
  expect(is(answered({ id: 'msg_1', usage: {}, content: ['{"id":7}'] }, '{"id":7}'), { id: 7 })).toBe(true)
})

test('a stream that was not read cannot be ruled out', () => {
  for (const stream of [(async function* () {})(), new ReadableStream(), new Response('x')])
    expect(is(answered(stream), 'x')).toBe(null)
})

test('two Unicode forms of a word are the same text', () => {
  for (const expected of ['Caf\u00e9', /Caf\u00e9/, { at: 'Caf\u00e9' }])
    expect(is(said('{"at":"Cafe\u0301"}'), expected)).toBe(true)
})
