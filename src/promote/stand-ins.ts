// Scrubs conversations so that, in one dataset, a value has one stand-in and a stand-in has one value.
import { placeholderText, Scrubber, type ScrubSummary } from '../../reporters/scrub/scrubber.js'
import { scrubValue } from '../../reporters/scrub/values.js'
import { sha256 } from '../json/hash.js'
import type { Promotions } from '../store/promotions.js'
import { oneLine } from '../text/format.js'
import { type Promoted, promotedSchema } from './conversation.js'

const STAND_IN = /__([A-Z]+(?:_[A-Z]+)?)_(\d{1,12})__/g

/** A text without the numbers of its stand-ins, which differ between machines. */
export const withoutNumbers = (text: string): string => text.replace(STAND_IN, '__$1__')

/** A value that the agent had from elsewhere, such as its prompt, is still the real one when it runs. */
function unknowable({ turns, answers }: Promoted): string[] {
  const known = new Set(JSON.stringify(turns).match(STAND_IN))
  return answers.flatMap(({ name, arguments: given, result, error }) => {
    const missing = (JSON.stringify(given).match(STAND_IN) ?? []).filter((standIn) => !known.has(standIn))
    for (const standIn of JSON.stringify([result, error]).match(STAND_IN) ?? []) known.add(standIn)
    return missing.map(
      (standIn) =>
        `A call of ${oneLine(name)} has ${standIn}, which no message or earlier result shows, so it may not match. Name that argument in replay.ignore.`,
    )
  })
}

/** The conversations, scrubbed. New stand-ins are added to `known`, and are numbered after all those in `inUse`. */
export function scrubConversations(
  conversations: readonly Promoted[],
  { patterns, known, inUse }: { patterns: readonly string[]; known: Promotions['stand_ins']; inUse: unknown },
): { scrubbed: Promoted[]; summary: ScrubSummary } {
  const highest = new Map<string, number>()
  for (const value of [known, inUse, ...conversations]) {
    for (const [, kind = '', number] of JSON.stringify(value).matchAll(STAND_IN))
      highest.set(kind, Math.max(highest.get(kind) ?? 0, Number(number)))
  }
  const next = (kind: string): string => {
    const number = (highest.get(kind) ?? 0) + 1
    highest.set(kind, number)
    return placeholderText(kind, number)
  }
  const scrubber = new Scrubber(patterns, (kind, _, value) => {
    // A customer types Ann@Shop.com, and the agent looks up ann@shop.com.
    const hash = sha256(kind === 'email' ? value.toLowerCase() : value)
    known[hash] ??= next(kind.toUpperCase())
    return known[hash]
  })
  let scrubbed: Promoted[] = []
  scrubber.settle(() => {
    scrubbed = conversations.map((one) => scrubValue(one, promotedSchema, scrubber))
  })
  for (const one of scrubbed) one.warnings.push(...new Set(unknowable(one)))
  return { scrubbed, summary: scrubber.summary() }
}
