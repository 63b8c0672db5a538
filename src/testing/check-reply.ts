import { validateHeaderName, validateHeaderValue } from 'node:http'
import { didYouMean, UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import type { RawReply, StructuredReply } from './types.js'

const DELIVERY = ['status', 'headers', 'delayMs', 'chunkDelayMs', 'cutOff', 'hang']
const TEXTS = ['text', 'reasoning', 'model', 'stopReason', 'error']
const RAW_FIELDS = [...DELIVERY, 'raw', 'contentType']
const FIELDS = [...DELIVERY, ...TEXTS, 'toolCalls', 'usage', 'streamError']
const COUNTS = ['input', 'output', 'cacheRead', 'cacheWrite']

function checkFields(value: object, known: string[], subject: string): void {
  const unknown = Object.keys(value).find((key) => !known.includes(key))
  if (unknown) throw new UserError(`${subject} has no field "${unknown}".${didYouMean(unknown, known)}`)
}

function checkHead({ status = 200, headers = {} }: StructuredReply): void {
  if (!Number.isInteger(status) || status < 200 || status > 599) {
    throw new UserError(`A reply's status must be from 200 to 599, not ${status}.`)
  }
  for (const [name, value] of Object.entries(headers)) {
    validateHeaderName(name)
    validateHeaderValue(name, value)
  }
}

const isChunk = (chunk: unknown) => typeof chunk === 'string' || ArrayBuffer.isView(chunk)
// A call with no arguments most likely has them under another name.
const isCall = (call: unknown) => isObject(call) && typeof call.name === 'string' && call.arguments !== undefined

/** Checks what a script gave, since plain JavaScript can give anything. */
export function checked(reply: unknown): StructuredReply | RawReply {
  if (typeof reply === 'string') return { text: reply }
  if (!isObject(reply)) throw new UserError(`A reply must be a string or an object, not ${JSON.stringify(reply)}.`)
  checkHead(reply)
  if ('raw' in reply) {
    checkFields(reply, RAW_FIELDS, 'A raw reply')
    if ([reply.raw].flat().every(isChunk)) return reply
    throw new UserError('"raw" must be a string, a Uint8Array, or an array of those.')
  }
  checkFields(reply, FIELDS, 'A reply')
  checkFields(reply.usage ?? {}, COUNTS, '"usage"')
  const wrong = TEXTS.find((field) => reply[field] !== undefined && typeof reply[field] !== 'string')
  if (wrong) throw new UserError(`"${wrong}" must be a string, not ${typeof reply[wrong]}.`)
  const calls = reply.toolCalls ?? []
  if (Array.isArray(calls) && calls.every(isCall)) return reply
  throw new UserError('"toolCalls" must be an array of { name, arguments }.')
}
