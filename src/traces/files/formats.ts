import type { TraceFormat } from '../format.js'
import { STREAM_FORMATS } from '../formats.js'
import { atif } from './atif.js'
import { chatMessages } from './chat-messages.js'
import { claudeCodeSession } from './claude-code-session.js'
import { codexRollout } from './codex-rollout.js'
import { inspect } from './inspect/read.js'
import { langfuse } from './langfuse.js'

/** Every format that a file may have. The first that recognises an event has it, so the most exact come first. */
export const FILE_FORMATS: readonly TraceFormat[] = [
  claudeCodeSession,
  ...Object.values(STREAM_FORMATS),
  codexRollout,
  atif,
  inspect,
  langfuse,
  chatMessages,
]
