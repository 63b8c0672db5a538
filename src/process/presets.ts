// The prompt goes in on stdin and each value is joined to its flag, so neither can be read as a flag.
import { UserError } from '../errors/user-error.js'
import type { ExecOptions, Preset } from './options.js'

interface PresetOptions extends Omit<ExecOptions, 'input' | 'format'> {
  prompt: string
  model?: string
  /** The program, if it is not the usual one on the PATH. An array also gives its first arguments. */
  command?: string | readonly string[]
  /** Further flags, passed as they are. */
  args?: readonly string[]
}

/** The options of `claudeCode()`. Those of `run.exec` can be given here too. */
export interface ClaudeCodeOptions extends PresetOptions {
  /** Such as `acceptEdits` or `plan`. */
  permissionMode?: string
  allowedTools?: readonly string[]
  disallowedTools?: readonly string[]
  appendSystemPrompt?: string
  maxTurns?: number
  maxBudgetUsd?: number
}

/** The options of `codex()`. Those of `run.exec` can be given here too. */
export interface CodexOptions extends PresetOptions {
  /** Codex's own default lets the agent write nothing. */
  sandbox?: 'read-only' | 'workspace-write' | 'danger-full-access'
}

function flags(values: Record<string, string | number | readonly string[] | undefined>): string[] {
  return Object.entries(values).flatMap(([name, value]) => [value ?? []].flat().map((one) => `--${name}=${one}`))
}

function preset(agent: 'claude-code' | 'codex', usual: string, own: string[], given: PresetOptions): Preset {
  const { prompt, model, command = usual, args = [], ...options } = given
  if (typeof prompt !== 'string' || prompt.trim() === '') {
    throw new UserError(`The ${agent} preset needs a prompt, as in { prompt: 'Fix the failing test' }.`)
  }
  const [program = usual, ...first] = [command].flat()
  return {
    agent,
    command: program,
    args: [...first, ...own, ...flags({ model }), ...args],
    options: { ...options, input: prompt, format: agent },
  }
}

/** Claude Code in print mode, for `run.exec`. */
export function claudeCode(options: ClaudeCodeOptions): Preset {
  const { permissionMode, allowedTools, disallowedTools, appendSystemPrompt, maxTurns, maxBudgetUsd, ...rest } = options
  const chosen = flags({
    'permission-mode': permissionMode,
    allowedTools,
    disallowedTools,
    'append-system-prompt': appendSystemPrompt,
    'max-turns': maxTurns,
    'max-budget-usd': maxBudgetUsd,
  })
  // Only the partial messages hold a tool call's arguments as the model wrote them.
  const stream = ['--print', '--output-format', 'stream-json', '--verbose', '--include-partial-messages']
  return preset('claude-code', 'claude', [...stream, ...chosen], rest)
}

/** `codex exec`, for `run.exec`. */
export function codex(options: CodexOptions): Preset {
  const { sandbox, args = [], ...rest } = options
  const own = ['exec', '--json', '--skip-git-repo-check', ...flags({ sandbox })]
  return preset('codex', 'codex', own, { ...rest, args: [...args, '-'] })
}
