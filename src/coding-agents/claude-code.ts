// Claude Code, whether the preset or the Agent SDK's `query()` starts it.

import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { isObject, tryParse } from '../json/raw.js'
import { type CodingAgent, type Invocation, settingsText } from './agent.js'
import { mapTexts } from './texts.js'

const INTRODUCTION = /^(?:x-anthropic-billing-header: |You are Claude Code, |You are a Claude agent, built on )/
const CLOUD = /^CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS)$/
const CWD = /^ - Primary working directory: (.+)$/m

function flag(args: readonly string[], name: string): string | undefined {
  const at = args.findLastIndex((arg) => arg === name || arg.startsWith(`${name}=`))
  return args[at] === name ? args[at + 1] : args[at]?.slice(name.length + 1)
}

/** The variables that its settings set. They win over those of its environment. */
function settingsEnv({ args, cwd, env }: Invocation): Record<string, unknown> {
  const sources = flag(args, '--setting-sources') ?? 'user,project,local'
  const files = Object.entries({
    user: join(env.CLAUDE_CONFIG_DIR ?? join(env.HOME ?? homedir(), '.claude'), 'settings.json'),
    project: join(cwd, '.claude', 'settings.json'),
    local: join(cwd, '.claude', 'settings.local.json'),
  }).flatMap(([source, path]) => (sources.includes(source) ? settingsText(path) : []))
  const given = flag(args, '--settings') ?? '{}'
  const all = [...files, /^\s*\{/.test(given) ? given : settingsText(resolve(cwd, given))].map((text) => tryParse(text))
  return Object.assign({}, ...all.map((settings) => (isObject(settings) ? settings.env : undefined)))
}

/** Where a prompt is cached, and for how long, depends on how the user signed in. */
function uncached(blocks: unknown): unknown {
  if (!Array.isArray(blocks)) return blocks
  return blocks.map((block) => (isObject(block) ? { ...block, cache_control: undefined } : block))
}

/** Newer models are told the date in a message with the role `system`, and older ones in a reminder. */
function withoutDate(message: unknown): unknown {
  if (!isObject(message)) return message
  const content = uncached(message.content)
  const undated = (text: string): string => text.replace(/(?<=^Today's date is )[\d-]+/gm, '')
  return { ...message, content: message.role === 'system' ? mapTexts(content, undated) : content }
}

/** Claude Code. */
export const claudeCodeAgent: CodingAgent = {
  name: 'claude-code',
  sent: ({ system }) => Array.isArray(system) && INTRODUCTION.test(String(system[0]?.text)),
  cwd: CWD,
  names: {
    home: /file-based memory(?: system)? at `(.+?)[\\/]projects[\\/]/g,
    agent: /\bagentId: (\w{8,})/g,
    task: /running in background with ID: (\w{6,})/g,
    session: /[\\/]([\da-f]{8}-[\da-f-]{27})[\\/](?:tasks|tool-results|scratchpad)\b/g,
    temp: /((?:\/[\w.-]+){1,8}\/claude-\d+)\/-/g,
  },
  noise: [
    // The line ends in a checksum of the task.
    [/^x-anthropic-billing-header: /, /.+/s],
    [CWD, /^ - (?:Platform|Shell|OS Version): .*$/gm],
    [/^<system-reminder>\nToday's date is [\d-]+\.\n<\/system-reminder>\s*$/, /[\d-]{10}/],
    [/<usage>/, /(?<=\bduration_ms(?:: |>))\d+/g],
  ],
  withoutNoise: (request) => ({
    ...request,
    system: uncached(request.system),
    tools: uncached(request.tools),
    request_messages: request.request_messages?.map(withoutDate) ?? null,
  }),
  kindOf(text, role) {
    if (role === 'user' && !text.startsWith('<system-reminder>')) return 'task'
    return /^Contents of .+ \(.*instructions/m.test(text) ? 'instruction' : 'context'
  },

  variable: 'ANTHROPIC_BASE_URL',
  destination(invocation) {
    const own = settingsEnv(invocation)
    const env = { ...invocation.env, ...own }
    const cloud = Object.keys(env).find((name) => CLOUD.test(name) && /^(?:1|true|yes|on)$/i.test(String(env[name])))
    if (cloud) return { fixedBy: `${cloud} is set` }
    if (own.ANTHROPIC_BASE_URL) return { fixedBy: 'its settings set ANTHROPIC_BASE_URL' }
    const needs = env.CLAUDE_CODE_CLIENT_CERT ? 'a client certificate' : undefined
    const network = ['HTTPS_PROXY', 'https_proxy', 'NODE_EXTRA_CA_CERTS'].find((name) => own[name])
    return { url: invocation.env.ANTHROPIC_BASE_URL || 'https://api.anthropic.com', needs: needs ?? network }
  },
  isStartedBySdk: ({ args, env }) => !!env.CLAUDE_CODE_ENTRYPOINT && flag(args, '--input-format') === 'stream-json',
}
