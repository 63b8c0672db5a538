import { listOfFew } from '../src/text/format.js'
import { readNames } from './shared/arguments.js'
import { toolCallGap } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'

const UNOBSERVED = 'handoffs are recorded only while OpenAI Agents or LangGraph runs inside the test, and neither did'

/** Control went to this agent. That a model asked for a transfer is not enough. */
export const toHaveHandedOffTo: Check = (record, agent) => {
  const names = readNames(agent, 'The agent')
  const targets = [...new Set(record.handoffs?.map((handoff) => handoff.to))]
  const pass = targets.some(names.has)
  const gap = pass ? undefined : record.handoffs_observed ? toolCallGap(record) : UNOBSERVED
  return {
    ...(gap ? cannotTell(gap) : { pass, found: () => `it handed off to ${listOfFew(targets) || 'no agent'}` }),
    claim: () => `hand off to ${names.label()}`,
  }
}
