// Datasets made for other eval tools have their own names for the answer, which must not become part of the input.
import { fold } from './names.js'

const WHAT = '(?:answer|output|response|reply|result|completion|label|fact|tool|toolcall|trajectory)s?'
/** Names that are the answer wherever they stand, such as promptfoo's `__expected2` or DeepEval's `expected_output`. */
const ANSWER = new RegExp(
  `^(?:_*expected\\d*|expectations|(?:ideal|groundtruths?)(?:${WHAT})?|(?:gold|golden|expected|reference|correct|target|desired)${WHAT})$`,
)
/** These are the answer beside a question. Elsewhere, `reference` may be an order's number, or `target` a language. */
const ANSWER_TO_QUESTION = /^(?:answer|solution|gold|reference|target|label|output|completion)s?$/
const QUESTION = /^(?:questions?|query|prompt|problem|instruction|userinput|inputs)$/

/** A row's fields without those that hold the answer. */
export function withoutAnswers(fields: Record<string, unknown>): Record<string, unknown> {
  const hasQuestion = Object.keys(fields).some((key) => QUESTION.test(fold(key)))
  const isAnswer = (name: string): boolean => ANSWER.test(name) || (hasQuestion && ANSWER_TO_QUESTION.test(name))
  return Object.fromEntries(Object.entries(fields).filter(([key]) => !isAnswer(fold(key))))
}

/** Whether a name is one that datasets often give a question or an answer. */
export function isUsualName(name: string): boolean {
  return [ANSWER, ANSWER_TO_QUESTION, QUESTION].some((pattern) => pattern.test(fold(name)))
}
