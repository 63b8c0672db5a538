// Harbor's Agent Trajectory Interchange Format. A step holds one reply together with the results of its calls.
import { dirname, resolve } from 'node:path'
import { UserError } from '../../errors/user-error.js'
import { rawMembers, rawSlice } from '../../json/raw.js'
import { isReallyInside } from '../../paths/paths.js'
import type { Block, Reported, RunRecord } from '../../record/schema.js'
import { oneLine } from '../../text/format.js'
import { asFields, asList, type Fields } from '../../wire/fields.js'
import { readMessages } from '../../wire/messages.js'
import { argumentsFrom, epochMs, id, jsonAt, num, objects, str, tokensWithin } from '../fields.js'
import type { TraceEvent, TraceFormat, TraceReader } from '../format.js'
import { incomplete, unseenSubagent } from '../gaps.js'
import { Conversation } from './conversation.js'
import { messageBlocks } from './message-blocks.js'

const NAME = 'atif'
const SIDECHAIN = 'sidechain'

/** Before version 1.7 a sub-agent was known by its session. */
const idOf = (one: Fields): string | null => id(one.trajectory_id ?? one.session_id)
const resultsOf = (step: Fields): Fields[] => objects(asFields(step.observation).results)

/** The other files that a trajectory names: those of sub-agents, and the one in which it goes on. */
function pathsIn(trajectory: Fields): string[] {
  const refs = objects(trajectory.steps)
    .flatMap(resultsOf)
    .flatMap((result) => objects(result.subagent_trajectory_ref))
  return [
    ...[...refs.map((ref) => ref.trajectory_path), trajectory.continued_trajectory_ref].flatMap(
      (path) => str(path) || [],
    ),
    ...objects(trajectory.subagent_trajectories).flatMap(pathsIn),
  ]
}

function reportedBy({ final_metrics }: Fields): Reported | null {
  const totals = asFields(final_metrics)
  const cost_usd = num(totals.total_cost_usd)
  const written = num(asFields(totals.extra).total_cache_creation_input_tokens)
  const tokens = tokensWithin(
    num(totals.total_prompt_tokens),
    num(totals.total_completion_tokens),
    num(totals.total_cached_tokens),
    written,
  )
  if (cost_usd === null && tokens.input_tokens === null) return null
  const token_usage = {
    input: tokens.input_tokens,
    output: tokens.output_tokens,
    cache_read: tokens.cache_read_input_tokens,
    cache_create: written,
  }
  return { cost_usd, num_turns: null, token_usage, per_model_usage: null }
}

function recordOf(root: TraceEvent, files: ReadonlyMap<string, TraceEvent>): RunRecord {
  const talk = new Conversation(NAME)
  const read = new Set<Fields>()

  const takeReply = (step: Fields, source: string, agent: Fields, thread: string | null, at: number | null): void => {
    const metrics = asFields(step.metrics)
    const written = num(asFields(metrics.extra).cache_creation_input_tokens)
    const call = {
      model: str(step.model_name ?? agent.model_name),
      tools: agent.tool_definitions ?? null,
      ...tokensWithin(num(metrics.prompt_tokens), num(metrics.completion_tokens), num(metrics.cached_tokens), written),
      cost_usd: num(metrics.cost_usd),
      started_at_ms: at,
      thread_id: thread,
    }
    const asked = objects(step.tool_calls).map((one, nth): Block & { type: 'tool_call' } => ({
      type: 'tool_call',
      call_id: id(one.tool_call_id),
      name: str(one.function_name) ?? 'unknown',
      arguments_raw: str(one.arguments) ?? jsonAt(one.arguments, source, 'tool_calls', nth, 'arguments'),
    }))
    // A step that called no model is the harness's own dispatch of tools.
    if (num(step.llm_call_count) === 0 && asked.length > 0)
      for (const { call_id, name, arguments_raw } of asked)
        talk.call({ call_id, name, ...argumentsFrom(arguments_raw), started_at_ms: at, thread_id: thread })
    else
      talk.say(talk.reply(call), [
        ...messageBlocks({ content: step.message, reasoning_content: step.reasoning_content }),
        ...asked,
      ])
    if ((num(step.llm_call_count) ?? 1) > 1)
      talk.gaps.push(incomplete(`Step ${id(step.step_id)} sums up several model calls, which count as one.`))
    const results = resultsOf(step).filter((result) => result.source_call_id || 'content' in result)
    if (asked.length === 0 && results.some((result) => !result.subagent_trajectory_ref))
      talk.gaps.push(
        incomplete(`Step ${id(step.step_id)} has an observation and no tool call, so the agent acted in another way.`),
      )
    for (const { source_call_id, content } of asked.length > 0 ? results : []) {
      // One screen of a terminal answers all the commands of a step, and came after the last.
      const callId = id(source_call_id) ?? (results.length < asked.length ? (asked.at(-1)?.call_id ?? null) : null)
      if (callId !== null || talk.waitingFor({ callId, thread })) talk.result({ callId, content, thread })
    }
  }

  const takeSubagent = (found: TraceEvent | undefined, name: string, parent: string | null): void => {
    if (!found) return void talk.gaps.push(unseenSubagent(name))
    if (read.has(found.event)) return
    const thread = talk.threads.some((one) => one.id === name) ? `${name}/${talk.threads.length}` : name
    const label = str(asFields(found.event.agent).name)
    talk.threads.push({ id: thread, label, parent_id: parent, started_at_ms: null, duration_ms: null })
    take(found, thread)
  }

  const take = ({ event: trajectory, line }: TraceEvent, thread: string | null): void => {
    read.add(trajectory)
    const sourcesOf = (key: string): string[] =>
      /\d{16}/.test(line) ? rawMembers(rawSlice(line, [key])?.text ?? '').map(({ text }) => text) : []
    const [sources, inner] = [sourcesOf('steps'), sourcesOf('subagent_trajectories')]
    const embedded = objects(trajectory.subagent_trajectories).map((event, at) => ({ event, line: inner[at] ?? '' }))
    for (const [nth, step] of asList(trajectory.steps).map(asFields).entries()) {
      if (step.is_copied_context === true) continue
      const at = talk.time(epochMs(step.timestamp))
      // Harbor keeps the steps of Claude Code's sub-agents among the others, and marks them.
      const own = thread ?? (asFields(step.extra).is_sidechain === true ? SIDECHAIN : null)
      if (own === SIDECHAIN && !talk.threads.some((one) => one.id === own))
        talk.threads.push({ id: own, label: null, parent_id: null, started_at_ms: at, duration_ms: null })
      if (step.source === 'agent') takeReply(step, sources[nth] ?? '', asFields(trajectory.agent), own, at)
      if (step.source === 'user' && own === null)
        talk.user(readMessages([{ content: step.message }])[0]?.text ?? '', at)
      for (const ref of resultsOf(step).flatMap((result) => objects(result.subagent_trajectory_ref))) {
        const inside = embedded.find(({ event }) => idOf(event) !== null && idOf(event) === idOf(ref))
        const name = idOf(ref) ?? id(ref.trajectory_path) ?? `of step ${id(step.step_id)}`
        takeSubagent(inside ?? files.get(str(ref.trajectory_path) ?? ''), name, thread)
      }
    }
    for (const one of embedded) takeSubagent(one, idOf(one.event) ?? 'sub-agent', thread)
    const rest = str(trajectory.continued_trajectory_ref)
    const next = files.get(rest ?? '')
    if (next && !read.has(next.event)) take(next, thread)
    else if (rest) talk.gaps.push(incomplete(`The trajectory goes on in ${rest}, which is not beside it.`))
  }

  take(root, null)
  const agent = asFields(root.event.agent)
  // The totals of a first file leave out the rest.
  const reported = root.event.continued_trajectory_ref ? null : reportedBy(root.event)
  return talk.record({
    agent: str(agent.name),
    agent_version: str(agent.version),
    reported,
    cost_usd: reported?.cost_usd ?? null,
  })
}

function reader(): TraceReader {
  const files = new Map<string, TraceEvent>()
  let root: TraceEvent = { event: {}, line: '' }
  return {
    push(event, line) {
      root = { event: asFields(event), line }
    },
    async readRelated(file, read) {
      const paths = new Set(pathsIn(root.event))
      for (const path of paths) {
        // Someone else's trace must not bring a file from outside its folder into a run.
        const related = resolve(dirname(file), path)
        if (!isReallyInside(dirname(file), related)) continue
        const [found] = (await read(related)) ?? []
        if (!found || !atif.recognises(found.event)) continue
        files.set(path, found)
        for (const more of pathsIn(found.event)) paths.add(more)
      }
    },
    record: () => recordOf(root, files),
  }
}

/** ATIF, versions 1.x. */
export const atif: TraceFormat = {
  name: NAME,
  recognises: (event) => str(event.schema_version)?.startsWith('ATIF-') ?? false,
  split(event, line, traces) {
    if (!str(event.schema_version)?.startsWith('ATIF-v1.'))
      throw new UserError(
        `its schema_version is "${oneLine(str(event.schema_version) ?? '')}", and only ATIF-v1 can be read.`,
      )
    if (asList(event.steps).length === 0) throw new UserError('the trajectory has no steps.')
    const bad = asList(event.steps)
      .map(asFields)
      .findIndex(
        ({ source, tool_calls }) =>
          !['system', 'user', 'agent'].includes(source as string) || !Array.isArray(tool_calls ?? []),
      )
    if (bad !== -1)
      throw new UserError(`step ${bad + 1} needs a "source" of system, user or agent, and a list for any "tool_calls".`)
    // A session id names a run, which several trajectories may share.
    return [{ traceId: id(event.trajectory_id) ?? String(traces + 1), event, line }]
  },
  reader,
}
