// What every protocol's reader does to the reply it fills in.
import type { Block } from '../record/schema.js'
import { asCount } from './fields.js'
import type { DecodedReply } from './protocol.js'

/** A tool call among a reply's blocks. */
export type ToolCallBlock = Extract<Block, { type: 'tool_call' }>

/** Adds text to the last block if that is of the same type, else starts a block. Returns whether there was any. */
export function appendText(blocks: Block[], type: 'text' | 'reasoning' | 'refusal', text: unknown): boolean {
  if (typeof text !== 'string' || text === '') return false
  const last = blocks.at(-1)
  if (last?.type === type) last.text = (last.text ?? '') + text
  else blocks.push({ type, text })
  return true
}

/** Token counts as a provider gives them. */
interface ProviderTokenCounts {
  input: unknown
  output: unknown
  cacheRead?: unknown
  cacheWrite?: unknown
  /** Whether `input` also counts the cached tokens. */
  inputIncludesCache?: boolean
}

/** Replaces the reply's counts, since streams report running totals. Usage without any count changes nothing. */
export function setTokens(reply: DecodedReply, counts: ProviderTokenCounts): void {
  const input = asCount(counts.input)
  const output = asCount(counts.output)
  if (input === null && output === null) return
  // Providers leave out the cache counts when they are zero.
  const read = asCount(counts.cacheRead) ?? 0
  const write = asCount(counts.cacheWrite) ?? 0
  reply.input_tokens = input !== null && counts.inputIncludesCache ? Math.max(0, input - read - write) : input
  reply.output_tokens = output
  reply.cache_read_input_tokens = read
  reply.cache_write_input_tokens = write
}

/** Adds a choice other than the first. The agent may act on any, so its tool calls count; its text is not the reply's. */
export function addOtherChoice(reply: DecodedReply, choice: unknown, blocks: Block[]): void {
  for (const block of blocks) {
    const isTool = block.type === 'tool_call' || block.type === 'server_tool'
    reply.blocks.push(isTool ? block : { type: 'other', raw: { choice, block } })
  }
}
