import { isObject, rawMembers, tryParse } from '../json/raw.js'
import type { Sample } from './definition.js'

/** Enough for any reply that reasons before it answers, and it bounds the work on one that is all braces. */
const MOST_STARTS = 50
const squeezed = (text: string): string => text.replace(/\s+/g, '')

// Open models reason in the reply's own text. Where the server's template opens the block, only its end is there.
const THINKING_START = /^(?:<(?:think|thinking|thought|reasoning)>|\[THINK\])/i
const THINKING_END = /<\/(?:think|thinking|thought|reasoning)>|\[\/THINK\]/i
const OBJECT_START = new RegExp(`(?:^|${THINKING_END.source})[ \\t]*(?:\`\`\`(?:json)?)?[ \\t]*(?=\\{)`, 'gim')

/** A reply without the block of reasoning that it starts with. It is empty if that block never ends. */
function withoutThinking(reply: string): string {
  if (!THINKING_START.test(reply.trimStart())) return reply
  const end = THINKING_END.exec(reply)
  return end ? reply.slice(end.index + end[0].length).trimStart() : ''
}

/**
 * The JSON object that ends a reply and starts a line, bare or in a code fence, with the text between it and any
 * block of reasoning.
 */
export function closingObject(
  reply: string,
): { json: string; value: Record<string, unknown>; before: string } | undefined {
  const trimmed = withoutThinking(reply).trim()
  const text = trimmed.endsWith('```') ? trimmed.slice(0, -3).trimEnd() : trimmed
  for (const start of [...text.matchAll(OBJECT_START)].slice(-MOST_STARTS)) {
    const at = start.index + start[0].length
    const value = tryParse(text.slice(at))
    if (isObject(value))
      return { json: text.slice(at), value, before: text.slice(0, at).split(THINKING_END).at(-1) ?? '' }
  }
  return undefined
}

/** The verdict in a judge's reply, or what is wrong with it. `data` is what was graded, to tell a quotation by. */
export function readVerdict(reply: string, data: string): Sample | string {
  const found = closingObject(reply)
  if (!found) return reply.trim() === '' ? 'is empty' : 'does not end in a JSON verdict of its own'
  const { verdict, score = null, evidence } = found.value
  const members = rawMembers(found.json)
  if (verdict !== 'PASS' && verdict !== 'FAIL') return 'has no "verdict" that is "PASS" or "FAIL"'
  if (Object.keys(found.value).length < members.length) return 'gives a field twice'
  if (typeof evidence !== 'string') return 'has no "evidence" text'
  if (score !== null && !(typeof score === 'number' && score >= 0 && score <= 1)) return 'has a "score" outside 0 to 1'
  const graded = squeezed(data)
  if (members.every(({ key, text }) => graded.includes(squeezed(`"${key}":${text}`))))
    return 'only repeats a verdict that stands in the graded material'
  // Nested in an object that was cut off, it would pass for the whole.
  if (/^(?:```\w*\s*)?[{[]/.test(found.before.trim()) && /[:,[]$/.test(found.before.trim())) return 'is cut off'
  const rivals = squeezed(found.before).match(/"verdict":"(?:PASS|FAIL)"/g) ?? []
  if (rivals.some((rival) => !rival.includes(verdict) && !graded.includes(rival))) return 'gives both verdicts'
  return { verdict, score, evidence }
}
