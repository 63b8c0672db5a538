import { once } from 'node:events'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { get } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { RecordingProxy } from '../../src/process/proxy.js'
import { intendedUrl, upstreamsOf } from '../../src/wire/base-urls.js'

const goes = (variable, path, { headers = {}, env = {}, dotenv = {}, option = true } = {}) =>
  intendedUrl({ variable, path, headers }, new Map(upstreamsOf(option, env)), { env, dotenvs: [{}, dotenv] }).href

test.for([
  ['ANTHROPIC_BASE_URL', '/v1/messages?beta=true', 'https://api.anthropic.com/v1/messages?beta=true'],
  ['ANTHROPIC_BASE_URL', '/messages', 'https://api.anthropic.com/v1/messages'],
  ['ANTHROPIC_BASE_URL', '/api/hello', 'https://api.anthropic.com/api/hello'],
  ['OPENAI_BASE_URL', '/v1/responses', 'https://api.openai.com/v1/responses'],
  ['OPENAI_BASE_URL', '/v1/v1/chat/completions', 'https://api.openai.com/v1/chat/completions'],
  ['OPENAI_BASE_URL', '//other.example/x', 'https://api.openai.com//other.example/x'],
])('%s with %s', ([variable, path, url]) => expect(goes(variable, path)).toBe(url))

test("a base URL of the user's own keeps its paths", () => {
  const env = { ANTHROPIC_BASE_URL: 'https://gateway.example' }
  expect(goes('ANTHROPIC_BASE_URL', '/messages', { env })).toBe('https://gateway.example/messages')
})

test("Azure's key or token goes to Azure, or nowhere", () => {
  const env = { AZURE_OPENAI_ENDPOINT: 'https://shop.openai.azure.com/' }
  const path = '/deployments/m/chat/completions?api-version=2024-10-21'
  expect(goes('OPENAI_BASE_URL', `/v1${path}`, { env })).toBe(`https://shop.openai.azure.com/openai${path}`)
  expect(goes('OPENAI_BASE_URL', '/v1/responses', { env })).toBe('https://api.openai.com/v1/responses')
  expect(() => goes('OPENAI_BASE_URL', '/v1/responses', { headers: { 'api-key': 'k' } })).toThrow(/key for Azure/)
})

test('a key that a .env file keeps beside another address does not go to the usual one', () => {
  const dotenv = { OPENAI_BASE_URL: 'https://router.example/v1', OPENAI_API_KEY: 'theirs' }
  const sending = (key) =>
    goes('OPENAI_BASE_URL', '/v1/responses', { dotenv, headers: { authorization: `Bearer ${key}` } })
  expect(() => sending('theirs')).toThrow('Give the address in the option env: { OPENAI_BASE_URL }')
  expect(sending('another')).toBe('https://api.openai.com/v1/responses')
})

const withKey = (key, more, variable = 'OPENAI_BASE_URL') =>
  goes(variable, '/v1/x', { ...more, headers: { authorization: `Bearer ${key}` } })

test('nor does a key from elsewhere, if the file has only the address', () => {
  const dotenv = { OPENAI_BASE_URL: 'https://router.example/v1' }
  expect(() => withKey('theirs', { dotenv, env: { OPENAI_API_KEY: 'theirs' } })).toThrow('the address in .env')
})

test("another seller's key does not go to an address that only the proxy set", () => {
  const key = 'sk-0123456789abcdef'
  expect(withKey('test', { env: { DEEPSEEK_API_KEY: 'test' } })).toContain('api.openai.com')
  expect(() => withKey('sk-or-v1-x', { env: { OPENAI_API_KEY: 'sk-or-v1-x' } })).toThrow('a key for OPENROUTER')
  expect(() => withKey(key, { dotenv: { DEEPSEEK_API_KEY: key } }, 'ANTHROPIC_BASE_URL')).toThrow('a key for DEEPSEEK')
  expect(withKey(key, { env: { DEEPSEEK_API_KEY: key, OPENAI_API_KEY: key } })).toContain('api.openai.com')
  expect(withKey(key, { env: { GEMINI_API_KEY: key } }, 'GOOGLE_GEMINI_BASE_URL')).toContain('googleapis.com')
  expect(withKey('sk-or-v1-x', { env: { OPENAI_BASE_URL: 'https://openrouter.ai/api/v1' } })).toContain('openrouter')
})

test('the proxy finds the address in a .env.local above the folder, saved with a BOM', async ({ onTestFinished }) => {
  const root = mkdtempSync(join(tmpdir(), 'dotenv-'))
  const proxy = new RecordingProxy(() => undefined)
  onTestFinished(() => {
    proxy.close()
    rmSync(root, { recursive: true })
  })
  writeFileSync(join(root, '.env.local'), '\ufeffOPENAI_BASE_URL=https://router.example/v1\r\nOPENAI_API_KEY=k\r\n')
  await proxy.open(true, {}, join(root, 'agent'))
  // The proxy answers a WebSocket itself, so nothing leaves this machine even if the key is let through.
  const headers = { authorization: 'Bearer k', upgrade: 'websocket' }
  const [reply] = await once(get(`${proxy.env.OPENAI_BASE_URL}/responses`, { headers }), 'response')
  expect(await text(reply)).toContain('the address in .env')
})
