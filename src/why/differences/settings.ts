// What differs in two calls' model, settings and tools.
import { type RequestBody, type ToolPlace, toolPlaces } from '../../edits/body.js'
import type { AgentEdit, BodyPath } from '../../edits/types.js'
import { canonicalJson } from '../../json/hash.js'
import { isObject } from '../../json/raw.js'
import { asText } from '../../text/format.js'
import type { SentCall } from './agents.js'
import type { CaseChange } from './types.js'

/** Fields that say how a reply is delivered, stored or labelled. The model never sees them, or the SDK relies on them. */
const NOT_SETTINGS = new Set([
  'stream',
  'stream_options',
  'previous_response_id',
  'previous_interaction_id',
  'headers',
  'conversation',
  'thread',
  'container',
  'store',
  'background',
  'user',
  'safety_identifier',
  'prompt_cache_key',
  'metadata',
  'requestMetadata',
  'labels',
  'keep_alive',
])
/** Fields that hold several settings. Any other object, such as `thinking` or `tool_choice`, is one setting. */
const GROUPS = new Set([
  'generationConfig',
  'generation_config',
  'inferenceConfig',
  'textGenerationConfig',
  'options',
  'toolConfig',
  'text',
  'reasoning',
])
/** The agent's code parses replies by these. */
const REPLY_FORMAT = /format|schema|mime_?type/i

type AgentChange = CaseChange & { edits: [AgentEdit] }

const differs = (a: unknown, b: unknown): boolean => canonicalJson([a]) !== canonicalJson([b])
const shown = (value: unknown): string | null => (value === undefined ? null : asText(value))
const changedKeys = (old: RequestBody, current: RequestBody): string[] =>
  Object.keys({ ...current, ...old }).filter((key) => differs(old[key], current[key]))

function fieldChanges(old: RequestBody, current: RequestBody, above: BodyPath = []): AgentChange[] {
  return changedKeys(old, current).flatMap((key): AgentChange[] => {
    const [to, from, path] = [old[key], current[key], [...above, key]]
    if (above.length === 0 && NOT_SETTINGS.has(key)) return []
    const [before = {}, after = {}] = [to, from]
    if (above.length === 0 && GROUPS.has(key) && isObject(before) && isObject(after))
      return fieldChanges(before, after, path)
    const change = { title: `the setting ${path.join('.')}`, removed: shown(to), added: shown(from) }
    const factor = key === 'temperature' ? 'temperature' : 'sampling'
    return [{ ...change, factor, coupled: REPLY_FORMAT.test(key), edits: [{ kind: 'field', path, from, to }] }]
  })
}

function definitionChanges({ name, definition: old }: ToolPlace, { definition: current }: ToolPlace): AgentChange[] {
  // A cache mark sits on the last tool, whichever that is.
  const keys = changedKeys(old, current).filter((key) => key !== 'cache_control')
  const parts = {
    description: keys.filter((key) => key === 'description'),
    schema: keys.filter((key) => key !== 'description'),
  }
  return Object.entries(parts).flatMap(([part, some]): AgentChange[] => {
    if (some.length === 0) return []
    const pick = (from: RequestBody): RequestBody =>
      Object.fromEntries(some.flatMap((key) => (key in from ? [[key, from[key]]] : [])))
    const text = (from: RequestBody): string | null => shown(some.length === 1 ? from[some[0] as string] : pick(from))
    const edit: AgentEdit = { kind: 'change_tool', name, set: pick(old), unset: some.filter((key) => !(key in old)) }
    const change = { title: `the ${part} of ${name}`, removed: text(old), added: text(current) }
    return [{ ...change, factor: 'tool_schema', coupled: part === 'schema', edits: [edit] }]
  })
}

function toolChanges(old: ToolPlace[], current: ToolPlace[]): AgentChange[] {
  const changes = current.flatMap((tool): AgentChange[] => {
    const { name, definition } = tool
    const before = old.find((other) => other.name === name)
    if (before) return definitionChanges(before, tool)
    const change = { title: `the new tool ${name}`, removed: null, added: asText(definition), coupled: true }
    return [{ ...change, factor: 'tool_schema', edits: [{ kind: 'remove_tool', name }] }]
  })
  for (const { name, list, at, entry, definition } of old) {
    if (current.some((other) => other.name === name)) continue
    const change = { title: `the removed tool ${name}`, removed: asText(definition), added: null, coupled: true }
    changes.push({ ...change, factor: 'tool_schema', edits: [{ kind: 'add_tool', name, list, at, entry }] })
  }
  return changes
}

/** What differs in two calls of one protocol, their texts aside. The edits are kept to the newer call's agent. */
export function settingChanges(old: SentCall, current: SentCall): CaseChange[] {
  const [to, from] = [old.call.requested_model, current.call.requested_model]
  const changes = [
    ...fieldChanges(old.call.settings ?? {}, current.call.settings ?? {}),
    ...toolChanges(toolPlaces(old.body), toolPlaces(current.body)),
  ]
  if (to !== null && from !== null && to !== from) {
    changes.unshift({
      factor: 'model',
      title: 'the model',
      // The old one may be retired, or refuse today's settings.
      coupled: true,
      removed: to,
      added: from,
      edits: [{ kind: 'model', from, to }],
    })
  }
  return changes.map((change) => ({ ...change, edits: [{ ...change.edits[0], only: [current.opening] }] }))
}
