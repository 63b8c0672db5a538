// What the agent gave. Its final message is often its model's last text, which the value that it returned may overrule.
import { isDeepStrictEqual } from 'node:util'
import { exactValue, isObject, tryParse } from '../json/raw.js'
import { asText } from '../text/format.js'
import { repliesIn } from './reply.js'
import type { RunRecord } from './schema.js'
import { dataOf, dataText, isOpaque } from './stored-data.js'

/** An agent's answer, as graders read it. */
export interface FinalAnswer {
  /** The final message, with the returned value in place of whatever that overrules. */
  text: string | null
  /** Whether the returned value contradicts the model's text. */
  overruled: boolean
  /** What the agent returned, as JSON would hold it. Undefined for text, nothing, a stream or an SDK's result. */
  value: unknown
  /** Whether `value` is plain data, with no instance of a class in it. */
  isPlain: boolean
  /** Texts that the returned object holds under a name such as `reply`. */
  replies: string[]
}

const USAGE_FIELDS = ['usage', 'totalUsage', 'usageMetadata', 'eval_count', 'lc']
/** The names that SDKs give to the parts of their own results. */
const SDK_FIELD =
  /^(?:id|object|model|type|role|content|text|status|reasoning|sources|files|output|message|error|metadata|user|steps|warnings|response|request|done)$/

/** The value of JSON text, bare or in the Markdown fence that models often put around it. Undefined if it is none. */
export function jsonIn(text: string): unknown {
  const json = /^```(?:json)?[ \t]*\r?\n([\s\S]*)```$/i.exec(text.trim())?.[1] ?? text.trim()
  return tryParse(json) === undefined ? undefined : exactValue(json)
}

/** The JSON type of a value, with lists apart from objects. */
export function kindOf(value: unknown): string {
  return Array.isArray(value) ? 'list' : value === null ? 'null' : typeof value === 'bigint' ? 'number' : typeof value
}

function isSdkResult(returned: unknown, message: string): boolean {
  const hasUsage = isObject(returned) && USAGE_FIELDS.some((name) => name in returned)
  return hasUsage && dataText(returned).includes(JSON.stringify(message))
}

/** `said`, with the returned value of each field that both have. A wrapper may hold the fields one level down. */
function overlay(said: unknown, returned: unknown, isOwn: (key: string) => boolean): unknown {
  if (isObject(said) && Array.isArray(returned)) return overlay(said, { ...returned }, isOwn)
  if (kindOf(said) !== kindOf(returned)) return said
  if (!isObject(said) || !isObject(returned)) return returned
  const keys = Object.keys(said)
  const shared = keys.filter((key) => Object.hasOwn(returned, key) && isOwn(key))
  if (shared.length > 0) return { ...said, ...Object.fromEntries(shared.map((key) => [key, returned[key]])) }
  const inner = Object.values(returned)
    .filter((one) => isObject(one) && keys.every((key) => Object.hasOwn(one, key)))
    .map((one) => overlay(said, one, () => true))
  return inner.find((one) => !isDeepStrictEqual(one, said)) ?? said
}

/** Reads the answer off a record. */
export function answerOf({ final_message: message, output, turns }: RunRecord): FinalAnswer {
  const plain = {
    text: message,
    overruled: false,
    value: undefined,
    isPlain: turns.at(-1)?.restorable !== false,
    replies: [],
  }
  if (output === null || typeof output === 'string' || isOpaque(output)) return plain
  const returned = dataOf(output)
  if (message === null || message === asText(output) || message === dataText(returned))
    return { ...plain, text: dataText(returned), value: returned, replies: repliesIn(returned) }
  const ofSdk = isSdkResult(returned, message)
  const said = jsonIn(message)
  const meant = overlay(said, returned, (key) => !ofSdk || !SDK_FIELD.test(key))
  const overruled = !isDeepStrictEqual(meant, said)
  return {
    ...plain,
    text: overruled ? dataText(meant) : message,
    overruled,
    value: ofSdk ? undefined : returned,
    replies: repliesIn(returned),
  }
}
