import { readContent } from './shared/content.js'
import { lacks } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'

/** The final message contains this text or matches this pattern, or is JSON that fits this schema or value. */
export const toHaveFinalMessage: Check = (record, expected) => {
  const content = readContent(expected, 'The expected message')
  return {
    ...(record.final_message === null
      ? cannotTell(lacks(record, 'model_calls') ?? 'the agent left no final message')
      : content.judge(record.final_message, 'the message')),
    claim: () => `end with a message that ${content.label()}`,
  }
}
