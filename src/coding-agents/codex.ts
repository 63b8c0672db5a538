// OpenAI's Codex, as `codex exec` runs it.
import { homedir } from 'node:os'
import { join } from 'node:path'
import { isObject, tryParse } from '../json/raw.js'
import { type CodingAgent, type Invocation, settingsText } from './agent.js'

const homeOf = ({ env }: Invocation): string => env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex')

/** A setting's value from `--config`, or else from `config.toml`, where it may be in a profile. */
function setting(invocation: Invocation, key: string): string | undefined {
  const lines = [...settingsText(join(homeOf(invocation), 'config.toml')).split('\n'), ...invocation.args]
  const pattern = new RegExp(`^(?:--config=|-c)?\\s*${key}\\s*=\\s*["']?([^"'\\s]+)`)
  return lines.flatMap((line) => pattern.exec(line)?.[1] ?? []).at(-1)
}

function withoutIds(items: unknown): unknown {
  if (!Array.isArray(items)) return items
  const none = { id: undefined, internal_chat_message_metadata_passthrough: undefined }
  return items.map((item) => (isObject(item) ? { ...item, ...none } : item))
}

/** Codex. */
export const codexAgent: CodingAgent = {
  name: 'codex',
  sent: ({ settings }) =>
    isObject(settings?.client_metadata) && Object.keys(settings.client_metadata).some((key) => /^x-codex-/.test(key)),
  cwd: /^<environment_context>\s*<cwd>(.+?)<\/cwd>/,
  names: { home: /^- `r\d+` = `(.+?)[\\/]skills[\\/]\.system`/gm },
  noise: [
    [/^<environment_context>/, /<(current_date|timezone|shell)>.*?<\/\1>/g],
    // The lines above a command's output. Its count of tokens moves with the length of a path.
    [
      /^(?:Chunk ID|Exit code|Wall time|Script \w+)\b.*?\nOutput:/s,
      /(?<!\nOutput:\n.*)^(?:Chunk ID: \w+|Original token count: \d+|Wall time:? [\d.]+)/gms,
    ],
    [/"wall_time_seconds"/, /"(?:chunk_id|wall_time_seconds|original_token_count)": ?[\w."+-]+/g],
  ],
  withoutNoise: (request) => ({
    ...request,
    system: withoutIds(request.system),
    settings: { ...request.settings, client_metadata: undefined },
    request_messages: withoutIds(request.request_messages) as unknown[] | null,
  }),
  kindOf(text, role) {
    if (text.startsWith('# AGENTS.md instructions')) return 'instruction'
    return role === 'user' && !text.startsWith('<environment_context>') ? 'task' : 'context'
  },

  variable: 'OPENAI_BASE_URL',
  destination(invocation) {
    const { args, env } = invocation
    const provider = args.includes('--oss') ? 'oss' : (setting(invocation, 'model_provider') ?? 'openai')
    if (provider !== 'openai') return { fixedBy: `its model provider is ${provider}` }
    const url = setting(invocation, 'openai_base_url') ?? env.OPENAI_BASE_URL
    const login = tryParse(settingsText(join(homeOf(invocation), 'auth.json')))
    // A ChatGPT login goes to another service, and may be kept in the system's key store, where it cannot be seen.
    const hasKey = env.CODEX_API_KEY || (isObject(login) ? login.OPENAI_API_KEY && !login.tokens : url)
    return { url: url || 'https://api.openai.com/v1', needs: hasKey ? undefined : 'a ChatGPT login' }
  },
  renamesTools: true,
  // It ignores `OPENAI_BASE_URL`. The last argument says to read the prompt from stdin.
  behindProxy: ({ args, env }, url, isSealed) => ({
    args: args.toSpliced(-1, 0, '--config', `openai_base_url=${JSON.stringify(url)}`),
    env: isSealed && !env.CODEX_API_KEY ? { CODEX_API_KEY: 'replay' } : {},
  }),
}
