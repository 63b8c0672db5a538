import { describe, expect, test } from 'vitest'
import { isTooDeep } from '../../src/json/raw.js'
import { blockSchema } from '../../src/record/schema.js'
import { closeCutOff } from '../../src/wire/body/json.js'
import { PROTOCOLS } from '../../src/wire/protocols.js'
import { seeded } from '../support/random.js'
import { awsEvents, calls, chunk, decode, frame, replies, sse } from './bodies.js'

const TEXT = 'Café "ok" \\ 😀\u0001\n'
const ARGS = '{"a": 42.0, "a":9007199254740993,"__proto__":{"x":"}{\\u00e9"}}'
const nested = (depth) => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`

describe.for(replies(TEXT, ARGS).map((reply, index) => ({ ...reply, index })))('$protocol as $framing', (sample) => {
  const { protocol, framing, body, index } = sample

  test('keeps the exact arguments', () => {
    const reply = decode(protocol, body)
    expect(reply).toMatchObject({ text: TEXT, finished: true, error: null, warnings: [] })
    expect(calls(reply)).toEqual([['c', 'refund', ARGS]])
    expect(reply.first_content_at === null).toBe(framing === 'JSON')
  })

  test('cut at any byte, keeps what came and is finished only with all of it', () => {
    let sawPartial = false
    for (let cut = 0; cut < body.length; cut++) {
      const { text, finished, warnings, error, blocks } = decode(protocol, body.subarray(0, cut))
      const raw = calls({ blocks })[0]?.[2] ?? ''
      const fits = finished
        ? text === TEXT && raw === ARGS && cut >= body.length - 4
        : TEXT.startsWith(text) && ARGS.startsWith(raw)
      if (!fits || warnings.length > 0 || error)
        expect.fail(`At ${cut}: ${JSON.stringify({ blocks, finished, warnings, error })}`)
      sawPartial ||= !finished && text === TEXT
    }
    expect(sawPartial).toBe(true)
  })

  test('keeps very deep arguments raw, and returns nothing that deep', () => {
    const args = nested(20_000)
    const reply = decode(protocol, replies('hi', args)[index].body)
    expect(calls(reply)[0][2] === args).toBe(true)
    const stored = JSON.stringify(reply)
    expect(isTooDeep(stored)).toBe(false)
    expect(reply.warnings.length > 0).toBe(stored.includes('{"$type":"too_deep"}'))
  })

  test('survives damage to bytes and to values', () => {
    const random = seeded(index)
    for (let round = 0; round < 80; round++) {
      let damaged = Buffer.from(body)
      if (round % 2 === 0 || framing === 'frames') damaged[random.int(body.length)] = random.int(256)
      else {
        // The old value moves to a key of its own, so the text stays JSON.
        const swap = (colon) => (random.int(8) === 0 ? `":${JSON.stringify(random.json(2))},"old":` : colon)
        damaged = Buffer.from(body.toString().replace(/(?<!\\)":/g, swap))
      }
      for (const { name } of PROTOCOLS) {
        const reply = decode(name, damaged)
        const crashed = reply.warnings.some((warning) => warning.includes('could not be decoded'))
        const valid = reply.blocks.every((block) => blockSchema.safeParse(block).success)
        if (crashed || !valid) expect.fail(`${name} on ${damaged}: ${JSON.stringify(reply)}`)
      }
    }
    expect(Object.keys(Object.prototype)).toEqual([])
  })
})

test('any prefix of JSON can be closed', () => {
  const random = seeded(7)
  for (let round = 0; round < 200; round++) {
    const json = JSON.stringify({ value: random.json() }, null, round % 2)
    expect(closeCutOff(json)).toBeUndefined()
    for (let cut = 1; cut < json.length; cut++) {
      const { kept, closing } = closeCutOff(json.slice(0, cut))
      JSON.parse(kept + closing)
    }
  }
})

test('first_content_at counts bytes, up to the end of the first event with content', () => {
  const head = `\ufeff${sse(chunk({ role: 'assistant', content: '' }))}: é\n\n${sse(chunk({ content: '😀' }))}`
  expect(decode('openai-chat', head + sse(chunk({ content: 'b' }))).first_content_at).toBe(Buffer.byteLength(head))
})

test('a large reply of many events decodes whole', () => {
  const event = sse(chunk({ tool_calls: [{ index: 0, function: { arguments: '{"a":1},' } }] }))
  expect(calls(decode('openai-chat', event.repeat(20_000)))[0][2]).toHaveLength(160_000)
})

test.for([
  [429, { type: 'error', error: { type: 'rate_limit_error', message: 'Slow' } }, 'HTTP 429: rate_limit_error: Slow'],
  [404, [{ error: { code: 404, status: 'NOT_FOUND', message: 'Gone' } }], 'HTTP 404: NOT_FOUND: Gone'],
  [403, { Message: 'Denied' }, 'HTTP 403: Denied'],
  [500, { error: 'no memory' }, 'HTTP 500: no memory'],
  [502, '<h1>Bad gateway</h1>', 'HTTP 502: <h1>Bad gateway</h1>'],
  [503, '', 'HTTP 503'],
  [200, { error: { code: 502, message: 'Upstream' } }, '502: Upstream'],
])('status %s with %j is an error', ([status, body, error]) => {
  expect(decode('openai-chat', body, status)).toMatchObject({ error, warnings: [] })
})

const bedrockHi = ['contentBlockDelta', { contentBlockIndex: 0, delta: { text: 'hi' } }]
const geminiHi = { candidates: [{ content: { parts: [{ text: 'hi' }] } }] }
const responsesHi = { type: 'response.output_text.delta', output_index: 0, delta: 'hi' }
const error = { code: 'busy', message: 'Later' }

test.for([
  [
    'anthropic-messages',
    sse(
      { type: 'content_block_start', index: 0, content_block: { type: 'text', text: 'hi' } },
      { type: 'error', error },
    ),
  ],
  ['openai-chat', sse(chunk({ content: 'hi' }), { error }, '[DONE]')],
  ['openai-chat', sse(chunk({ content: 'hi' }), { choices: [{ finish_reason: 'error', error }] })],
  ['openai-responses', sse(responsesHi, { type: 'error', ...error })],
  [
    'openai-responses',
    sse(responsesHi, { type: 'response.failed', response: { status: 'failed', error, output: [] } }),
  ],
  ['gemini', `${sse(geminiHi)}${JSON.stringify({ error }, null, 2)}\n`],
  ['gemini', [geminiHi, { error }]],
  [
    'bedrock-converse',
    Buffer.concat([awsEvents(bedrockHi), frame({ ':exception-type': 'busy' }, { message: 'Later' })]),
  ],
  [
    'bedrock-converse',
    Buffer.concat([awsEvents(bedrockHi), frame({ ':error-code': 'busy', ':error-message': 'Later' }, '')]),
  ],
  ['ollama-chat', '{"message":{"content":"hi"}}\n{"error":"busy: Later"}\n'],
])('an error inside a 200 keeps what came before: %s %#', ([protocol, body]) => {
  expect(decode(protocol, body)).toMatchObject({ text: 'hi', error: 'busy: Later', warnings: [] })
})

test.for([
  ['<html>Sign in</html>', /neither JSON nor an event stream/],
  ['{"ok":true}', /unknown shape/],
  ['{"ok":tru}', /not valid JSON/],
  [sse('{oops', chunk({ content: 'a' }, 'stop')), /not a JSON object/],
  [sse({ token: 'a' }, '[DONE]'), /without any chunk/],
  [Buffer.alloc(40), /not an event-stream frame/],
  [`{"choices":[{"message":{"content":[{"type":"new","value":${nested(600)}}]}}]}`, /nests deeper/],
])('what cannot be decoded gives a warning: %#', ([body, warning]) => {
  expect(decode('openai-chat', body).warnings).toEqual([expect.stringMatching(warning)])
})

test('frame headers that are not strings are stepped over', () => {
  const timestampAndFlag = [1, 116, 8, 0, 0, 0, 0, 0, 0, 0, 1, 1, 98, 0]
  expect(decode('bedrock-converse', frame({ ':event-type': bedrockHi[0] }, bedrockHi[1], timestampAndFlag)).text).toBe(
    'hi',
  )
})
