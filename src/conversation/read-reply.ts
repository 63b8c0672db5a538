import { types } from 'node:util'

/**
 * Reads a streamed reply to its end, as the user would before they answer. It gives what then stands for the reply.
 * Anything else is given back as it is.
 */
export async function readToEnd(output: unknown): Promise<unknown> {
  if (typeof output !== 'object' || output === null) return output
  // `streamText` of the AI SDK. Its `text` is only the last step's, and the user reads them all.
  if ('textStream' in output && 'fullStream' in output) {
    let text = ''
    for await (const part of output.fullStream as AsyncIterable<{ type: string; text?: string; error?: unknown }>) {
      if (part.type === 'error') throw part.error
      if (part.type === 'text-delta') text += part.text
    }
    return text
  }
  if ('bodyUsed' in output) return unframed(await (output as Response).text(), output as Response)
  if (!(Symbol.asyncIterator in output)) return output
  const pieces: unknown[] = []
  for await (const piece of output as AsyncIterable<unknown>) pieces.push(piece)
  if (pieces.length === 0) return null
  if (pieces.every((piece) => typeof piece === 'string')) return unframed(pieces.join(''))
  // A framework's events are no text for a person, so the model's own text is used.
  return pieces.every(types.isUint8Array) ? unframed(Buffer.concat(pieces).toString()) : null
}

function unframed(text: string, response?: Response): unknown {
  if (response && !response.ok)
    throw new Error(`The agent answered with HTTP ${response.status}: ${text.slice(0, 500)}`)
  if (response?.headers.get('content-type')?.startsWith('application/json')) return JSON.parse(text)
  return /^(?:data|event):/.test(text) ? null : text
}
