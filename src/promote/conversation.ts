// The parts of a record that a new case needs: what the user said, and what the tools answered.
import { z } from 'zod'
import { canonicalJson, sha256 } from '../json/hash.js'
import { isObject, parsedIfJson, tryParse } from '../json/raw.js'
import type { RunRecord, ToolCall } from '../record/schema.js'
import { oneLine, plural } from '../text/format.js'
import type { SourcedRecord } from './choose.js'

const callSchema = z.object({ name: z.string(), arguments: z.unknown() })

/** The scrubber goes by this, so that no pattern touches a field's name. */
export const promotedSchema = z.object({
  turns: z.array(z.unknown()),
  answers: z.array(callSchema.extend({ result: z.unknown(), error: z.string().nullable() })),
  /** What the agent did, which may be wrong. */
  calls: z.array(callSchema),
  replies: z.array(z.string()),
  from: z.string(),
  case_id: z.string(),
  trial: z.number(),
  /** A hash of each conversation that went into it. */
  hashes: z.array(z.string()),
  /** Where the new case may differ from the real conversation. */
  warnings: z.array(z.string()),
})

/** A conversation on its way to becoming a case. */
export type Promoted = z.infer<typeof promotedSchema>

/** Readers of traces put such a word where a message had an attachment. */
const ATTACHMENT = /^\[(?:image|audio|video|document|file)\]$/m

const argumentsOf = (call: ToolCall): unknown => call.arguments_parsed ?? call.arguments_received
const keyOf = (call: Promoted['calls'][number]): string => canonicalJson([call.name, call.arguments])

/** A text that is the same for the same messages and answers, whether or not results were parsed. */
export function contentOf({ turns, answers }: Pick<Promoted, 'turns' | 'answers'>): string {
  return canonicalJson([turns, answers.map((answer) => ({ ...answer, result: parsedIfJson(answer.result) }))])
}

/** Why a call gives no recording, to follow its name. */
function whyLeftOut(call: ToolCall): string | undefined {
  if (call.answered_by === 'provider')
    return "was run by the provider, so it cannot be replayed. Take it out of the agent's request, or set it to 'live'."
  if (call.answered_by === 'denial' || call.approval === 'rejected')
    return 'was refused, so its real result is unknown. Mock it, or the same call errors the case.'
  if (argumentsOf(call) === null) return 'has arguments that are unknown or not JSON, so no call could match it.'
  return call.completed ? undefined : 'has no result. Mock it, or the same call errors the case.'
}

/** A transcript shows a result as the model got it: text, which some providers wrap in a list of parts. */
function resultOf({ result_raw: result, handler_observed }: ToolCall, parsesJson: boolean): unknown {
  if (handler_observed) return result
  const isText = (part: unknown): boolean =>
    isObject(part) && /^(?:input_)?text$/.test(String(part.type)) && typeof part.text === 'string'
  const isParts = Array.isArray(result) && result.length > 0 && result.every(isText)
  const given = isParts ? result.map(({ text }) => text).join('\n') : result
  // A number with this many digits would lose some.
  if (!parsesJson || typeof given !== 'string' || /[:,[]\s*-?\d{16}/.test(given)) return given
  const parsed = tryParse(given)
  return typeof parsed === 'object' ? parsed : given
}

function turnWarnings(turns: readonly unknown[], record: RunRecord): string[] {
  return turns.flatMap((turn, at) => {
    if (typeof turn === 'string')
      return (
        ATTACHMENT.exec(turn)?.map((word) => `Turn ${at + 1} had an attachment. Only the word ${word} is kept.`) ?? []
      )
    // In our own runs, it is what the test gave to the agent.
    return record.file === null ? `Turn ${at + 1} is not text. It is kept as the trace has it.` : []
  })
}

function callWarnings(record: RunRecord, answers: Promoted['answers']): string[] {
  const results = new Map<string, Set<string>>()
  const varying = answers.filter((answer) => {
    const seen = results.get(keyOf(answer)) ?? new Set()
    results.set(keyOf(answer), seen.add(canonicalJson([answer.result, answer.error])))
    return seen.size > 1
  })
  return [
    ...record.tool_calls.flatMap((call) => {
      const why = whyLeftOut(call)
      return why ? `A call of ${oneLine(call.name)} ${why}` : []
    }),
    ...varying.map(
      ({ name }) => `The same call of ${oneLine(name)} got different results. They are replayed in order.`,
    ),
    ...(record.evidence.includes('tool_calls') ? [] : ['The source does not show tool calls.']),
    ...record.gaps
      .slice(0, 1)
      .map(({ detail }) => `With ${plural(record.gaps.length, 'gap')}, it may lack calls: ${detail}`),
  ]
}

function conversationOf({ from, record }: SourcedRecord, parsesJson: boolean): Promoted {
  const inputs = record.turns.length > 0 ? record.turns.map(({ input }) => input) : [record.input]
  const turns = inputs.filter((input) => (input ?? '') !== '')
  const callOf = (call: ToolCall) => ({ name: call.name, arguments: argumentsOf(call) })
  const answers = record.tool_calls
    .filter((call) => !whyLeftOut(call))
    .map((call) => ({ ...callOf(call), result: resultOf(call, parsesJson) ?? null, error: call.error }))
  const warnings = [
    ...(turns.length < inputs.length
      ? [`Left out ${plural(inputs.length - turns.length, 'turn')} with no message.`]
      : []),
    ...turnWarnings(turns, record),
    ...callWarnings(record, answers),
  ]
  const replies = [...record.llm_calls.map(({ text }) => text), record.final_message].flatMap((text) => text || [])
  const { case_id, trial } = record
  const calls = record.tool_calls.map(callOf)
  const hashes = [sha256(contentOf({ turns, answers }))]
  return { turns, answers, calls, replies, from, case_id, trial, hashes, warnings: [...new Set(warnings)] }
}

/** One conversation for each candidate. Trials of one case with the same messages make one, with the calls of all. */
export function conversationsOf(candidates: readonly SourcedRecord[], parsesJson: boolean): Promoted[] {
  const firsts = new Map<string, Promoted>()
  return candidates.flatMap((candidate) => {
    const one = conversationOf(candidate, parsesJson)
    const key = canonicalJson([one.from, one.case_id, one.turns])
    const first = firsts.get(key)
    if (!first || first.trial === one.trial) {
      firsts.set(key, one)
      return one
    }
    const known = new Set(first.answers.map(keyOf))
    first.answers.push(...one.answers.filter((answer) => !known.has(keyOf(answer))))
    first.hashes.push(...one.hashes)
    first.warnings = [...new Set([...first.warnings, ...one.warnings])]
    return []
  })
}
