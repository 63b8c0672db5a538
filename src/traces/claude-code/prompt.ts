import { asFields, type Fields } from '../../wire/fields.js'
import { objects, str } from '../fields.js'

/** Text that Claude Code itself writes under the user's role. */
const OWN_TEXT =
  /^\s*(?:<(?:local-command-\w+|bash-\w+|task-notification|system-reminder|ide_\w+|user-prompt-submit-hook)>|\[Request interrupted by user)/

/** What the user typed, if a `user` line is that. A slash command is given as it was typed. */
export function promptOf(event: Fields): { input: string; isCommand: boolean } | null {
  if (event.isMeta || event.isSynthetic || event.isCompactSummary) return null
  if (asFields(event.origin).kind === 'task-notification') return null
  const { content } = asFields(event.message)
  const blocks = typeof content === 'string' ? [{ type: 'text', text: content }] : objects(content)
  if (blocks.some((block) => block.type === 'tool_result')) return null
  const typed = blocks
    .map(({ type, text }) => (typeof text === 'string' ? text : `[${str(type)}]`))
    .filter((text) => !OWN_TEXT.test(text))
  if (typed.length === 0) return null
  const input = typed.join('\n')
  const tagged = (tag: string): string | undefined => new RegExp(`<${tag}>([^]*?)</${tag}>`).exec(input)?.[1]
  const command = input.startsWith('<command-') && tagged('command-name')
  return command
    ? { input: `${command} ${tagged('command-args') ?? ''}`.trim(), isCommand: true }
    : { input, isCommand: false }
}
