import { isObject, rawMembers, rawSlice } from '../../../json/raw.js'
import { blankLlmCall } from '../../../record/blank.js'
import type { LlmCall, RunRecord } from '../../../record/schema.js'
import { asText } from '../../../text/format.js'
import { asFields, asList, type Fields } from '../../../wire/fields.js'
import { readMessages } from '../../../wire/messages.js'
import { argumentsFrom, between, epochMs, id, num, objects, str, textOfBlocks, tokensWithin } from '../../fields.js'
import { incomplete, resultWithoutCall } from '../../gaps.js'
import { startsInRequests } from '../../turns.js'
import { Conversation, type ToolOutcome } from '../conversation.js'
import { messageBlocks } from '../message-blocks.js'
import { gradingsOf } from '../scores.js'

/** Providers that run the model on the user's own machine, where it has no list price. */
const LOCAL = /^(?:ollama|hf|vllm|sglang|llama-cpp-python|transformer_lens|mockllm)\//

/** Long text is kept once, under `attachments`. Older logs point to it with `tc://`. */
function resolved(value: unknown, attachments: Fields): unknown {
  if (typeof value === 'string') return str(attachments[/^(?:attachment|tc):\/\/(.+)/.exec(value)?.[1] ?? '']) ?? value
  if (Array.isArray(value)) return value.map((one) => resolved(one, attachments))
  if (!isObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, one]) => [key, resolved(one, attachments)]))
}

/** Whose an event is: a scorer's, a sub-agent's, or else the main agent's. */
interface Owner {
  scorer: string | null
  thread: string | null
  /** The agent or tool whose span this is inside. */
  inside: { name: string | null; id: string; isTool: boolean } | null
}

interface PlacedEvent {
  event: Fields
  owner: Owner
  source: string
}

/** The model and tool events in order. Older logs nest events in tool events, and mark scorers with steps. */
function placed(events: readonly Fields[], sources: readonly string[], top: Owner, talk: Conversation): PlacedEvent[] {
  const spans = new Map<unknown, Owner>()
  let base = top
  const entered = (outer: Owner, id: string, label: string | null): string => {
    if (!talk.threads.some((thread) => thread.id === id))
      talk.threads.push({ id, label, parent_id: outer.thread, started_at_ms: null, duration_ms: null })
    return id
  }
  return events.flatMap((event, at): PlacedEvent[] => {
    const [name, type] = [str(event.name), event.type]
    if (event.event === 'step' && type === 'scorer') base = event.action === 'begin' ? { ...top, scorer: name } : top
    if (event.event === 'span_begin') {
      const outer = spans.get(event.parent_id) ?? base
      const self = { name, id: id(event.id) ?? '', isTool: type !== 'agent' }
      const isSubagent = type === 'agent' && outer.inside !== null && outer.scorer === null
      spans.set(event.id, {
        scorer: type === 'scorer' || type === 'scorers' ? (name ?? 'scorer') : outer.scorer,
        thread: isSubagent ? entered(outer, self.id, name) : outer.thread,
        inside: type === 'agent' || type === 'tool' || type === 'handoff' ? self : outer.inside,
      })
    }
    let owner = spans.get(event.span_id) ?? base
    // A tool that calls a model is a sub-agent too. The tool's own event is inside its span, and is not the sub-agent's.
    if (owner.inside?.isTool && owner.scorer === null && event.event === 'model') {
      owner = {
        ...owner,
        thread: entered(owner, owner.inside.id, owner.inside.name),
        inside: { ...owner.inside, isTool: false },
      }
    }
    const inside = { name: str(event.function ?? event.name), id: id(event.id ?? event.uuid) ?? `${at}`, isTool: true }
    const nested = placed(objects(event.events), [], event.event === 'tool' ? { ...owner, inside } : owner, talk)
    return event.event === 'model' || event.event === 'tool'
      ? [{ event, owner, source: sources[at] ?? '' }, ...nested]
      : nested
  })
}

function callOf(event: Fields, request: unknown[], task: Fields): Partial<LlmCall> {
  const [output, config] = [asFields(event.output), asFields(event.config)]
  const usage = asFields(output.usage)
  const [input, written, read] = [
    usage.input_tokens,
    usage.input_tokens_cache_write,
    usage.input_tokens_cache_read,
  ].map(num)
  const tokens = tokensWithin(input ?? null, num(usage.output_tokens), read ?? null, written ?? null)
  // Older versions passed on OpenAI's input count, which includes cached tokens. The total tells.
  const isWithin = num(usage.total_tokens) === (input ?? 0) + (tokens.output_tokens ?? 0)
  const requested = str(event.model)
  return {
    protocol: 'inspect',
    url: requested === task.model ? str(task.model_base_url) : null,
    model: LOCAL.test(requested ?? '') ? requested : str(output.model) || requested,
    requested_model: requested,
    system: objects(request).find(({ role }) => role === 'system')?.content ?? null,
    tools: event.tools ?? null,
    settings: config,
    temperature: num(config.temperature),
    max_tokens: num(config.max_tokens),
    seed: num(config.seed),
    request_messages: request,
    stop_reason: str(asFields(asList(output.choices)[0]).stop_reason),
    ...tokens,
    input_tokens: isWithin ? tokens.input_tokens : (input ?? null),
    cost_usd: num(usage.total_cost),
    replayed: event.cache === 'read',
    duration_ms: between(epochMs(event.timestamp), epochMs(event.completed)),
    error: str(event.error ?? output.error),
  }
}

const errorIn = ({ error }: Fields): string | null => (error ? asText(asFields(error).message ?? error) : null)

/** Gives waiting calls the results in a history. An agent that runs its own tools leaves no tool events. */
function takeResults(talk: Conversation, messages: readonly unknown[], thread: string | null): void {
  const all = objects(messages)
  for (const message of all.slice(
    all.findLastIndex(({ role, tool_calls }) => role === 'assistant' && tool_calls) + 1,
  )) {
    const outcome = { callId: id(message.tool_call_id), content: message.content, error: errorIn(message), thread }
    if (message.role === 'tool' && talk.waitingFor(outcome)) talk.result(outcome)
  }
}

function takeTool(talk: Conversation, event: Fields, thread: string | null, at: number | null): void {
  const outcome: ToolOutcome = { callId: id(event.id), content: event.result, error: errorIn(event), thread }
  const isAsked = (one: string | null): boolean => talk.waitingFor({ ...outcome, thread: one }) !== undefined
  // The event may be in the span of the sub-agent that the call started.
  outcome.thread = [...[thread, null, ...talk.threads.map((one) => one.id)].filter(isAsked), thread][0] ?? null
  const call =
    talk.waitingFor(outcome) ??
    talk.call({
      call_id: outcome.callId,
      name: str(event.function) ?? 'unknown',
      ...argumentsFrom(JSON.stringify(event.arguments ?? {})),
      thread_id: thread,
    })
  call.started_at_ms = at
  if (event.pending) return
  talk.result({ ...outcome, at: talk.time(epochMs(event.completed)) })
  const { type } = asFields(event.error)
  call.answered_by = type === 'approval' ? 'denial' : type === 'parsing' ? null : 'handler'
}

/** For a log without model events. */
function takeMessages(talk: Conversation, messages: readonly Fields[], model: string | null): void {
  for (const [at, message] of messages.entries()) {
    if (message.role === 'user') talk.user(readMessages([message])[0]?.text ?? '')
    if (message.source === 'input') continue
    if (message.role === 'tool')
      talk.result({ callId: id(message.tool_call_id), content: message.content, error: errorIn(message) })
    if (message.role === 'assistant')
      talk.say(
        talk.reply({ model: str(message.model) ?? model, request_messages: messages.slice(0, at) }),
        messageBlocks(message),
      )
  }
}

/** The record of one sample in one epoch. `line` is the sample's JSON text. */
export function recordOfSample(log: Fields, stored: Fields, line: string): RunRecord {
  const old = asFields(stored.transcript)
  const attachments = asFields(stored.attachments ?? old.content)
  const sample = asFields(resolved(stored, attachments))
  const task = asFields(log.eval)
  const talk = new Conversation('inspect')
  const pool = asList(asFields(sample.events_data).messages ?? sample.message_pool)
  const sources = rawMembers(rawSlice(line, ['events'])?.text ?? '').map(({ text }) => text)
  const top = { scorer: null, thread: null, inside: null }
  const events = placed(objects(sample.events ?? asFields(sample.transcript).events), sources, top, talk)
  const judge_calls: LlmCall[] = []
  const hasReplies = events.some(({ event, owner }) => event.event === 'model' && owner.scorer === null)
  if (!hasReplies) takeMessages(talk, objects(sample.messages), str(task.model))
  for (const { event, owner, source } of events) {
    const now = (): number | null => talk.time(epochMs(event.timestamp))
    if (event.event === 'tool') {
      const isKnown = !hasReplies && talk.toolCalls.some((call) => call.call_id === id(event.id))
      if (owner.scorer === null && !isKnown) takeTool(talk, event, owner.thread, now())
      continue
    }
    const ranges = asList(event.input_refs).map((range) => asList(range).map((end) => num(end) ?? 0))
    const request = [...asList(event.input), ...ranges.flatMap(([from, to]) => pool.slice(from, to))]
    const reply = asFields(asFields(asList(asFields(event.output).choices)[0]).message)
    // Text that was kept as an attachment is not in the source.
    const blocks = messageBlocks(reply, /"(?:attachment|tc):\/\//.test(source) ? '' : source, [
      'output',
      'choices',
      0,
      'message',
    ])
    const call = callOf(event, request, task)
    if (owner.scorer !== null) {
      judge_calls.push(
        blankLlmCall({ ...call, response_blocks: blocks, text: textOfBlocks(blocks), judge: owner.scorer }),
      )
      continue
    }
    takeResults(talk, request, owner.thread)
    talk.say(talk.reply({ ...call, started_at_ms: now(), thread_id: owner.thread }), blocks)
    talk.time(epochMs(event.completed))
  }
  takeResults(talk, asList(sample.messages), null)
  if (hasReplies) talk.starts.push(...startsInRequests(talk.llmCalls))

  const seen = new Set(talk.toolCalls.map((call) => call.call_id))
  for (const { role, source, tool_call_id, tool_calls } of objects(sample.messages)) {
    if (source === 'input') continue
    if (role === 'tool' && tool_call_id && !seen.has(id(tool_call_id)))
      talk.gaps.push(resultWithoutCall(id(tool_call_id)))
    // A solver can add a reply that it got without Inspect's model API.
    for (const call of objects(tool_calls).filter((one) => !seen.has(id(one.id)))) {
      talk.gaps.push(incomplete(`The sample's messages hold a call of ${id(call.function)} that its events lack.`))
      seen.add(id(call.id))
    }
  }
  const last = objects(sample.messages).findLast(({ role }) => role === 'assistant')
  const graded_at = new Date(
    epochMs(sample.completed_at ?? asFields(log.stats).completed_at ?? task.created) ?? 0,
  ).toISOString()
  const scores = Object.entries(asFields(sample.scores ?? (sample.score && { score: sample.score })))
  const [failure, limit] = [errorIn(sample), asFields(sample.limit)]
  return talk.record({
    case_id: `${id(task.task)}/${id(sample.id)}`,
    trial: num(sample.epoch) ?? 1,
    agent: str(task.solver),
    status: failure === null ? 'passed' : 'errored',
    error: failure === null ? null : { name: 'Error', message: failure },
    expected: sample.target || null,
    annotations: Object.keys(asFields(sample.metadata)).length > 0 ? asFields(sample.metadata) : null,
    ...(last && { final_message: textOfBlocks(messageBlocks(last)) || null }),
    judge_calls,
    gradings: scores.flatMap(([name, score]) =>
      gradingsOf(name, asFields(score).value, {
        graded_at,
        evidence: str(asFields(score).explanation),
        judge_type: judge_calls.some((call) => call.judge === name) ? 'llm' : 'code',
      }),
    ),
    warnings: [
      ...(limit.type ? [`Inspect stopped the sample at its ${id(limit.type)} limit.`] : []),
      ...(log.status === 'success'
        ? []
        : [`The Inspect log's status is "${str(log.status) ?? 'started'}", so samples may be missing.`]),
    ],
  })
}
