// Makes edits in one request, in any protocol. It is pure: the boundary sends and records what it returns.
import { textForms } from '../coding-agents/stable.js'
import { mapTexts } from '../coding-agents/texts.js'
import { canonicalJson } from '../json/hash.js'
import { isObject, tryParse, valueAt } from '../json/raw.js'
import type { WireRequest } from '../wire/protocol.js'
import { recognise } from '../wire/protocols.js'
import {
  messagesKey,
  type RequestBody,
  removeAt,
  resultFields,
  resultPlaces,
  setAt,
  textPlaces,
  toolPlaces,
} from './body.js'
import { mostAlike } from './similarity.js'
import { editText } from './text.js'
import type { AgentEdit, RequestEdit, ResultEdit, TextEdit } from './types.js'

/** What edits made of a request. The body is JSON, and not compressed. */
export interface EditedRequest {
  url: URL
  body: string
  /** Headers to set, beside those that the request has. */
  headers: Record<string, string>
}

/** A request that is being edited. */
interface OpenRequest {
  url: URL
  body: RequestBody
  headers: Record<string, string>
}

/** Vercel's AI Gateway takes the model from this header. */
const MODEL_HEADER = 'ai-language-model-id'

/** The model in a path: on Bedrock, on Gemini and Vertex, and as an Azure deployment. */
const MODEL_IN_PATH = /(?<=\/model\/).+(?=\/(?:converse|invoke)[\w-]*$)|[^/]+(?=:\w+$)|(?<=\/deployments\/)[^/]+/

const isSame = (a: unknown, b: unknown): boolean => canonicalJson([a]) === canonicalJson([b])

function editModel({ body, url, headers }: OpenRequest, { from, to }: AgentEdit & { kind: 'model' }): void {
  const inPath = MODEL_IN_PATH.exec(url.pathname)?.[0]
  const current = typeof body.model === 'string' ? body.model : (headers[MODEL_HEADER] ?? inPath)
  // A path spells a colon in either way.
  const spellings = from === undefined ? [current] : [from, encodeURIComponent(from)]
  if (current === undefined || !spellings.includes(current)) return
  if (typeof body.model === 'string') body.model = to
  if (MODEL_HEADER in headers) headers[MODEL_HEADER] = to
  if (inPath !== undefined)
    url.pathname = url.pathname.replace(MODEL_IN_PATH, encodeURIComponent(to).replace('%40', '@'))
}

function removeTool(body: RequestBody, name: string): void {
  const tool = toolPlaces(body).find((one) => one.name === name)
  if (!tool) return
  removeAt(body, [...tool.list, tool.at], (key) => key === 'toolChoice')
  // Providers refuse these without tools.
  if (toolPlaces(body).length === 0) for (const key of ['tool_choice', 'parallel_tool_calls']) delete body[key]
}

function editAgent(request: OpenRequest, edit: AgentEdit): void {
  const { body } = request
  switch (edit.kind) {
    case 'model':
      editModel(request, edit)
      break
    case 'field':
      if (!isSame(valueAt(body, edit.path), edit.from)) break
      if (edit.to === undefined) removeAt(body, edit.path)
      else setAt(body, edit.path, structuredClone(edit.to))
      break
    case 'add_message': {
      const key = messagesKey(body)
      const messages =
        key === 'input' && typeof body[key] === 'string' ? [{ role: 'user', content: body[key] }] : body[key]
      if (Array.isArray(messages) && messages.length >= edit.at)
        body[key] = messages.toSpliced(edit.at, 0, edit.message)
      break
    }
    case 'add_tool': {
      const list = valueAt(body, edit.list)
      if (toolPlaces(body).some(({ name }) => name === edit.name)) break
      setAt(body, edit.list, (Array.isArray(list) ? list : []).toSpliced(edit.at, 0, structuredClone(edit.entry)))
      break
    }
    case 'remove_tool':
      removeTool(body, edit.name)
      break
    case 'change_tool':
      for (const { definition } of toolPlaces(body).filter(({ name }) => name === edit.name)) {
        for (const key of edit.unset) delete definition[key]
        Object.assign(definition, edit.set)
      }
  }
}

function editResults(body: RequestBody, edits: readonly ResultEdit[]): void {
  for (const { holder, name, call, nth } of edits.length > 0 ? resultPlaces(body) : []) {
    const fields = resultFields(holder)
    const edit =
      edits.find((one) => one.name === name && one.call === call && one.nth === nth) ??
      // The provider may keep the call on its server, and a model words the same query in many ways.
      edits.find((one) => (name ?? one.name) === one.name && one.call !== call && isSame(one.from, fields))
    if (!edit) continue
    for (const key of Object.keys(fields)) if (!(key in edit.to)) delete holder[key]
    Object.assign(holder, edit.to)
  }
}

/** Edits of one text become one edit. */
function byText(edits: readonly RequestEdit[]): TextEdit[] {
  const merged = new Map<string, TextEdit>()
  for (const edit of edits) {
    if (edit.kind !== 'text') continue
    merged.set(edit.sent, { ...edit, changes: [...(merged.get(edit.sent)?.changes ?? []), ...edit.changes] })
  }
  return [...merged.values()]
}

/** The request with the edits made; undefined if none of them changes it. */
export function applyEdits(request: WireRequest, planned: readonly RequestEdit[]): EditedRequest | undefined {
  if (planned.length === 0) return undefined
  const given = Buffer.from(request.body).toString()
  const body = tryParse(given)
  // A call for embeddings, say, has a model too, and is not the one that is meant.
  const known = recognise(request)
  if (!isObject(body) || !known || known.protocol.auxiliary) return undefined
  // Edits for a coding agent have labels in place of the folders and ids that are new in each run.
  const forms = textForms({ ...known.request, request_messages: known.request.messages })
  const edits = forms ? (mapTexts(planned, forms.own) as RequestEdit[]) : planned
  const [url, texts] = [new URL(request.url), byText(edits)]
  const headers = Object.fromEntries([...request.headers].filter(([name]) => name === MODEL_HEADER))
  const [before, addressed] = [JSON.stringify(body), JSON.stringify([url, headers])]
  const places = textPlaces(body).map((place) => ({
    ...place,
    // What the model wrote may resemble a prompt, but only an example that the agent put there equals one.
    edit:
      place.role === 'assistant'
        ? texts.find(({ sent }) => sent === place.text)
        : mostAlike(forms ? forms.own(forms.stable(place.text)) : place.text, texts, ({ sent }) => sent),
  }))
  const agent = places[0]?.edit?.sent
  // From the end, since taking out an emptied text moves those after it.
  for (const { text, path, edit } of places.reverse()) {
    const edited = edit?.changes.length ? editText(text, edit) : text
    if (edited === text) continue
    if (edited.trim() === '') removeAt(body, path, (key) => ['role', 'type', 'cache_control', 'name'].includes(key))
    else setAt(body, path, edited)
  }
  editResults(
    body,
    edits.filter((edit) => edit.kind === 'tool_result'),
  )
  for (const edit of edits) {
    if (edit.kind === 'text' || edit.kind === 'tool_result') continue
    // An agent that was never recorded is given nothing new, but what it shares with the others is changed.
    const adds = edit.kind === 'add_message' || edit.kind === 'add_tool'
    if (!edit.only || (agent === undefined ? !adds : edit.only.includes(agent))) editAgent({ body, url, headers }, edit)
  }
  const after = JSON.stringify(body)
  if (after === before && JSON.stringify([url, headers]) === addressed) return undefined
  return { url, headers, body: after === before ? given : after }
}
