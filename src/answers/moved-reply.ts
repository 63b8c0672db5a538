// A recorded reply names the folders and ids of the run that it was recorded in. The agent must get this run's.
import type { RecordedReply } from '../attempt/answer.js'
import { namesIn, renamer } from '../coding-agents/run-names.js'
import { senderOf } from '../coding-agents/stable.js'
import { mapTexts } from '../coding-agents/texts.js'
import { isObject, tryParse } from '../json/raw.js'
import type { LlmCall } from '../record/schema.js'

type ReplyEvent = Record<string, unknown>

/** Where an event holds a piece of a longer text, in Anthropic Messages and in OpenAI Responses. */
function pieceIn(event: ReplyEvent): { holder: ReplyEvent; key: string } | undefined {
  const { delta } = event
  if (typeof delta === 'string') return { holder: event, key: 'delta' }
  const key = isObject(delta) && ['partial_json', 'text'].find((name) => typeof delta[name] === 'string')
  return key ? { holder: delta, key } : undefined
}

/** A stream cuts a path anywhere, so a text that changes is put whole into its first piece. */
function renameInStream(stream: string, rename: (text: string) => string): string {
  const lines = stream.split('\n').map((line) => {
    const event = line.startsWith('data:') ? tryParse(line.slice(5)) : undefined
    return { line, event, before: JSON.stringify(event) }
  })
  const texts = new Map<string, { holder: ReplyEvent; key: string }[]>()
  for (const entry of lines) {
    const { event } = entry
    if (!isObject(event)) continue
    const piece = pieceIn(event)
    const id = [
      event.type,
      event.index,
      event.item_id,
      event.output_index,
      event.content_index,
      event.summary_index,
    ].join()
    if (piece) texts.get(id)?.push(piece) ?? texts.set(id, [piece])
    else entry.event = mapTexts(event, rename)
  }
  for (const pieces of texts.values()) {
    const whole = pieces.map(({ holder, key }) => holder[key]).join('')
    const renamed = rename(whole)
    if (renamed !== whole) for (const [at, { holder, key }] of pieces.entries()) holder[key] = at === 0 ? renamed : ''
  }
  return lines
    .map(({ line, event, before }) => (JSON.stringify(event) === before ? line : `data: ${JSON.stringify(event)}`))
    .join('\n')
}

/** A recorded reply as the answer to `sent`, which is the same request from another run. */
export function movedReply(found: RecordedReply, sent: LlmCall): RecordedReply {
  const agent = senderOf(sent)
  if (!agent) return found
  const names = namesIn(agent, sent)
  const rename = renamer(namesIn(agent, found.call), (label) => names.get(label))
  const text = found.reply.body.toString()
  const json = tryParse(text)
  const moved = json === undefined ? renameInStream(text, rename) : JSON.stringify(mapTexts(json, rename))
  const isSame = moved === (json === undefined ? text : JSON.stringify(json))
  return isSame ? found : { ...found, reply: { ...found.reply, body: Buffer.from(moved) } }
}
