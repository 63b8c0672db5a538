import { expect, onTestFinished, test } from 'vitest'
import { scriptedProvider } from '../../src/testing.js'
import { seeded } from '../support/random.js'
import { protocolNamed } from '../wire/bodies.js'

const PATHS = [
  '/v1/messages',
  '/v1/chat/completions',
  '/v1/responses',
  '/v1beta/models/m:generateContent',
  '/model/m/converse',
  '/api/chat',
]

test.each(PATHS)('the attempt reads back any reply scripted on %s', async (plain) => {
  const random = seeded(plain.length)
  let reply = {}
  const provider = await scriptedProvider(() => reply)
  onTestFinished(provider.close)
  for (let round = 0; round < 16; round++) {
    const stream = round % 2 === 1
    const sent = Array.from({ length: random.int(3) }, () => `{"a": 42.0, "a":${JSON.stringify(random.json())} }`)
    reply = {
      text: `.${random.text()}`,
      reasoning: random.text(),
      toolCalls: sent.map((raw) => ({ name: 't', arguments: raw })),
      usage: { input: 7, output: 5 },
    }
    const path = stream ? plain.replace(':generate', ':streamGenerate').replace('converse', 'converse-stream') : plain
    const body = JSON.stringify({ model: 'm', stream, stream_options: { include_usage: true } })
    const response = await fetch(provider.url + path, { method: 'POST', body })
    const decoded = protocolNamed(provider.requests[round].protocol).decodeReply({
      status: response.status,
      contentType: response.headers.get('content-type'),
      body: new Uint8Array(await response.arrayBuffer()),
    })
    expect(decoded).toMatchObject({
      text: reply.text,
      input_tokens: 7,
      output_tokens: 5,
      finished: true,
      error: null,
      warnings: [],
    })
    expect(decoded.blocks.flatMap((block) => block.arguments_raw ?? [])).toEqual(sent)
  }
})
