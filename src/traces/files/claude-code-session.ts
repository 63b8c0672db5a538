// What Claude Code keeps in ~/.claude/projects/<project>/<session>.jsonl. Its messages are those of the stream, but
// it has no result line, and a sub-agent's lines are marked `isSidechain` or are in a file of their own.
import { basename, dirname, join } from 'node:path'
import fastGlob from 'fast-glob'
import { isObject } from '../../json/raw.js'
import type { PriceOverrides } from '../../prices/price.js'
import { blankRecord } from '../../record/blank.js'
import type { Gap, RunRecord } from '../../record/schema.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { promptOf } from '../claude-code/prompt.js'
import { anthropicUsage, reportedBy } from '../claude-code/result.js'
import { Transcript } from '../claude-code/transcript.js'
import { priced } from '../cost.js'
import { between, epochMs, id, num, objects, str } from '../fields.js'
import type { TraceEvent, TraceFormat, TraceReader } from '../format.js'
import { unseenSubagent } from '../gaps.js'
import { textOfContent } from '../history.js'
import { type ThreadEvent, timed } from './time-order.js'

const NAME = 'claude-code-session'
const TYPES = ['user', 'assistant', 'system', 'attachment', 'progress', 'cost-state']

/** The lines of one sub-agent. `callId` is that of the call which started it, where its meta file says so. */
interface Sidechain {
  events: TraceEvent[]
  callId?: string | null
  /** The name of its file's folder, which for a workflow's agent is the id of the workflow's run. */
  folder?: string
}

const blocksOf = ({ message }: Fields): Fields[] => objects(asFields(message).content)

/** The sub-agents that tool results name, by the id of the call. */
function launchesIn(events: readonly TraceEvent[]): [callId: string, launch: Fields][] {
  return events.flatMap(({ event }): [string, Fields][] => {
    const launch = asFields(event.toolUseResult)
    const callId = id(blocksOf(event).find((block) => block.type === 'tool_result')?.tool_use_id)
    return callId !== null && (launch.agentId || 'totalToolUseCount' in launch) ? [[callId, launch]] : []
  })
}

/** All lines in the order of time, each sub-agent's under the id of the call that started it. */
function merged(main: TraceEvent[], sides: Map<string, Sidechain>, launches: Map<string, Fields>): ThreadEvent[] {
  const all = [main, ...[...sides.values()].map((side) => side.events)].flatMap((events) => timed(events, null))
  const calls = all.flatMap(({ event, order }) =>
    blocksOf(event).flatMap((block) =>
      block.type === 'tool_use' ? { callId: id(block.id), order, prompt: asFields(block.input).prompt } : [],
    ),
  )
  const byAgent = new Map([...launches].toReversed().map(([callId, launch]) => [launch.agentId, callId]))
  const taken = new Set<string | null | undefined>([...sides].map(([key, side]) => side.callId ?? byAgent.get(key)))
  const threads = [...sides].flatMap(([key, { events, callId }]) => {
    const first = events.find(({ event }) => event.type === 'user')?.event ?? {}
    const prompt = textOfContent(asFields(first.message).content)
    const named = callId ?? byAgent.get(key)
    // Older versions link a sub-agent to its call by nothing but the prompt.
    const call = calls.find((one) => (named ? one.callId === named : one.prompt === prompt && !taken.has(one.callId)))
    taken.add(call?.callId)
    return timed(events, call?.callId ?? key, call?.order)
  })
  return [...timed(main, null), ...threads].sort((a, b) => a.order - b.order)
}

/** The sub-agents whose lines are missing, or stop before they did. */
function missingSubagents({ llmCalls, toolCalls }: Transcript, launches: Map<string, Fields>): Gap[] {
  const lastReply = new Map(llmCalls.map((call) => [call.thread_id, call]))
  const shownAgents = new Set(
    [...launches].flatMap(([callId, { agentId }]) => (agentId && lastReply.has(callId) ? agentId : [])),
  )
  const counts = new Map<string | null, number>()
  for (const { thread_id } of toolCalls) counts.set(thread_id, (counts.get(thread_id) ?? 0) + 1)
  return toolCalls.flatMap(({ call_id, name, error }) => {
    const launch = launches.get(call_id ?? '')
    if (call_id === null || (!launch && name !== 'Task' && name !== 'Agent')) return []
    const [last, stated] = [lastReply.get(call_id), num(launch?.totalToolUseCount)]
    // A resumed sub-agent goes on in the file of its first call, and one with bad arguments never starts.
    if (!last && (shownAgents.has(launch?.agentId as string) || error?.startsWith('<tool_use_error>'))) return []
    const ended = last?.response_blocks.every((block) => block.type !== 'tool_call')
    const isWhole = stated === null ? ended : (counts.get(call_id) ?? 0) >= stated
    return isWhole ? [] : unseenSubagent(id(launch?.agentId) ?? call_id)
  })
}

/** The workflows whose agents' files are missing, or stop before the agents did. */
function missingWorkflows({ llmCalls }: Transcript, main: TraceEvent[], sides: Map<string, Sidechain>): Gap[] {
  const lastReply = new Map(llmCalls.map((call) => [call.thread_id, call]))
  return main.flatMap(({ event }) => {
    const { runId, transcriptDir } = asFields(event.toolUseResult)
    if (typeof runId !== 'string' || !transcriptDir) return []
    const agents = [...sides].filter(([, { folder }]) => folder === runId)
    const ended = agents.map(([key, { callId }]) =>
      lastReply
        .get(callId ?? key)
        ?.response_blocks.every((block) => block.type !== 'tool_call' || block.name === 'StructuredOutput'),
    )
    return ended.length > 0 && ended.every(Boolean) ? [] : unseenSubagent(`of the workflow ${runId}`)
  })
}

function recordOf(main: TraceEvent[], sides: Map<string, Sidechain>, prices?: PriceOverrides): RunRecord {
  const launches = new Map(launchesIn([main, ...[...sides.values()].map((side) => side.events)].flat()))
  const transcript = new Transcript()
  const seen = new Set<unknown>()
  const usages = new Map<string | null, Fields>()
  let [totals, version, end]: [Fields | null, string | null, number | null] = [null, null, null]
  let isAnswered = false
  for (const { event, line, thread } of merged(main, sides, launches)) {
    // A resumed or compacted session can repeat lines.
    if (event.uuid && seen.has(event.uuid)) continue
    seen.add(event.uuid)
    version = str(event.version) ?? version
    const message = asFields(event.message)
    if (event.type === 'cost-state' && thread === null) totals = event
    transcript.retract(event.retractedMessageUuids ?? event.retracted_message_uuids)
    if (event.type === 'user') {
      transcript.user({ ...event, parent_tool_use_id: thread })
      if (thread === null && promptOf(event)?.isCommand === false) isAnswered = false
    } else if (event.type === 'assistant' && (message.model !== '<synthetic>' || event.isApiErrorMessage)) {
      const error = event.error ?? event.isApiErrorMessage
      const call = transcript.assistant({ ...event, error, parent_tool_use_id: thread }, line)
      const output = anthropicUsage(message.usage).output
      // Each line of a message has the count so far.
      if (output !== null) call.output_tokens = Math.max(output, call.output_tokens ?? 0)
      if (error) Object.assign(call, { model: null, input_tokens: null, output_tokens: null, response_blocks: [] })
      usages.set(call.response_id, asFields(message.usage))
      call.requested_model = str(event.requestedModel)
      totals = null
      if (thread === null)
        isAnswered =
          call.stop_reason !== 'tool_use' &&
          call.response_blocks.every(({ type }) => type !== 'tool_call') &&
          (!!error || call.response_blocks.some(({ type }) => type === 'text') || call.stop_reason !== null)
    } else continue
    end = epochMs(event.timestamp) ?? end
  }
  const fields = transcript.fields(null, [])
  const last = fields.llm_calls.findLast((call) => call.thread_id === null)
  const error = isAnswered && last?.error ? { name: 'api_error', message: last.error } : null
  const reported =
    totals && !totals.hasUnknownModelCost ? reportedBy({ ...totals, total_cost_usd: totals.totalCostUSD }) : null
  return blankRecord({
    ...fields,
    source: NAME,
    agent: 'claude-code',
    agent_version: version,
    status: error ? 'errored' : isAnswered ? 'passed' : 'killed',
    error,
    evidence: ['model_calls', 'tool_calls', 'threads'],
    // Older versions save some replies before their end, with an early count of output tokens.
    llm_calls: fields.llm_calls.map((call) =>
      priced(call, prices, usages.get(call.response_id), { countsAreStale: call.stop_reason === null }),
    ),
    output: last?.text || null,
    final_message: last?.text || null,
    wall_clock_ms: between(transcript.origin, end),
    cost_usd: reported?.cost_usd ?? null,
    reported,
    gaps: [...fields.gaps, ...missingSubagents(transcript, launches), ...missingWorkflows(transcript, main, sides)],
  })
}

const isUsed = ({ type }: Fields): boolean => type !== 'attachment' && type !== 'progress'

/** What the user types while the agent is at work is saved as an attachment. This gives it as a `user` line. */
function withQueuedPrompt(event: Fields): Fields {
  const { type, prompt, commandMode = 'prompt', isMeta, origin } = asFields(event.attachment)
  const isPrompt = type === 'queued_command' && commandMode === 'prompt'
  return isPrompt ? { ...event, type: 'user', message: { content: prompt }, isMeta, origin } : event
}

function reader(): TraceReader {
  const main: TraceEvent[] = []
  const sides = new Map<string, Sidechain>()
  /** The sidechain of each line, for versions that name no agent. */
  const chainOf = new Map<unknown, string>()

  return {
    push(value, line) {
      const event = withQueuedPrompt(asFields(value))
      if (event.isSidechain !== true) return void (isUsed(event) && main.push({ event, line }))
      const key = id(event.agentId) ?? chainOf.get(event.parentUuid) ?? id(event.uuid) ?? ''
      chainOf.set(event.uuid, key)
      if (!sides.has(key)) sides.set(key, { events: [] })
      if (isUsed(event)) sides.get(key)?.events.push({ event, line })
    },
    async readRelated(file, read) {
      const folder = dirname(file)
      const sessions = new Set([
        basename(file).replace(/\.[^.]*$/, ''),
        ...main.flatMap(({ event }) => id(event.sessionId) ?? []),
      ])
      const paths = [...sessions].flatMap((session) => {
        const cwd = join(folder, basename(session), 'subagents')
        return fastGlob
          .sync('**/agent-*.jsonl', { cwd, suppressErrors: true })
          .sort()
          .map((path) => join(cwd, path))
      })
      // Versions 2.0 kept these files beside the session's.
      const beside = launchesIn(main).map(([, { agentId }]) => join(folder, basename(`agent-${id(agentId)}.jsonl`)))
      for (const path of [...paths, ...beside]) {
        const key = basename(path).slice('agent-'.length, -'.jsonl'.length)
        const events = sides.has(key) ? undefined : await read(path)
        // Claude Code guesses the user's next prompt with an agent of its own, which is no part of the work.
        if (!events || key.startsWith('aprompt_suggestion')) continue
        const meta = await read(path.replace(/\.jsonl$/, '.meta.json'))
        sides.set(key, {
          events: events.filter(({ event }) => isUsed(event)),
          callId: id(meta?.[0]?.event.toolUseId),
          folder: basename(dirname(path)),
        })
      }
    },
    record(prices) {
      // A sub-agent's file that is read alone is a conversation of its own.
      const [only] = sides.values()
      return only && sides.size === 1 && main.length === 0
        ? recordOf(only.events, new Map(), prices)
        : recordOf(main, sides, prices)
    },
  }
}

/** Claude Code's session files. */
export const claudeCodeSession: TraceFormat = {
  name: NAME,
  recognises: (event) =>
    ('parentUuid' in event || 'sessionId' in event) &&
    (event.type === 'system' ||
      (TYPES.includes(event.type as string) && isObject(event.message) && 'content' in event.message)),
  types: { of: (event) => event.type, known: TYPES },
  split(event, line, traces) {
    if (!TYPES.includes(event.type as string)) return []
    const begins =
      traces === 0 ||
      (event.parentUuid === null && event.type === 'user' && event.isSidechain !== true && !event.isCompactSummary)
    return [{ traceId: begins ? id(event.sessionId) : null, event, line }]
  },
  reader,
}
