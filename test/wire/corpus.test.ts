import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { blockSchema } from '../../src/record/schema.js'
import { hostedCalls } from '../../src/wire/hosted-tools.js'
import { readMessages } from '../../src/wire/messages.js'
import { PROTOCOLS, recognise } from '../../src/wire/protocols.js'
import { stopKindOfWord } from '../../src/wire/stop-reason.js'
import { corpus, hasCorpus } from '../support/corpus.js'
import { seeded } from '../support/random.js'

function exchangesIn(folder) {
  if (!hasCorpus) return []
  const dir = join(corpus, 'wire', folder)
  return readdirSync(dir).flatMap((file) =>
    JSON.parse(readFileSync(join(dir, file), 'utf8')).exchanges.map(({ request, response, expected }, index) => ({
      name: `${file} #${index}`,
      found: recognise({ method: request.method, url: new URL(request.url), headers: [], body: request.body ?? '' }),
      status: response.status,
      contentType: response.content_type ?? null,
      body: response.body_base64 ? Buffer.from(response.body_base64, 'base64') : Buffer.from(response.body),
      expected,
    })),
  )
}

const callsOf = (reply) => reply.blocks.filter((block) => block.type === 'tool_call').map(({ type, ...call }) => call)

describe.skipIf(!hasCorpus)('recorded traffic', () => {
  test('other traffic is no model call', () => {
    const kinds = new Set(exchangesIn('other').map(({ found }) => found.protocol.auxiliary && found.protocol.name))
    expect(kinds).toEqual(new Set(['embeddings', 'moderation', 'token-count', 'other']))
  })

  const recorded = PROTOCOLS.filter(({ name }) => existsSync(join(corpus, 'wire', name)))

  test('each tool that a provider ran has a name and an outcome', () => {
    const calls = recorded.flatMap((protocol) =>
      exchangesIn(protocol.name).flatMap((exchange) => [
        ...hostedCalls(protocol.decodeReply(exchange).blocks).values(),
      ]),
    )
    expect(calls.length).toBeGreaterThan(20)
    expect(calls.filter(({ name, outcome }) => !name || !outcome)).toEqual([])
  })

  describe.for(recorded)('$name', (protocol) => {
    const exchanges = exchangesIn(protocol.name)
    const answered = exchanges.filter(({ expected }) => expected)

    test('gives the expected values', () => {
      expect(answered.length).toBeGreaterThan(0)
      for (const { name, found, expected, ...response } of exchanges) {
        expect.soft(found?.protocol, name).toBe(protocol)
        expect.soft(found?.request.requested_model, name).toBeTypeOf('string')
        const reply = protocol.decodeReply(response)
        expect.soft(reply.warnings, name).toEqual([])
        if (!expected) {
          expect.soft(reply.error, name).toBeTypeOf('string')
          continue
        }
        expect
          .soft({ ...reply, tool_calls: callsOf(reply) }, name)
          .toMatchObject({ ...expected, error: null, finished: true })
        expect.soft(reply.first_content_at !== null, name).toBe(found.request.streamed && reply.blocks.length > 0)
        expect.soft(protocol.decodeReply({ ...response, contentType: null }), name).toEqual(reply)
        expect.soft(readMessages(found.request.messages).length, name).toBeGreaterThan(0)
        if (reply.stop_reason !== null && !/^(pause_turn|UNEXPECTED_TOOL_CALL)$/.test(reply.stop_reason)) {
          expect.soft(stopKindOfWord(reply.stop_reason), name).not.toBe('other')
        }
        for (const block of reply.blocks) blockSchema.parse(block)
      }
    })

    test('a cut reply keeps a prefix of the text and of the arguments', () => {
      const random = seeded(1)
      for (const { name, expected, body, status, contentType } of answered) {
        const whole = protocol.decodeReply({ status, contentType, body })
        for (let round = 0; round < 4; round++) {
          const cut = random.int(body.length)
          const reply = protocol.decodeReply({ status, contentType, body: body.subarray(0, cut) })
          const place = `${name} cut at ${cut}`
          expect.soft(reply.warnings, place).toEqual([])
          // Gemini marks a thought only after its text, so a cut one reads as an answer.
          const thought =
            whole.blocks[0]?.type === 'reasoning' && protocol.name === 'gemini' ? whole.blocks[0].text : ''
          expect.soft(expected.text.startsWith(reply.text) || thought.startsWith(reply.text), place).toBe(true)
          if (reply.finished)
            expect.soft([reply.text, callsOf(reply)], place).toEqual([expected.text, expected.tool_calls])
          if (expected.tool_calls.length === 0) continue
          callsOf(reply).forEach((call, index) => {
            expect.soft(expected.tool_calls[index].arguments_raw.startsWith(call.arguments_raw), place).toBe(true)
          })
        }
      }
    })
  })
})
