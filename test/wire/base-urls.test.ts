import { expect, test } from 'vitest'
import { intendedUrl, upstreamsOf } from '../../src/wire/base-urls.js'

const goes = (variable, path, { headers = {}, env = {}, dotenv = {}, option = true } = {}) =>
  intendedUrl({ variable, path, headers }, new Map(upstreamsOf(option, env)), { env, dotenv }).href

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
