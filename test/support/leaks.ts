// Made-up keys, and a search for them that also reads what is compressed, in base64 or a list of numbers.
import { inflateRawSync, unzipSync } from 'node:zlib'
import { seeded } from './random.js'

const ALPHABET = [...'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789']

/** The same key for the same seed. */
export function keyOf(seed) {
  const random = seeded(seed + 7000)
  return `sk-${Array.from({ length: 40 + random.int(20) }, () => random.pick(ALPHABET)).join('')}`
}

/** All the text that can be got out of some bytes. */
export function textIn(bytes, depth = 2) {
  const text = bytes.toString('latin1')
  const inner = [
    ...(text.match(/[\w+/-]{24,}/g) ?? []).map((run) => Buffer.from(run, 'base64')),
    ...(text.match(/(?:\d+,\s*){15,}\d+/g) ?? []).map((list) => Buffer.from(list.split(',').map(Number))),
  ]
  for (const unpack of [unzipSync, inflateRawSync]) {
    try {
      inner.push(unpack(bytes))
    } catch {}
  }
  const deltas = [...text.matchAll(/"(?:content|text|arguments|partial_json)":"([^"]*)"/g)].map(([, piece]) => piece)
  return [text, deltas.join(''), ...(depth === 0 ? [] : inner.map((one) => textIn(one, depth - 1)))].join('\n')
}

/** Whether bytes, or the text of `textIn`, hold 18 characters in a row of a key. */
export function holdsKey(content, key) {
  const text = typeof content === 'string' ? content : textIn(content)
  return Array.from({ length: key.length - 17 }, (_, at) => key.slice(at, at + 18)).some((one) => text.includes(one))
}
