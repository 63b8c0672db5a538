import { PassThrough } from 'node:stream'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { Attempt } from '../../src/attempt/attempt.js'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { recordRequestsOf } from '../../src/transports/aws.js'
import { watchTransports } from '../support/attempt.js'

watchTransports()

const REQUEST = {
  method: 'POST',
  protocol: 'http:',
  hostname: '127.0.0.1',
  path: '/model/m/converse',
  headers: {},
  body: JSON.stringify({ messages: [{ role: 'user', content: [{ text: 'Hi' }] }] }),
}
const REPLY = JSON.stringify({ output: { message: { content: [{ text: 'Hello' }] } }, stopReason: 'end_turn' })

test.each([
  ['a part', REPLY.slice(0, -1), 'cancelled'],
  ['all', REPLY, null],
])('an abort closes the stream with no error, as over HTTP/2, after %s of the reply', async (_, sent, error_kind) => {
  const handler = {
    async handle(_, { abortSignal }) {
      const body = new PassThrough()
      body.write(sent)
      abortSignal.addEventListener('abort', () => body.end())
      return { response: { statusCode: 200, headers: {}, body } }
    },
  }
  recordRequestsOf(handler, async (request) => request)
  const attempt = new Attempt({ case_id: 'a' })
  const caller = new AbortController()
  await inScope(rootScope(attempt), async () => {
    const { response } = await handler.handle(REQUEST, { abortSignal: caller.signal })
    caller.abort()
    expect(await text(response.body)).toBe(sent)
  })
  expect(attempt.close({ status: 'passed', error: null }).llm_calls).toMatchObject([{ error_kind }])
})

test('an abort ends a reply whose fetch no longer follows the signal', async () => {
  const handler = {
    handle: async () => ({ response: { statusCode: 200, headers: {}, body: new ReadableStream() } }),
  }
  recordRequestsOf(handler, async (request) => request)
  const attempt = new Attempt({ case_id: 'a' })
  const caller = new AbortController()
  await inScope(rootScope(attempt), async () => {
    const { response } = await handler.handle(REQUEST, { abortSignal: caller.signal })
    setTimeout(() => caller.abort(new Error('Too slow')))
    await expect(text(response.body)).rejects.toThrow('Too slow')
  })
  expect(attempt.close({ status: 'passed', error: null }).llm_calls).toMatchObject([{ error_kind: 'timeout' }])
})
