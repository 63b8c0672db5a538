import { types } from 'node:util'
import { isObject } from '../src/json/raw.js'
import { answerOf, type FinalAnswer, jsonIn, kindOf } from '../src/record/answer.js'
import { dataText } from '../src/record/stored-data.js'
import { readContent } from './shared/content.js'
import { isAsymmetric, isFields, isStandardSchema } from './shared/equals.js'
import { hidden, lacks } from './shared/evidence.js'
import { type Check, cannotTell, everyOf, foundIn, someOf } from './shared/finding.js'

/** The final message contains this text or matches this pattern, or is JSON that fits this schema or value. */
export const toHaveFinalMessage: Check = (record, expected) => {
  const content = readContent(expected, 'The expected message')
  const claim = (): string => `end with a message that ${content.label()}`
  const answer = answerOf(record)
  if (answer.text === null) {
    const unread = isObject(record.output) && record.output.$type === 'stream' ? UNREAD : undefined
    return { ...cannotTell(unread ?? lacks(record, 'model_calls') ?? 'the agent left no final message'), claim }
  }
  // An agent that returned nothing is taken at its last reply, which may be one that was not seen.
  const isLastReply =
    record.source === 'vitest' && record.output === null && record.steps.length + record.eval_outputs.length === 0
  const gap = isLastReply && hidden(record, 'model_calls', 'tool_calls')
  if (gap) return { ...cannotTell(gap), claim }
  const outcomes = [
    content.judge(answer.text, answer.overruled ? 'its answer, as it returned it,' : 'the message'),
    ...returnedForms(answer, expected).map((text) => content.judge(text, 'what it returned')),
  ]
  // `expect.not.…` holds for any form of the wrong type, so it has to hold for them all.
  const inverse = isAsymmetric(expected) && 'inverse' in expected && expected.inverse
  return { ...(inverse ? everyOf : someOf)(outcomes, undefined, () => foundIn(outcomes)), claim }
}

const UNREAD =
  'the agent returned a stream whose text is not known. Read it to its end, or return its text from the agent'

/** What the agent returned beside its message, where that speaks of what is asked. */
function returnedForms({ text, value, replies }: FinalAnswer, expected: unknown): string[] {
  if (value === undefined) return []
  if (typeof expected === 'string' || types.isRegExp(expected)) return replies.filter((reply) => reply !== text)
  const json = dataText([value]).slice(1, -1)
  const said = jsonIn(text ?? '')
  const shares = (other: unknown): boolean =>
    isObject(other) && isObject(value)
      ? Object.keys(other).some((key) => key in value)
      : kindOf(other) === kindOf(value)
  const asked = isAsymmetric(expected) && 'sample' in expected ? expected.sample : expected
  const namesFields = Array.isArray(asked) || (isFields(asked) && !isStandardSchema(asked))
  // A schema of optional fields would accept any wrapper.
  const isAbout = namesFields ? shares(asked) : typeof asked !== 'string' && (said === undefined || shares(said))
  return isAbout && json !== text ? [json] : []
}
