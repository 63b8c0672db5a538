import { expect } from 'vitest'
import { applyCheck } from '../../matchers/checks.js'
import { matchers } from '../../matchers/index.js'
import { parseArguments } from '../../src/json/raw.js'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { toStorableArguments } from '../../src/record/storable.js'

expect.extend(matchers)

export const blank = blankRecord
export const llm = blankLlmCall
export const call = (name, raw = '{}', fields = {}) =>
  blankToolCall({
    name,
    arguments_raw: raw,
    arguments_verbatim: true,
    arguments_parsed: parseArguments(raw),
    llm_call: 0,
    ...fields,
  })
export const handled = (name, raw, received) =>
  call(name, raw, { handler_observed: true, arguments_received: toStorableArguments(received) })
export const record = (calls = [], fields = {}) =>
  blankRecord({
    evidence: ['model_calls', 'tool_calls', 'threads'],
    llm_calls: [llm()],
    tool_calls: calls.map((one) => (typeof one === 'string' ? call(one) : one)),
    ...fields,
  })

/** `is` gives true, false, or null where a matcher fails with and without `.not`. `says` gives its message. */
export const using = (name) => ({
  is(subject, ...args) {
    const [plain, negated] = [false, true].map((not) => applyCheck(subject, { expect: name, args, not }).pass)
    return plain === negated ? (plain ? 'both' : null) : plain
  },
  says(subject, ...args) {
    try {
      expect(subject)[name](...args)
    } catch (error) {
      return error.message
    }
    throw new Error(`${name} passed`)
  },
})
