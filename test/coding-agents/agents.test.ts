import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { upstreamFor } from '../../src/coding-agents/agents.js'
import { claudeCodeAgent as claude } from '../../src/coding-agents/claude-code.js'
import { codexAgent as codex } from '../../src/coding-agents/codex.js'
import { scriptedProvider } from '../../src/testing/provider.js'
import { detourFor } from '../../src/transports/agent-sdks.js'

function invocation({ env = {}, args = [], files = {} }) {
  const HOME = mkdtempSync(join(inject('scratch'), 'home-'))
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(HOME, name)), { recursive: true })
    writeFileSync(join(HOME, name), text)
  }
  return { args, cwd: join(HOME, 'work'), env: { HOME, ...env } }
}

const [ANTHROPIC, OPENAI, LOCAL] = ['https://api.anthropic.com', 'https://api.openai.com/v1', 'http://127.0.0.1:1']
const gateway = JSON.stringify({ env: { ANTHROPIC_BASE_URL: LOCAL } })
const key = { CODEX_API_KEY: 'dummy' }

test.for([
  ['Claude Code', claude, {}, ANTHROPIC],
  ['Bedrock switched off', claude, { env: { CLAUDE_CODE_USE_BEDROCK: '0' } }, ANTHROPIC],
  ['a local gateway beside HTTPS_PROXY', claude, { env: { ANTHROPIC_BASE_URL: LOCAL, HTTPS_PROXY: LOCAL } }, LOCAL],
  [
    'settings that are not loaded',
    claude,
    { args: ['--setting-sources='], files: { '.claude/settings.json': gateway } },
    ANTHROPIC,
  ],
  ['Codex with a key', codex, { env: key }, OPENAI],
  ['Codex with a stored key', codex, { files: { '.codex/auth.json': '{"OPENAI_API_KEY":"dummy"}' } }, OPENAI],
  [
    "Codex's own base URL",
    codex,
    { env: key, files: { '.codex/config.toml': `openai_base_url = "${LOCAL}"\r\n` } },
    LOCAL,
  ],
])('%s goes through the proxy', ([, agent, given, upstream]) => {
  expect(upstreamFor(agent, invocation(given), false)).toBe(upstream)
})

test.for([
  ['HTTPS_PROXY', claude, { env: { HTTPS_PROXY: LOCAL } }],
  ['a client certificate', claude, { env: { CLAUDE_CODE_CLIENT_CERT: 'a.pem' } }],
  ['a ChatGPT login', codex, { env: { OPENAI_BASE_URL: LOCAL }, files: { '.codex/auth.json': '{"tokens":{}}' } }],
  ['a login in a key store', codex, {}],
])('%s gets the proxy only in replay', ([, agent, given]) => {
  expect(upstreamFor(agent, invocation(given), false)).toBeUndefined()
  expect(upstreamFor(agent, invocation(given), true)).toMatch(/^http/)
})

test.for([
  ['CLAUDE_CODE_USE_BEDROCK', claude, { env: { CLAUDE_CODE_USE_BEDROCK: '1' } }],
  [
    'CLAUDE_CODE_USE_VERTEX',
    claude,
    { files: { '.claude/settings.json': '{"env":{"CLAUDE_CODE_USE_VERTEX":"true"}}' } },
  ],
  ['its settings set', claude, { files: { 'work/.claude/settings.local.json': gateway } }],
  ['its settings set', claude, { args: ['--settings', gateway] }],
  ['provider is azure', codex, { env: key, args: ['-c', 'model_provider=azure'] }],
  ['provider is oss', codex, { env: key, args: ['--oss'] }],
])('a program that gets around the proxy runs as it is, but not in replay: %s', ([why, agent, given]) => {
  expect(upstreamFor(agent, invocation(given), false)).toBeUndefined()
  expect(() => upstreamFor(agent, invocation(given), true)).toThrow(why)
})

test("the Agent SDK's process has its port before it starts", async () => {
  await using provider = await scriptedProvider(['Hello'])
  const env = { CLAUDE_CODE_ENTRYPOINT: 'sdk-ts', ANTHROPIC_BASE_URL: provider.url }
  expect(detourFor(invocation({ env, args: ['--version'] }), false)).toBeUndefined()
  const detour = detourFor(invocation({ env, args: ['--input-format', 'stream-json'] }), false)
  expect(detour.env.ANTHROPIC_BASE_URL).not.toBe(provider.url)
  const body = JSON.stringify({ model: 'm', max_tokens: 1, messages: [{ role: 'user', content: 'Hi' }] })
  const reply = await fetch(`${detour.env.ANTHROPIC_BASE_URL}/v1/messages`, { method: 'POST', body })
  expect((await reply.json()).content[0].text).toBe('Hello')
  detour.close()
})
