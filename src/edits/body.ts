// Where a request's body keeps its texts, tools and tool results. It goes by shape, which the protocols largely share.
import { canonicalJson } from '../json/hash.js'
import { isObject, tryParse, valueAt } from '../json/raw.js'
import { asFields, asList, asString, asWord, oneOrMany } from '../wire/fields.js'
import type { BodyPath } from './types.js'

/** A parsed request, or an object inside it. */
export type RequestBody = Record<string, unknown>

/** A text that the model is given. */
export interface TextPlace {
  text: string
  path: BodyPath
  role: 'system' | 'user' | 'assistant'
}

/** A tool's entry in the list at `list`. Its name and description are in `definition`, which may be the entry. */
export interface ToolPlace {
  name: string
  list: BodyPath
  at: number
  entry: RequestBody
  definition: RequestBody
}

/** The message or part that holds a tool's result, with the call as `ResultEdit` names it, if the request has it. */
export interface ResultPlace {
  holder: RequestBody
  name: string | null
  call: string | null
  nth: number
}

const SYSTEM_KEYS = ['system', 'instructions', 'systemInstruction', 'system_instruction', 'preamble']
const MESSAGE_KEYS = ['input', 'contents', 'messages', 'chat_history', 'prompt', 'inputText']
const ROLES = new Map<unknown, TextPlace['role']>([
  ['system', 'system'],
  ['developer', 'system'],
  ['user', 'user'],
  [undefined, 'user'],
  ['assistant', 'assistant'],
  ['model', 'assistant'],
  ['SYSTEM', 'system'],
  ['USER', 'user'],
  ['CHATBOT', 'assistant'],
])
const CALL_NAMING_KEYS = [
  'id',
  'call_id',
  'tool_call_id',
  'tool_use_id',
  'toolUseId',
  'name',
  'tool_name',
  'toolCallId',
  'toolName',
  'type',
  'role',
]

/** The key of a body's messages. */
export const messagesKey = (body: RequestBody): string => MESSAGE_KEYS.find((key) => key in body) ?? 'messages'

/** Sets a value, and makes the objects and lists on the way to it. */
export function setAt(body: RequestBody, [key = '', ...rest]: BodyPath, value: unknown): void {
  const inner = rest.length === 0 ? value : (valueAt(body, [key]) ?? (typeof rest[0] === 'number' ? [] : {}))
  Object.defineProperty(body, key, { value: inner, enumerable: true, writable: true, configurable: true })
  if (rest.length > 0) setAt(inner as RequestBody, rest, value)
}

/** Takes out a value, and each object or list that this leaves with nothing but a role or a type. */
export function removeAt(
  body: RequestBody,
  path: BodyPath,
  isLeftOver = (key: string): boolean => key === 'role',
): void {
  const [above, key = ''] = [path.slice(0, -1), path.at(-1)]
  const parent = valueAt(body, above)
  if (Array.isArray(parent)) parent.splice(Number(key), 1)
  else if (isObject(parent)) delete parent[key]
  if (above.length > 0 && parent && Object.keys(parent).every(isLeftOver)) removeAt(body, above, isLeftOver)
}

function textsIn(value: unknown, path: BodyPath, role: TextPlace['role']): TextPlace[] {
  if (typeof value === 'string') return [{ text: value, path, role }]
  if (Array.isArray(value)) return value.flatMap((item, at) => textsIn(item, [...path, at], role))
  if (!isObject(value) || value.thought === true || !/^$|^message$|^user_input$|text$/.test(asString(value.type)))
    return []
  const own = 'role' in value && role !== 'system' ? ROLES.get(value.role) : role
  const key = ['text', 'content', 'parts', 'message'].find((name) => name in value)
  return own && key ? textsIn(value[key], [...path, key], own) : []
}

/** A body's texts in order, the system prompt first. Tool calls, tool results and reasoning are no texts. */
export function textPlaces(body: RequestBody): TextPlace[] {
  // Cohere's first API keeps the newest message apart from the history.
  const keys = [messagesKey(body), 'message']
  return [
    ...SYSTEM_KEYS.flatMap((key) => textsIn(body[key], [key], 'system')),
    ...keys.flatMap((key) => textsIn(body[key], [key], 'user')),
  ]
}

function toolsIn(body: RequestBody, list: BodyPath): ToolPlace[] {
  return asList(valueAt(body, list)).flatMap((entry, at): ToolPlace[] => {
    if (!isObject(entry)) return []
    const group = ['functionDeclarations', 'function_declarations', 'tools'].find((key) => Array.isArray(entry[key]))
    if (group) return toolsIn(body, [...list, at, group])
    const definition = [entry.toolSpec, entry[asString(entry.type)]].find(isObject) ?? entry
    // A tool that the provider runs may have no name but its type, or its only key.
    const name = asWord(definition.name ?? entry.server_label ?? entry.type ?? Object.keys(entry)[0])
    return name === null || name === 'cachePoint' ? [] : [{ name, list, at, entry, definition }]
  })
}

/** A body's tools, in order. */
export function toolPlaces(body: RequestBody): ToolPlace[] {
  return [['tools'], ['functions'], ['toolConfig', 'tools']].flatMap((list) => toolsIn(body, list))
}

/** A call's arguments in one spelling, whether they came as JSON text or as a value. */
function callText(given: unknown): string {
  return canonicalJson((typeof given === 'string' ? tryParse(given || '{}') : undefined) ?? given ?? {})
}

/** The fields of a result's holder that are the result. */
export function resultFields(holder: RequestBody): RequestBody {
  return Object.fromEntries(Object.entries(holder).filter(([key]) => !CALL_NAMING_KEYS.includes(key)))
}

function callIn(part: RequestBody): { id: unknown; name: string; call: string } | undefined {
  const inner = [part.function, part.toolUse, part.functionCall, part.function_call].find(isObject)
  if (!inner && !/^(tool_use|tool-call|function_call|custom_tool_call)$/.test(asString(part.type))) return undefined
  const { name = part.toolName, input, args, arguments: text, toolUseId, id } = inner ?? part
  return {
    id: part.call_id ?? part.toolCallId ?? part.id ?? toolUseId ?? id,
    name: asString(name),
    call: callText(input ?? args ?? text),
  }
}

function holderIn(part: RequestBody): RequestBody | undefined {
  // The AI SDK's message of role `tool` only wraps its results.
  if (asFields(asList(part.content)[0]).type === 'tool-result') return undefined
  const isHolder =
    part.role === 'tool' || part.role === 'function' || /^(tool|function)[_-]result$|_call_output$/.test(`${part.type}`)
  return isHolder ? part : [part.toolResult, part.functionResponse, part.function_response].find(isObject)
}

/** A body's tool results in order. Where calls have no ids, a result answers the oldest open call of its tool. */
export function resultPlaces(body: RequestBody): ResultPlace[] {
  const open: { id: unknown; name: string; call: string; nth: number }[] = []
  const made = new Map<string, number>()
  const parts = oneOrMany(body[messagesKey(body)]).flatMap((message) => {
    const { content, parts, tool_calls } = asFields(message)
    return [message, ...asList(content), ...oneOrMany(parts), ...asList(tool_calls)].filter(isObject)
  })
  return parts.flatMap((part): ResultPlace[] => {
    const asked = callIn(part)
    if (asked) {
      const nth = made.get(asked.name + asked.call) ?? 0
      made.set(asked.name + asked.call, nth + 1)
      open.push({ ...asked, nth })
    }
    const holder = holderIn(part)
    if (!holder) return []
    const id =
      holder.tool_use_id ?? holder.tool_call_id ?? holder.call_id ?? holder.toolUseId ?? holder.toolCallId ?? holder.id
    const name = asWord(holder.name ?? holder.tool_name ?? holder.toolName)
    const at = open.findIndex((one) => (id && one.id ? one.id === id : name === null || one.name === name))
    const [answered] = at === -1 ? [] : open.splice(at, 1)
    return [{ holder, name: answered?.name ?? name, call: answered?.call ?? null, nth: answered?.nth ?? 0 }]
  })
}
