// The few headers of a reply that say something which its body does not.
import type { DecodedReply } from './protocol.js'
import { setTokens } from './reply-parts.js'

const BEDROCK_COUNTS = ['input', 'output', 'cache-read-input', 'cache-write-input'].map(
  (kind) => `x-amzn-bedrock-${kind}-token-count`,
)

/** The headers that are stored with a reply and replayed. Gemini's SDK cannot upload a file without the first two. */
export const KEPT_HEADERS = ['x-goog-upload-url', 'x-goog-upload-status', ...BEDROCK_COUNTS]

/** Takes a reply's token counts from its headers, where alone Bedrock states them for some makers. */
export function countFromHeaders(reply: DecodedReply, headers: Record<string, string>): void {
  if (reply.input_tokens !== null && reply.output_tokens !== null) return
  const [input, output, cacheRead, cacheWrite] = BEDROCK_COUNTS.map((name) =>
    /^\d+$/.test(headers[name] ?? '') ? Number(headers[name]) : undefined,
  )
  if (input !== undefined && output !== undefined) setTokens(reply, { input, output, cacheRead, cacheWrite })
}
