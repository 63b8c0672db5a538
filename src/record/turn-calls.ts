// Which turn each call belongs to. Most follow from the clock, which also places the calls of servers and commands.
import type { RunRecord, Turn } from './schema.js'

/** A model call whose async context says which turn made it. */
export interface TurnClaim {
  llm_call: number
  turn: number
}

/**
 * A function from a moment to the turns that it may belong to: those that were running, or else the last to have
 * begun, since an agent may go on after it has returned. An unknown moment may belong to any.
 */
export function turnFinder(turns: readonly Turn[]): (at: number | null) => number[] {
  const endOf = ({ started_at_ms, duration_ms }: Turn): number => started_at_ms + (duration_ms ?? Infinity)
  const indexes = [...turns.keys()]
  // Times are rounded, so a turn may seem to end just after the next has begun.
  const overlap = turns.some((turn, index) => endOf(turn) > (turns[index + 1]?.started_at_ms ?? Infinity) + 0.002)
  return (at) => {
    if (at === null) return indexes
    const last = turns.findLastIndex((turn) => turn.started_at_ms <= at)
    const running = overlap ? indexes.filter((index) => index <= last && endOf(turns[index] as Turn) > at) : []
    return running.length > 0 ? running : last === -1 ? [] : [last]
  }
}

/** The turns, each with the indexes of its calls. They stay null in a turn that may have made a call of unknown origin. */
export function placeCalls(
  { turns, llm_calls, tool_calls }: Pick<RunRecord, 'turns' | 'llm_calls' | 'tool_calls'>,
  claims: readonly TurnClaim[] = [],
): Turn[] {
  if (turns.every((turn) => turn.llm_calls && turn.tool_calls)) return turns
  const turnsAt = turnFinder(turns)
  const claimed = new Map(claims.map(({ llm_call, turn }) => [llm_call, [turn]]))
  const ofModel = llm_calls.map((call, index) => claimed.get(index) ?? turnsAt(call.started_at_ms))
  const ofTool = tool_calls.map((call) => ofModel[call.llm_call ?? -1] ?? turnsAt(call.started_at_ms))
  const [models, tools] = [ofModel, ofTool].map((owners) => {
    const lists = turns.map((): number[] | null => [])
    for (const [index, candidates] of owners.entries()) {
      if (candidates.length === 1) lists[candidates[0] as number]?.push(index)
      else for (const turn of candidates) lists[turn] = null
    }
    return lists
  })
  return turns.map((turn, at) => ({
    ...turn,
    llm_calls: turn.llm_calls ?? models?.[at] ?? null,
    tool_calls: turn.tool_calls ?? tools?.[at] ?? null,
  }))
}
