import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { argumentsText } from '../../src/answers/tool-pool.js'
import { Attempt } from '../../src/attempt/attempt.js'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { runHandler } from '../../src/boundary/handlers.js'
import { planAnswers } from '../../src/plan/answer-plan.js'
import { runPlan } from '../../src/plan/run-plan.js'
import { settingOf } from '../../src/plan/tool-policies.js'
import { blankLlmCall, blankToolCall } from '../../src/record/blank.js'
import { seededRandom } from '../../src/stats/random.js'
import { commitToolCalls, committedPath, readCommitted, writeCommitted } from '../../src/store/committed.js'
import { readCalls, writeCalls } from '../../src/store/committed-calls.js'
import { hostedOffers } from '../../src/wire/hosted-offers.js'

const scratch = () => mkdtempSync(join(inject('scratch'), 'tools-'))
const attemptWith = (tools, committed = null) => {
  const recordings = { ...planAnswers({ mode: 'live' }).recordings, committed }
  return new Attempt({ case_id: 'a' }, { plan: runPlan({ answers: planAnswers({ mode: 'live', tools, recordings }) }) })
}
const mustNotRun = () => expect.fail('The handler ran.')

test.each([
  [[{ '*': 'live' }, { pay: 'deny' }], 'pay', 'live'],
  [[{ other: 'live' }, { pay: 'deny' }], 'pay', 'deny'],
  [[{ 'p*': 'deny', pay: 'auto', '*': 'live' }], 'pay', 'auto'],
  [[{ '*': 'deny', 'get_*': 'live' }], 'get_order', 'live'],
  [[{ 'get*': 'live', '*der': 'deny' }], 'get_order', 'deny'],
  [[{ 'issue-refund': 'deny' }], 'issue_refund', 'deny'],
  [[{ 'a*a': 'deny' }], 'a', undefined],
  [[{}], 'constructor', undefined],
])('%j gives %s the policy %s', (layers, tool, policy) => {
  expect(settingOf(layers, tool)?.policy).toBe(policy)
})

test('a wrapper further in keeps its own policy, and the call is one entry', () => {
  const attempt = attemptWith({ refund: 'deny' })
  const outer = { name: 'shop_refund', arguments: {}, by: 'framework' } as const
  const inner = () => runHandler({ name: 'refund', arguments: {}, by: 'client' }, mustNotRun)
  expect(() => inScope(rootScope(attempt), () => runHandler(outer, inner))).toThrow('not allowed')
  expect(attempt.snapshot().tool_calls).toMatchObject([{ name: 'shop_refund', answered_by: 'denial' }])
})

test('work that cases share respects each of them, and errors the one that controls the tool', () => {
  const attempts = [attemptWith({}), attemptWith({ pay: 'replay' })]
  const pay = () => runHandler({ name: 'pay', arguments: {}, by: 'tool' }, mustNotRun)
  expect(() =>
    inScope(
      attempts.map((one) => rootScope(one)),
      pay,
    ),
  ).toThrow('several tests share')
  expect(attempts.map(({ faults }) => faults.length)).toEqual([0, 1])
})

test("arguments are compared in any order, and a request's ignored field is not a tool's", () => {
  const text = (given, ignore = []) =>
    argumentsText({ name: 'set', arguments: given }, ignore, blankLlmCall({ settings: { temperature: 1 } }))
  expect(text({ a: 1, b: { c: 2, d: 3 } })).toBe(text({ b: { d: 3, c: 2 }, a: 1 }))
  expect(text({ a: 1 })).not.toBe(text({ a: '1' }))
  for (const path of ['key', 'set.key', '*.key']) expect(text({ key: 1 }, [path])).toBe(text({ key: 2 }, [path]))
  expect(text({ key: 1 }, ['get.key'])).not.toBe(text({ key: 2 }, ['get.key']))
  expect(text({ temperature: 1 }, ['temperature'])).not.toBe(text({ temperature: 2 }, ['temperature']))
})

test("a transcript's tool calls answer by what the model sent, whatever the handler would get", () => {
  const dir = scratch()
  const asked = blankToolCall({ name: 'pay', call_id: 'c', arguments_parsed: { cents: '5' } })
  const calls = [{ ...asked, completed: true, result_raw: 'paid' }, asked]
  expect(commitToolCalls(dir, { case_id: 'a', file: 'a.eval.test.ts' }, calls)).toBe(1)
  const attempt = attemptWith({ pay: 'replay' }, dir)
  attempt.add('tool_calls', asked)
  const start = { name: 'pay', callId: 'c', arguments: { cents: 5, currency: 'EUR' }, by: 'framework' } as const
  expect(inScope(rootScope(attempt), () => runHandler(start, mustNotRun))).toBe('paid')
})

test('committed calls give back their requests and the very bytes of their replies', () => {
  const [dir, random] = [scratch(), seededRandom('committed')]
  const pick = (list) => list[Math.floor(random() * list.length)]
  const values = [
    'a',
    'a\r\nb\n',
    { $lines: ['x'] },
    { $$lines: 'y\nz' },
    JSON.parse('{"__proto__":["\\n"]}'),
    null,
    '\ud800',
  ]
  const bodies = ['{"a":1.0}', '{"2":1,"1":2}', '{\n  "a": "b\\nc"\n}\n', 'data: x\r\n\r\n', '', '\ufeff{}', [0xff, 10]]
  for (let round = 0; round < 60; round++) {
    const calls = Array.from({ length: 4 }, () => ({
      call: blankLlmCall({
        system: pick(values),
        request_messages: Array.from({ length: pick([0, 1, 2, 3]) }, () => pick(values)),
      }),
      reply: { status: 200, content_type: null, body: Buffer.from(pick(bodies)) },
    }))
    writeCommitted(dir, {
      case_id: 'a',
      file: null,
      attempts: [{ trial: 1, attempt: 1, llm_calls: writeCalls(calls) }],
    })
    const read = readCalls(readCommitted(committedPath(dir, 'a')).attempts[0].llm_calls)
    expect(read.map(({ call, reply }) => ({ call, reply }))).toEqual(calls)
  }
})

test.each([
  ['"result": 1', '"result": one', 'a.json:13: this recording is not valid JSON'],
  ['"name": "pay",', '"name": "pay"', 'a.json:12: this recording is not valid JSON'],
  ['"name"', '"nam"', 'a.json:10: this recording has an entry with a missing or wrong field'],
  [/"format_version": \d+/, '"format_version": 99', 'has format version 99'],
])('damage is refused with its line: %s', (was, is, message) => {
  const dir = scratch()
  const tool_calls = [{ name: 'pay', arguments: {}, result: 1 }]
  writeCommitted(dir, { case_id: 'a', file: null, attempts: [{ trial: 1, attempt: 1, tool_calls }] })
  const path = committedPath(dir, 'a')
  writeFileSync(path, readFileSync(path, 'utf8').replace(was, is))
  expect(() => readCommitted(path)).toThrow(message)
  const pay = () => runHandler({ name: 'pay', arguments: {}, by: 'tool' }, mustNotRun)
  expect(() => inScope(rootScope(attemptWith({ pay: 'auto' }, dir)), pay)).toThrow(message)
})

test.each([
  [[{ type: 'web_search_preview' }, { type: 'function', name: 'own' }], {}, ['web_search'], false],
  [[{ type: 'code_execution_20250825', name: 'code_execution' }, { name: 'own' }], {}, ['code_execution'], false],
  [[{ googleSearch: {} }, { functionDeclarations: [{ name: 'own' }] }], {}, ['google_search'], false],
  [[{ type: 'mcp_toolset', mcp_server_name: 's' }], { mcp_servers: [{ name: 's' }] }, [], true],
  [null, { mcp_servers: [{ name: 's', tool_configuration: { allowed_tools: ['pay'] } }] }, ['pay'], false],
  [null, { prompt: { id: 'pmpt_1' } }, [], true],
])('the provider may run, of %j and %j: %j', (tools, settings, names, isOpen) => {
  const offers = hostedOffers({ tools, settings })
  expect([offers.names, offers.unlisted !== undefined]).toEqual([names, isOpen])
})
