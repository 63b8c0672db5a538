// Reads a stored history as plain text. It goes by shape, since an imported trace may not name its protocol.
import { isObject } from '../json/raw.js'
import { asFields, asList, asString, asWord, type Fields, oneOrMany } from './fields.js'

/** One turn of a conversation, as text. */
export interface ReadMessage {
  role: 'system' | 'user' | 'assistant' | 'tool'
  text: string
}

const ROLES = new Map<unknown, ReadMessage['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['ai', 'assistant'],
  ['model_output', 'assistant'],
  ['CHATBOT', 'assistant'],
  ['SYSTEM', 'system'],
  ['TOOL', 'tool'],
  ['tool', 'tool'],
  ['function', 'tool'],
])

/** The `type` of a part that is an attachment, or for Gemini and Bedrock its key. */
const ATTACHMENTS = new Map([
  ['image', 'image'],
  ['image_url', 'image'],
  ['input_image', 'image'],
  ['computer_screenshot', 'image'],
  ['audio', 'audio'],
  ['input_audio', 'audio'],
  ['video', 'video'],
  ['video_url', 'video'],
  ['document', 'document'],
  ['document_url', 'document'],
  ['file', 'file'],
  ['input_file', 'file'],
  ['container_upload', 'file'],
  ['blob', 'file'],
  ['uri', 'file'],
  ['inlineData', 'file'],
  ['inline_data', 'file'],
  ['fileData', 'file'],
  ['file_data', 'file'],
])

/** The text of a call's `system`, in any provider's shape; null if it has none. */
export function systemText(system: unknown): string | null {
  const parts = typeof system === 'string' ? [system] : oneOrMany(system)
  return joined(parts.map(partText)) || null
}

/**
 * A call's `request_messages` as text. Each tool result is an entry of its own with the role `tool`, and an
 * attachment is a placeholder such as `[image]`. Tool calls and reasoning are left out, as is a message with no more.
 */
export function readMessages(messages: readonly unknown[]): ReadMessage[] {
  return messages.flatMap((message) => readMessage(isObject(message) ? message : { content: message }))
}

function readMessage(message: Fields): ReadMessage[] {
  // Responses items other than messages have no role.
  if (message.role === undefined && typeof message.type === 'string' && message.type !== 'message') {
    const result = resultText(message)
    if (result !== null) return [{ role: 'tool', text: result }]
    if (/^(?:reasoning|thought)$|_call$/.test(message.type)) return []
  }
  const role = ROLES.get(message.role ?? message.type) ?? 'user'
  const content = message.parts ?? message.content ?? message.message ?? message.tool_results
  if (role === 'tool' && !oneOrMany(content).some((part) => resultText(asFields(part)) !== null)) {
    return [{ role, text: valueText(content) }]
  }
  const read: ReadMessage[] = []
  const say = (text: string): void => {
    if (text === '') return
    const last = read.at(-1)
    if (last?.role === role && role !== 'tool') last.text += `\n${text}`
    else read.push({ role, text })
  }
  for (const part of typeof content === 'string' ? [content] : oneOrMany(content)) {
    const result = resultText(asFields(part))
    if (result === null) say(partText(part))
    else read.push({ role: 'tool', text: result })
  }
  say(asString(message.refusal))
  // Ollama keeps images beside the content.
  for (const _image of asList(message.images)) say('[image]')
  return read
}

/** Null unless the part is a tool's result. */
function resultText(part: Fields): string | null {
  const type = asString(part.type)
  if (type.endsWith('tool_result')) return valueText(part.content ?? part.result)
  if (type.endsWith('_result') && 'call_id' in part) return valueText(part.result)
  if (type.endsWith('_call_output')) return valueText(part.output)
  if (type === 'tool-result') return valueText(asFields(part.output).value ?? part.output ?? part.result)
  if (type.endsWith('tool_call_response')) {
    return valueText(part.response ?? part.result ?? part.server_tool_call_response)
  }
  if (isObject(part.toolResult)) return valueText(part.toolResult.content)
  const gemini = part.functionResponse ?? part.function_response
  return isObject(gemini) ? (JSON.stringify(gemini.response) ?? '') : null
}

/** A tool's result may be text, content parts or any JSON, and none of it may go missing. */
function valueText(value: unknown): string {
  if (typeof value === 'string') return value
  if (value === undefined || value === null) return ''
  const parts = asFields(value).type === 'computer_screenshot' ? [value] : asList(value)
  return parts.length > 0 && parts.every(isContentPart) ? joined(parts.map(partText)) : JSON.stringify(value)
}

function isContentPart(part: unknown): boolean {
  if (!isObject(part)) return false
  if (typeof part.type === 'string') {
    return ATTACHMENTS.has(part.type) || (part.type.endsWith('text') && typeof (part.text ?? part.content) === 'string')
  }
  const [key = '', ...others] = Object.keys(part)
  if (others.length > 0) return false
  return key === 'json' || typeof part.text === 'string' || (ATTACHMENTS.has(key) && isObject(part[key]))
}

function partText(part: unknown): string {
  if (!isObject(part)) return asString(part)
  const type = asWord(part.type)
  if (part.thought === true || type === 'reasoning' || type === 'thinking') return ''
  const attachment = attachmentText(part, type)
  if (attachment !== null) return attachment
  if (typeof part.text === 'string') return part.text
  if (part.json !== undefined) return JSON.stringify(part.json)
  if (isObject(part.guardContent)) return partText(part.guardContent.text ?? part.guardContent)
  return asString(part.refusal) || (systemText(part.parts ?? part.content) ?? '')
}

function attachmentText(part: Fields, type: string | null): string | null {
  const key = type ?? Object.keys(part).find((name) => ATTACHMENTS.has(name) && part[name]) ?? ''
  const kind = ATTACHMENTS.get(key)
  if (kind === undefined) return null
  const inner = isObject(part[key]) ? part[key] : part
  const source = asFields(inner.source)
  // A plain-text document is input that the model read, like any other text.
  const text = source.type === 'text' ? source.data : source.text
  if (typeof text === 'string') return text
  const media = /^(image|audio|video)\b/.exec(asString(inner.mimeType ?? inner.mime_type ?? inner.modality))
  return `[${media?.[1] ?? kind}]`
}

const joined = (texts: string[]): string => texts.filter((text) => text !== '').join('\n')
