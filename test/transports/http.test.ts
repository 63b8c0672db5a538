// A call through Node's own client is the same to its caller whether or not it is recorded.
import { once } from 'node:events'
import http from 'node:http'
import { Readable } from 'node:stream'
import { buffer, text } from 'node:stream/consumers'
import { pipeline } from 'node:stream/promises'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import axios from 'axios'
import { request as undiciRequest } from 'undici'
import { afterAll, expect, test } from 'vitest'
import { Attempt } from '../../src/attempt/attempt.js'
import { inScope, rootScope } from '../../src/attempt/scope.js'
import { watchTransports } from '../support/attempt.js'

const REPLY = JSON.stringify({ model: 'm', choices: [{ message: { content: 'Hello' }, finish_reason: 'stop' }] })
const EVENT = `data: ${JSON.stringify({ model: 'm', choices: [{ index: 0, delta: { content: 'One mo' } }] })}\n\n`
const server = http.createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const sent = await buffer(request)
  const how = request.headers['x-how']
  const pack = { gzip: gzipSync, br: brotliCompressSync }[how]
  if (pack) return response.writeHead(200, { 'content-encoding': how }).end(pack(REPLY))
  if (how === 'stall' || how === 'break') return response.write(EVENT, () => how === 'break' && response.destroy())
  response.setHeader('x-got', `${sent.length} ${request.headers['transfer-encoding']}`).end(REPLY)
})
await once(server.listen(0, '127.0.0.1'), 'listening')
afterAll(() => server.close().closeAllConnections())
watchTransports()

const url = `http://127.0.0.1:${server.address().port}/v1/chat/completions`
const asking = (content) => JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] })
const open = (how, to = url) => http.request(to, { method: 'POST', headers: { 'x-how': how } })

async function recorded(agent) {
  const attempt = new Attempt({ case_id: 'a' })
  const result = await inScope(rootScope(attempt), agent)
  return { result, calls: attempt.close({ status: 'passed', error: null }).llm_calls }
}

test.for(['gzip', 'br'])('a reply in %s is decoded, through axios and through fetch', async (how) => {
  const headers = { 'x-how': how }
  const { result, calls } = await recorded(async () => [
    (await axios.post(url, asking('Hi'), { headers, proxy: false })).data,
    await (await fetch(url, { method: 'POST', headers, body: asking('Hi') })).json(),
    await (await fetch(url, { method: 'POST', headers, body: asking('Hi') })).json(),
  ])
  expect(result).toEqual(Array(3).fill(JSON.parse(REPLY)))
  expect(calls.map((call) => [call.text, call.error])).toEqual(Array(3).fill(['Hello', null]))
})

test('a large body that is piped in arrives whole and in chunks', async () => {
  const body = asking('x'.repeat(300_000))
  const { result, calls } = await recorded(async () => {
    const request = open('plain')
    const [[reply]] = await Promise.all([
      once(request, 'response'),
      pipeline(Readable.from(body.match(/.{1,20000}/g)), request),
    ])
    return [reply.headers['x-got'], await text(reply)]
  })
  expect(result).toEqual([`${body.length} chunked`, REPLY])
  expect(calls[0].request_messages[0].content).toHaveLength(300_000)
})

test('a compressed request is read', async () => {
  const { calls } = await recorded(() =>
    axios.post(url, gzipSync(asking('Packed')), { headers: { 'content-encoding': 'gzip' }, proxy: false }),
  )
  expect(calls).toMatchObject([{ request_messages: [{ content: 'Packed' }], text: 'Hello' }])
})

test.for([
  ['break', 'connection', (reply) => text(reply).catch(({ code }) => code), 'ECONNRESET'],
  ['stall', 'cancelled', (reply) => once(reply, 'data').then(() => reply.destroy().destroyed), true],
])('a stream that ends by a %s keeps what came, and says who ended it', async ([how, error_kind, read, expected]) => {
  const { result, calls } = await recorded(async () => read((await once(open(how).end(asking('Hi')), 'response'))[0]))
  expect([result, calls]).toMatchObject([expected, [{ text: 'One mo', error_kind }]])
})

test("a refused connection gives the caller Node's own error", async () => {
  const closed = http.createServer()
  await once(closed.listen(0, '127.0.0.1'), 'listening')
  const to = `http://127.0.0.1:${closed.address().port}/v1/chat/completions`
  await once(closed.close(), 'close')
  const { result, calls } = await recorded(() => once(open('plain', to).end(asking('Hi')), 'error'))
  expect([result[0].code, calls[0].error_kind]).toEqual(['ECONNREFUSED', 'connection'])
})

test('a request that is destroyed before its body ends gives its error, and is no call', async () => {
  const { result, calls } = await recorded(() => {
    const request = open('plain')
    request.write('{"model"')
    return once(request.destroy(new Error('Changed my mind')), 'error')
  })
  expect([result[0].message, calls]).toEqual(['Changed my mind', []])
})

test.for([
  ['from the network', fetch],
  ['from a wrapper', (...args) => fetch(...args)],
])('a reply %s can be read into the caller’s own buffer', async ([, send]) => {
  const original = globalThis.fetch
  const { result, calls } = await recorded(async () => {
    globalThis.fetch = send === original ? original : (...args) => original(...args)
    const reader = (await fetch(url, { method: 'POST', body: asking('Hi') })).body.getReader({ mode: 'byob' })
    globalThis.fetch = original
    let read = ''
    for (let part = await reader.read(new Uint8Array(16)); !part.done; part = await reader.read(new Uint8Array(16)))
      read += Buffer.from(part.value)
    return read
  })
  expect([result, calls.map((call) => call.text)]).toEqual([REPLY, ['Hello']])
})

test('a request that starts with a byte order mark is recorded, as text and as bytes', async () => {
  const text = `\ufeff${asking('Hi')}`
  const { calls } = await recorded(async () => {
    for (const body of [text, Buffer.from(text)]) await (await fetch(url, { method: 'POST', body })).text()
  })
  expect(calls.map((call) => [call.request_messages[0].content, call.text])).toEqual(Array(2).fill(['Hi', 'Hello']))
})

test.for(['/v1/chat/completions', '/orders'])(
  'headers from an iterator arrive at %s, and bad ones reject',
  async (path) => {
    const to = new URL(path, url)
    const options = () => ({ method: 'POST', body: asking('Hi'), headers: new Map([['x-how', 'gzip']]).entries() })
    await recorded(async () => {
      expect((await fetch(to, options())).headers.get('content-encoding')).toBe('gzip')
      const { headers, body } = await undiciRequest(to, options())
      await body.dump()
      expect(headers['content-encoding']).toBe('gzip')
      await expect(fetch(to, { method: 'POST', headers: { 'bad name': '' } })).rejects.toThrow(TypeError)
    })
  },
)
