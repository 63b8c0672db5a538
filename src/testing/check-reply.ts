import { validateHeaderName, validateHeaderValue } from 'node:http'
import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { checkOptions } from '../options/check.js'
import {
  ANYTHING,
  anyOf,
  listOf,
  type OptionRule,
  objectOf,
  type Rules,
  STRING,
  wholeBetween,
} from '../options/rules.js'
import type { RawReply, StructuredReply } from './types.js'

const isChunk = (chunk: unknown): boolean => typeof chunk === 'string' || ArrayBuffer.isView(chunk)
// A call with no arguments most likely has them under another name.
const isCall = (call: unknown): boolean =>
  isObject(call) && typeof call.name === 'string' && call.arguments !== undefined
const nullOr = (rule: OptionRule): OptionRule => [rule[0], (value) => value === null || rule[1](value), rule[2]]

const DELIVERY: Rules = {
  status: ['from 200 to 599', wholeBetween(200, 599)],
  ...anyOf('headers', 'delayMs', 'chunkDelayMs', 'cutOff', 'hang'),
}
const RAW: Rules = {
  ...DELIVERY,
  raw: ['a string, a Uint8Array, or an array of those', (value) => [value].flat().every(isChunk)],
  contentType: ANYTHING,
}
const STRUCTURED: Rules = {
  ...DELIVERY,
  text: STRING,
  reasoning: STRING,
  model: STRING,
  stopReason: STRING,
  error: STRING,
  toolCalls: nullOr(listOf(['{ name, arguments }', isCall])),
  usage: nullOr(objectOf(anyOf('input', 'output', 'cacheRead', 'cacheWrite'))),
  streamError: ANYTHING,
}

/** Checks what a script gave, since plain JavaScript can give anything. */
export function checked(reply: unknown): StructuredReply | RawReply {
  if (typeof reply === 'string') return { text: reply }
  if (!isObject(reply)) throw new UserError(`A reply must be a string or an object, not ${JSON.stringify(reply)}.`)
  if ('raw' in reply) checkOptions('A raw reply', reply, RAW, ['raw'])
  else checkOptions('A reply', reply, STRUCTURED)
  for (const [name, value] of Object.entries(reply.headers ?? {})) {
    validateHeaderName(name)
    validateHeaderValue(name, value)
  }
  return reply
}
