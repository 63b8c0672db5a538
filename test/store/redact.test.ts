import { afterEach, expect, test, vi } from 'vitest'
import { toStorable } from '../../src/record/storable.js'
import { addSecret, addSecretsOfEnv } from '../../src/store/credentials.js'
import { redact } from '../../src/store/redact.js'
import { redactReply } from '../../src/store/redact-reply.js'
import { CleanStream } from '../../src/store/write.js'
import { eventFrame } from '../../src/testing/event-stream.js'
import { readFrames } from '../../src/wire/body/aws-frames.js'
import { holdsKey, keyOf } from '../support/leaks.js'
import { seeded } from '../support/random.js'

afterEach(() => vi.unstubAllEnvs())

const known = (seed) => {
  addSecret(keyOf(seed))
  return keyOf(seed)
}
function cutUp(text, most, random) {
  const pieces = []
  for (let at = 0; at < text.length; at += pieces.at(-1).length) pieces.push(text.slice(at, at + 1 + random.int(most)))
  return pieces
}

test('a key, or a piece of one, goes from any place in JSON, and the JSON stays whole', () => {
  for (let seed = 0; seed < 100; seed++) {
    const [random, key] = [seeded(seed), known(seed)]
    const from = random.int(key.length - 16)
    const planted = random.pick([key, key.slice(0, 16 + random.int(20)), key.slice(from), key.slice(from, from + 16)])
    const [before, after] = [random.text() + random.pick(['', '\n', '\t', '\x1b', '\\']), ` ${random.text()}`]
    const other = random.json()
    const clean = JSON.parse(redact(JSON.stringify([other, before + planted + after])))
    expect(clean).toEqual([other, `${before}[redacted]${after}`])
  }
})

test('bytes keep their place and their neighbours when a key among them is masked', () => {
  const key = known(1)
  for (const start of ['', 'a', 'ab']) {
    const bytes = Buffer.from(`${start}key = ${key}\nrest of the file`)
    const readings = [
      ...['base64', 'base64url', 'hex'].map((encoding) => Buffer.from(redact(bytes.toString(encoding)), encoding)),
      Buffer.from(JSON.parse(redact(JSON.stringify(bytes, null, 2)))),
      Buffer.from(JSON.parse(JSON.parse(redact(JSON.stringify(JSON.stringify(bytes)))))),
    ]
    for (const read of readings) {
      expect(read).toHaveLength(bytes.length)
      expect(read.toString('latin1')).toMatch(/^a?b?key = .\*{30,}.\nrest of the file$/s)
    }
  }
})

test.for([
  ['GITHUB_TOKEN', 'ghp_first0example1value'],
  ['SECRET_KEY', 'correct horse battery'],
  ['PGPASSWORD', 'pa$$wörd"1'],
  ['OPENAI_API_KEY_2', 'second-key'],
  ['npm_config__authToken', 'npm-example-1'],
  ['STRIPE_KEY', 'rk_4eC39HqLyjWDarjtT1zdp7dc'],
  ['DATABASE_URL', 'hunter2hunter2', 'postgres://app:hunter2hunter2@localhost/shop'],
  ['STORAGE_CONNECTION_STRING', 'c3RvcmFnZQ==', 'AccountName=shop;AccountKey=c3RvcmFnZQ==;Suffix=x'],
  ['GOOGLE_CREDENTIALS', 'line-two-of-it', '{"type":"service_account","private_key":"one\\nline-two-of-it\\n"}'],
])('%s is a credential, however late it is set', ([name, secret, value = secret]) => {
  expect(redact(`is ${secret}.`)).toContain(secret)
  vi.stubEnv(name, value)
  expect(redact(`is ${secret}.`)).toBe('is [redacted].')
  expect(JSON.parse(redact(JSON.stringify({ type: 'service_account', secret })))).toEqual({
    type: 'service_account',
    secret: '[redacted]',
  })
})

test('ordinary values survive', () => {
  const env = {
    USE_TOKEN: 'true',
    PORT_SECRET: '8080',
    A_TOKEN: '1234567890',
    DB_PASSWORD: 'postgres',
    MAX_TOKENS: 'as-many-as-needed',
    SORT_KEY: 'created_at_descending',
    MODEL_KEY: 'claude-sonnet-4-5-20250929',
    CACHE_KEY: '3f786850e387550fdab836ed7e6dc881de23001b',
    AWS_ACCESS_KEY_ID: 'AKIA0000EXAMPLE0000X',
    TLS_PRIVATE_KEY: import.meta.filename,
    AUTH_URL: 'https://login.example.com/oauth2/token',
    PWD: '/home/user/a1b2c3d4e5f6g7h8',
  }
  addSecretsOfEnv(env)
  addSecret('sk-test-00000000000000000000')
  addSecret(`eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiIxIn0.${keyOf(7)}`)
  const text = JSON.stringify([
    env,
    '0.00000000000000000001 eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.other',
    "fetch(url, { headers: { Authorization: 'Bearer test-token' } })",
    { headers: { 'x-api-key': 'YOUR_API_KEY', 'x-next-page-token': 'abc123def456', 'x-request-id': 'a1b2c3d4e5f6a7' } },
  ])
  expect(redact(text)).toBe(text)
})

test('a credential among headers goes, also from the rest of the text', () => {
  const keys = [901, 902, 903, 904].map(keyOf)
  const error = Object.assign(new Error(`Refused ${keys[0]}`), {
    config: { headers: { Accept: '*/*', Authorization: `Bearer ${keys[0]}` }, auth: { password: 'open sesame' } },
    sent: JSON.stringify({ headers: { 'x-api-key': keys[1], cookie: `theme=dark; sid=${keys[2].slice(-20)}` } }),
    printed: `headers: Object [AxiosHeaders] {\n  'X-Auth-Token': '${keys[3]}'\n}`,
  })
  const clean = redact(JSON.stringify(toStorable(error)))
  expect(keys.filter((key) => holdsKey(Buffer.from(clean), key))).toEqual([])
  expect(JSON.parse(clean)).toMatchObject({
    message: 'Refused [redacted]',
    config: { headers: { Accept: '*/*', Authorization: 'Bearer [redacted]' }, auth: { password: '[redacted]' } },
  })
})

test("a credential in Node's rawHeaders goes, and a table's headers stay", () => {
  const table = { headers: ['sort_key', 'customer_name'] }
  const rawHeaders = ['Host', 'example.com', 'Authorization', `Bearer ${keyOf(905)}`]
  expect(JSON.parse(redact(JSON.stringify({ rawHeaders, sort_key: 'order_number', table }, null, '\t')))).toEqual({
    rawHeaders: rawHeaders.with(3, 'Bearer [redacted]'),
    sort_key: 'order_number',
    table,
  })
})

test('a stream gives the same wherever its chunks are cut', () => {
  for (let seed = 0; seed < 30; seed++) {
    const [random, key] = [seeded(seed), known(seed)]
    const text = Array.from({ length: 12 }, () => random.pick([key, '\n', ' '.repeat(random.int(9000))])).join(' ')
    const parts = []
    const stream = new CleanStream((clean) => parts.push(clean))
    for (const piece of cutUp(text, random.pick([60, 20_000]), random)) stream.write(Buffer.from(piece))
    stream.end()
    expect(Buffer.concat(parts).toString()).toBe(text.replaceAll(key, '[redacted]'))
  }
})

test('the events of a reply add up to its text without the key, also for tool calls that take turns', () => {
  for (let seed = 0; seed < 30; seed++) {
    const [random, key] = [seeded(seed), known(seed)]
    const texts = [`é "${key}"\n${random.text()}`, `{"key":"${key}"}`]
    const left = texts.map((text) => cutUp([...text], 5, random).map((piece) => piece.join('')))
    let body = ''
    while (left.flat().length > 0) {
      const index = random.int(2)
      const call = { index, function: { arguments: left[index].shift() ?? '' } }
      body += `data: ${JSON.stringify({ choices: [{ index: 0, delta: { tool_calls: [call] } }] })}\n\n`
    }
    const said = ['', '']
    for (const event of redactReply(Buffer.from(body), 'text/event-stream').toString().trim().split('\n\n')) {
      const [call] = JSON.parse(event.slice(6)).choices[0].delta.tool_calls
      said[call.index] += call.function.arguments
    }
    expect(said).toEqual(texts.map((text) => text.replace(key, '[redacted]')))
  }
})

test.for([false, true])("AWS's frames are made anew, with events in base64: %s", (wrapped) => {
  const key = known(3)
  const stream = (...texts) =>
    Buffer.concat(
      texts.map((text) => {
        const event = { contentBlockIndex: 0, delta: { text } }
        return eventFrame({ ':event-type': 'chunk' }, wrapped ? { bytes: btoa(JSON.stringify(event)) } : event)
      }),
    )
  const clean = redactReply(stream(`It is ${key.slice(0, 9)}`, key.slice(9), '.'), 'application/vnd.amazon.eventstream')
  expect(readFrames(clean).frames).toHaveLength(3)
  expect(clean).toEqual(stream('It is [redacted]', '', '.'))
})

test('a password that a person typed, and the secret end of a webhook, go too', () => {
  const env = {
    DB_PASS: 'hunter2Hunter!x',
    JWT_SIGNING_KEY: 'correct-horse-battery-staple',
    SLACK_WEBHOOK_URL: 'https://hooks.example/services/T1/Zx9Yw8Vu7Ts6Rq5Po4Nm3Lk2',
    ORDER_WEBHOOK_URL: 'https://shop.example/notifications',
  }
  addSecretsOfEnv(env)
  expect(Object.values(env).map(redact)).toEqual([
    '[redacted]',
    '[redacted]',
    'https://hooks.example/services/T1/[redacted]',
    env.ORDER_WEBHOOK_URL,
  ])
})
