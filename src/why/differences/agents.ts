// Pairs the calls of one case in two runs. The calls that open with the same text are one agent's.
import { senderOf, stableRequest } from '../../coding-agents/stable.js'
import { type RequestBody, type TextPlace, textPlaces } from '../../edits/body.js'
import { mostAlike } from '../../edits/similarity.js'
import { canonicalJson } from '../../json/hash.js'
import { groupBy } from '../../json/maps.js'
import { type MatchWay, matchUp } from '../../record/match-up.js'
import type { LlmCall, RunRecord } from '../../record/schema.js'
import { systemAmong } from '../../wire/request-parts.js'

/** A stored call, with its request in the shape that edits work on. */
export interface SentCall {
  call: LlmCall
  /** Its place in the record's `llm_calls`. */
  index: number
  body: RequestBody
  texts: TextPlace[]
  /** The first of its texts. */
  opening: string
}

/** One agent's calls in both runs. Its first `inStep` calls came after the same tools were called. */
export interface AgentPair {
  old: SentCall[]
  current: SentCall[]
  inStep: number
}

/** Whether both runs sent this text, in any case. If so it was not edited, wherever else it now turns up. */
export type SentByBoth = (text: string) => boolean

/** A record's calls whose requests are known, without what a coding agent words anew in each run. */
export function sentCalls({ llm_calls }: Pick<RunRecord, 'llm_calls'>): SentCall[] {
  const hasTools = ({ tools }: LlmCall): boolean => Array.isArray(tools) && tools.length > 0
  return llm_calls.flatMap((sent, index) => {
    // A call on the side, as for a title, races with the task's calls and opens like them.
    if (senderOf(sent) && !hasTools(sent) && llm_calls.some(hasTools)) return []
    const call = { ...sent, ...stableRequest(sent) }
    const { request_messages: messages, system, tools, protocol } = call
    if (!messages) return []
    const isAmongMessages = system === null || canonicalJson(system) === canonicalJson(systemAmong(messages))
    const body = {
      ...(!isAmongMessages && { system }),
      ...(protocol === 'bedrock-converse' ? { toolConfig: { tools } } : { tools }),
      messages,
    }
    const texts = textPlaces(body)
    return { call, index, body, texts, opening: texts[0]?.text ?? '' }
  })
}

const byAgent = (calls: readonly SentCall[]) => [...groupBy(calls, ({ opening }) => opening).values()]

const toolsAskedFor = ({ call }: SentCall): string =>
  String(call.response_blocks.flatMap((block) => (block.type === 'tool_call' ? block.name : [])))

function stepsInCommon(old: readonly SentCall[], current: readonly SentCall[]): number {
  const most = Math.min(old.length, current.length)
  const parting = old.findIndex(
    (call, at) => at < most && toolsAskedFor(call) !== toolsAskedFor(current[at] as SentCall),
  )
  return parting === -1 ? most : parting + 1
}

/** The agents that both runs reached. One that only one run reached is an effect, and no difference. */
export function pairAgents(old: SentCall[], current: SentCall[], sentByBoth: SentByBoth): AgentPair[] {
  type Agent = [SentCall, ...SentCall[]]
  const [agents, unpaired] = [byAgent(current), byAgent(old)]
  const inStep = stepsInCommon(old, current)
  const isEdited = ([first]: Agent): boolean => !sentByBoth(first.opening)
  const ways: MatchWay<Agent>[] = [
    ([first], others) => others.find(([other]) => other.opening === first.opening),
    (agent, others) =>
      isEdited(agent) ? mostAlike(agent[0].opening, others.filter(isEdited), ([other]) => other.opening) : undefined,
    // A prompt that was rewritten in full is known only by its place.
    (agent, others) => {
      const at = current.indexOf(agent[0])
      const other = others.find(([first]) => first === old[at])
      return other && (at === 0 || (at < inStep && isEdited(agent) && isEdited(other))) ? other : undefined
    },
  ]
  const partners = matchUp(agents, unpaired, ...ways)
  return agents.flatMap((agent, at) => {
    const partner = partners[at]
    return partner ? { old: partner, current: agent, inStep: stepsInCommon(partner, agent) } : []
  })
}
