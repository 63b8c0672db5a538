import { describe, expect, test } from 'vitest'
import { movedReply } from '../../src/answers/moved-reply.js'
import { requestText } from '../../src/answers/request-view.js'
import { stableValues } from '../../src/coding-agents/stable.js'
import { blankLlmCall } from '../../src/record/blank.js'
import { assemble, blankDraft } from '../../src/record/draft.js'
import { itemsOf } from '../../src/store/items.js'
import { openaiResponses } from '../../src/wire/openai-responses/protocol.js'
import { claudeCall, codexBody, ONE, OTHER } from './requests.js'

function codexCall(run) {
  const { system, tools, settings, messages } = openaiResponses.decodeRequest(new URL('http://x/'), codexBody(run))
  return blankLlmCall({ system, tools, settings, request_messages: messages })
}

function compared(call) {
  const record = assemble(Object.assign(blankDraft(), { llm_calls: [call] }))
  const [{ input_sha256: input }] = itemsOf(record, null)
  return { request: requestText(call, []), prompt: record.prompt_version, tools: record.tool_schema_hash, input }
}

describe.for([
  { name: 'Claude Code', call: claudeCall },
  { name: 'Codex', call: codexCall },
])('$name', ({ call }) => {
  const changedBy = (edit, base = {}) => {
    const [before, after] = [compared(call({ ...ONE, ...base })), compared(call({ ...OTHER, ...edit }))]
    return Object.keys(before).filter((key) => before[key] !== after[key])
  }

  test('two runs of one case are the same', () => {
    expect(Object.values(compared(call(ONE)))).not.toContain(null)
    expect(changedBy({})).toEqual([])
    expect(changedBy({ dir: '/app' })).toEqual([])
    expect(changedBy({ dir: '/app', output: 'src/app my-app /apple' }, { output: 'src/app my-app /apple' })).toEqual([])
  })

  test('an edit changes the request, and its own hash alone', () => {
    expect(changedBy({ rules: 'Be long.' })).toEqual(['request', 'prompt'])
    expect(changedBy({ appended: 'Guess.' })).toEqual(['request', 'prompt'])
    expect(changedBy({ task: 'Move it away' })).toEqual(['request', 'input'])
    expect(changedBy({ output: 'bye' })).toEqual(['request'])
    expect(changedBy({ folder: '/a' }, { folder: '/b' })).toContain('request')
  })

  test.for(['rules', 'appended', 'task', 'output'])("a date or a time in the user's own %s counts", (part) => {
    for (const text of [
      "Today's date is 200N-01-01.",
      'Wall time: N seconds',
      '<current_date>N</current_date>',
      'Shell: N',
    ])
      expect(changedBy({ [part]: text.replace('N', '1') }, { [part]: text.replace('N', '2') })).toContain('request')
  })

  test("a tool call's path is the same in every run", () => {
    expect(stableValues([call(ONE)])({ path: `${ONE.dir}/a.txt` })).toEqual({ path: '<workspace>/a.txt' })
  })
})

test("Codex's additional_tools are its tools, and no part of its system prompt", () => {
  const { tools, system } = codexCall(ONE)
  expect(tools).toEqual([{ type: 'function', name: 'exec_command' }])
  expect(JSON.stringify(system)).not.toContain('exec_command')
})

describe('a replayed reply', () => {
  const moved = (call, body) =>
    movedReply({ call: call(ONE), reply: { body: Buffer.from(body) } }, call(OTHER)).reply.body.toString()
  const stream = (events) => events.map((event) => `event: x\ndata: ${JSON.stringify(event)}\n\n`).join('')
  const eventsIn = (text) => [...text.matchAll(/^data: (.*)/gm)].map(([, data]) => JSON.parse(data))
  const args = ({ dir, home }) => JSON.stringify({ from: `${dir}/a`, to: `${home}/.claude/x`, not: `${ONE.dir}2` })

  test('gets the new folders wherever its stream cuts them', () => {
    for (let cut = 0; cut < args(ONE).length; cut++) {
      const pieces = [args(ONE).slice(0, cut), args(ONE).slice(cut)]
      const sent = pieces.flatMap((partial_json) => [0, 1].map((index) => ({ index, delta: { partial_json } })))
      const got = eventsIn(moved(claudeCall, stream(sent)))
      for (const block of [0, 1])
        expect(got.flatMap(({ index, delta }) => (index === block ? delta.partial_json : [])).join('')).toBe(
          args(OTHER),
        )
    }
  })

  test('gets them in whole items, and in a body that is no stream', () => {
    const item = ({ dir }) => ({ item: { arguments: `cat ${dir}/a` } })
    expect(eventsIn(moved(codexCall, stream([item(ONE)])))).toEqual([item(OTHER)])
    expect(JSON.parse(moved(codexCall, JSON.stringify(item(ONE))))).toEqual(item(OTHER))
  })

  test('keeps a signed thought, and all bytes where nothing moves', () => {
    const thought = stream([{ index: 0, delta: { type: 'thinking_delta', thinking: ONE.dir } }])
    for (const body of [thought, '{ "a": 1.0 }', 'data: { "a": 1.0 }\r\n\r\n'])
      expect(moved(claudeCall, body)).toBe(body)
  })
})
