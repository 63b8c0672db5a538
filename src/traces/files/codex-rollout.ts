// What Codex keeps in ~/.codex/sessions. `response_item` lines hold what the model said and was told. `event_msg`
// lines repeat that for the screen, so they serve only for what the user typed, usage, and how a turn ended.
import { basename, dirname, join } from 'node:path'
import fastGlob from 'fast-glob'
import { isObject, tryParse } from '../../json/raw.js'
import type { LlmCall, RunRecord, StoredError, ToolCall } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import { asFields, type Fields } from '../../wire/fields.js'
import { readMessages } from '../../wire/messages.js'
import { codexTokens } from '../codex.js'
import { argumentsFrom, epochMs, id, num, str, textOfBlocks } from '../fields.js'
import type { TraceEvent, TraceFormat, TraceReader } from '../format.js'
import { incomplete, unseenSubagent } from '../gaps.js'
import { Conversation } from './conversation.js'
import { isResponsesItem, messageBlocks } from './message-blocks.js'
import { type ThreadEvent, timed } from './time-order.js'

const NAME = 'codex-rollout'
const TYPES = ['session_meta', 'response_item', 'event_msg', 'turn_context', 'compacted', 'token_usage_record']
/** Context that Codex sends under the user's role. */
const CONTEXT = /^\s*(?:<([a-z_]+)[ >][\s\S]*<\/\1>\s*$|# AGENTS\.md instructions)/

/** Before 0.32 a line was the item itself. */
const itemOf = (event: Fields): Fields =>
  event.type === 'response_item' ? asFields(event.payload) : event.payload === undefined ? event : {}

function typedIn({ type, payload }: Fields): string | null {
  const { type: kind, message, item } = type === 'event_msg' ? asFields(payload) : ({} as Fields)
  if (kind === 'user_message')
    return CONTEXT.test(str(message) ?? '') &&
      asFields(payload).kind !== undefined &&
      asFields(payload).kind !== 'plain'
      ? null
      : str(message)
  return kind === 'item_completed' && asFields(item).type === 'UserMessage' ? textOf(asFields(item)) : null
}

const textOf = ({ content }: Fields): string => readMessages([{ role: 'user', content }])[0]?.text ?? ''

function usageIn({ type, payload }: Fields): { last: Fields; total: Fields } | null {
  const { info, usage, thread_token_usage } = asFields(payload)
  if (type === 'token_usage_record') return { last: asFields(usage), total: asFields(thread_token_usage) }
  return isObject(info) ? { last: asFields(info.last_token_usage), total: asFields(info.total_token_usage) } : null
}

function failureOf(output: unknown): string | null {
  const text = str(output) ?? ''
  const stated = /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(text.split('\nOutput:', 1)[0] ?? '')?.[1]
  const code = num(stated ?? asFields(asFields(tryParse(text)).metadata).exit_code)
  return code ? `The command exited with code ${code}.` : null
}

/** A tool that the code of an `exec` call used. Only the screen's events show it. */
function nestedCall(item: Fields): { name: string; args: unknown; result: unknown } | undefined {
  if (item.type === 'FileChange') return { name: 'apply_patch', args: { changes: item.changes }, result: item.stdout }
  if (item.type === 'McpToolCall')
    return { name: `mcp__${str(item.server)}__${str(item.tool)}`, args: item.arguments, result: item.result }
  if (item.type !== 'CommandExecution') return undefined
  return { name: 'exec_command', args: { cmd: [item.command].flat().at(-1) }, result: item.aggregated_output }
}

/** Newer versions keep an MCP tool's server in `namespace`. Older ones, and the stream, have it in the name. */
function withFullName(item: Fields): Fields {
  const [space, name] = [str(item.namespace) ?? '', str(item.name) ?? '']
  if (!space.startsWith('mcp__') || name.startsWith(space)) return item
  return { ...item, name: `${space.replace(/__$/, '')}${name.startsWith('_') ? '' : '__'}${name}` }
}

/** The ids of the sub-agents that a rollout started. */
function subagentsIn(events: readonly TraceEvent[]): Set<string> {
  const spawns = new Set(
    events.map(({ event }) => itemOf(event)).flatMap((item) => (item.name === 'spawn_agent' ? [item.call_id] : [])),
  )
  const ids = events.flatMap(({ event }) => {
    const payload = asFields(event.payload)
    const activity = asFields(payload.item ?? payload)
    const answer = spawns.has(payload.call_id) ? asFields(tryParse(str(payload.output) ?? '')) : {}
    return id(activity.kind === 'started' ? activity.agent_thread_id : (payload.new_thread_id ?? answer.agent_id)) ?? []
  })
  return new Set(ids)
}

/** Reads the lines of one agent into a conversation. */
class RolloutReader {
  /** How its last turn ended; undefined while it is at work. */
  ending: StoredError | null | undefined
  message: string | null = null
  readonly #talk: Conversation
  readonly #thread: string | null
  readonly #has: { typed: boolean; usage: boolean; endings: boolean }
  #model: string | null = null
  #reply: number | undefined
  #total: string | undefined
  /** Some versions write a reply's usage before the reply. */
  #early: Partial<LlmCall> | undefined
  /** The `exec` calls. Their code can run on after its first output, so its tools count for the latest. */
  readonly #scripts: { call: ToolCall; used: Set<string> }[] = []

  constructor(talk: Conversation, thread: string | null, events: readonly TraceEvent[]) {
    const has = (test: (event: Fields) => unknown): boolean => events.some(({ event }) => test(event))
    this.#talk = talk
    this.#thread = thread
    this.#has = {
      typed: has(typedIn),
      usage: has((event) => num(usageIn(event)?.last.input_tokens)),
      endings: has(({ payload }) => asFields(payload).type === 'task_started'),
    }
  }

  take({ event, line }: TraceEvent): void {
    const [payload, item] = [asFields(event.payload), itemOf(event)]
    const at = this.#talk.time(epochMs(event.timestamp))
    const said = !this.#has.typed && item.role === 'user' && !CONTEXT.test(textOf(item)) ? textOf(item) : null
    const [typed, usage] = [typedIn(event) ?? said, usageIn(event)]
    if (event.type === 'turn_context') this.#model = str(payload.model) ?? this.#model
    else if (usage) this.#takeUsage(usage.last, usage.total, str(payload.model))
    else if (typed !== null) {
      this.endReply()
      this.ending = undefined
      if (this.#thread === null) this.#talk.user(typed, at)
    } else if (event.type === 'event_msg') this.#takeEvent(payload, at)
    else if (/_(?:call|search)_output$/.test(str(item.type) ?? '')) this.#takeOutput(item, at)
    else if (item.role === 'assistant' || isResponsesItem(item)) this.#takeReply(item, line, at)
  }

  /** Usage that no reply took is that of a call which left no item, such as a compaction. */
  endReply(): void {
    if (this.#early) this.#talk.reply({ thread_id: this.#thread, ...this.#early })
    this.#early = undefined
    this.#reply = undefined
  }

  #takeUsage(last: Fields, total: Fields, model: string | null): void {
    // Codex repeats the last count whenever it has new rate limits.
    const key = `${num(total.input_tokens)} ${num(total.output_tokens)}`
    if (key === this.#total || !num(last.input_tokens)) return
    this.#total = key
    const counted = { ...codexTokens(last), model: model ?? this.#model }
    const call = this.#talk.llmCalls[this.#reply ?? -1]
    const isLate = call?.input_tokens === null
    if (isLate) Object.assign(call, counted)
    this.endReply()
    if (!isLate) this.#early = counted
  }

  #takeEvent(payload: Fields, at: number | null): void {
    const item = asFields(payload.item)
    const script = this.#scripts.at(-1)
    const nested = script && payload.type === 'item_completed' && item.source !== 'user_shell' && nestedCall(item)
    // A call that the model made itself has such an event too.
    if (nested && !this.#talk.toolCalls.findLast(({ call_id }) => call_id !== null && call_id === item.id)) {
      script.used.add(nested.name)
      this.#talk.call({
        call_id: id(item.id),
        name: nested.name,
        ...argumentsFrom(JSON.stringify(nested.args ?? {})),
        result_raw: nested.result ?? null,
        completed: true,
        error: num(item.exit_code)
          ? `The command exited with code ${num(item.exit_code)}.`
          : item.status === 'failed'
            ? 'The call failed.'
            : null,
        answered_by: item.status === 'declined' ? 'denial' : 'handler',
        started_at_ms: at,
        llm_call: script.call.llm_call,
        thread_id: this.#thread,
      })
    }
    // The reviewer has a rollout of its own, which this one does not name.
    if (payload.type === 'entered_review_mode' || item.type === 'EnteredReviewMode')
      this.#talk.gaps.push(unseenSubagent('of a review'))
    if (payload.type === 'task_started') this.ending = undefined
    else if (payload.type === 'turn_aborted')
      this.ending = { name: 'turn_aborted', message: `The turn was ${str(payload.reason) ?? 'aborted'}.` }
    else if (payload.type === 'task_complete')
      this.ending = payload.error
        ? { name: 'turn.failed', message: asText(asFields(payload.error).message ?? payload.error) }
        : null
  }

  #takeOutput(item: Fields, at: number | null): void {
    const content = item.output ?? item.tools
    this.#talk.result({
      callId: id(item.call_id),
      content,
      error: failureOf(content),
      at,
      thread: this.#thread,
    })
    if (!this.#has.usage) this.endReply()
  }

  /** The tools that the code of an `exec` call names, and that no event shows. */
  unshownTools(): string[] {
    return this.#scripts.flatMap(({ call, used }) =>
      [...(call.arguments_raw ?? '').matchAll(/\btools\s*(?:\.\s*(\w+)|\[)/g)]
        .map(([, name]) => name ?? 'a tool')
        .filter((name) => !used.has(name)),
    )
  }

  #takeReply(item: Fields, line: string, at: number | null): void {
    if (this.#reply === undefined) {
      this.#reply = this.#talk.reply({ model: this.#model, thread_id: this.#thread, started_at_ms: at, ...this.#early })
      this.#early = undefined
    }
    const blocks = messageBlocks(withFullName(item), line, ['payload'])
    const arguments_verbatim = typeof (item.arguments ?? item.input) === 'string'
    const [call] = this.#talk.say(this.#reply, blocks, { started_at_ms: at, arguments_verbatim })
    if (call?.name === 'exec' && item.type === 'custom_tool_call') this.#scripts.push({ call, used: new Set() })
    if (item.role === 'assistant') {
      this.message = textOfBlocks(blocks) || null
      ;(this.#talk.llmCalls[this.#reply] as LlmCall).text = this.message
    }
    if (!this.#has.endings) this.ending = item.role === 'assistant' && item.phase !== 'commentary' ? null : undefined
  }
}

/** A sub-agent's own lines. One that was forked begins with a copy of its parent's history. */
function ownLines(events: readonly TraceEvent[], parent: readonly TraceEvent[]): TraceEvent[] {
  const from = num(asFields(events[0]?.event.payload).subagent_history_start_ordinal)
  if (from !== null) return events.filter(({ event }) => (num(event.ordinal) ?? from) >= from)
  const inherited = new Set(parent.flatMap(({ event }) => id(itemOf(event).call_id) ?? []))
  return events.slice(events.findLastIndex(({ event }) => inherited.has(id(itemOf(event).call_id) ?? '')) + 1)
}

interface Rollout {
  events: TraceEvent[]
  parent: string | null
  label: string | null
}

function recordOf(rollouts: ReadonlyMap<string | null, Rollout>): RunRecord {
  const talk = new Conversation(NAME)
  const agents = new Map([...rollouts].map(([thread, { events }]) => [thread, new RolloutReader(talk, thread, events)]))
  const lines: ThreadEvent[] = [...rollouts].flatMap(([thread, { events }]) => timed(events, thread))
  for (const one of lines.sort((a, b) => a.order - b.order)) agents.get(one.thread)?.take(one)
  for (const [thread, { events, parent, label }] of rollouts) {
    agents.get(thread)?.endReply()
    for (const name of agents.get(thread)?.unshownTools() ?? [])
      talk.gaps.push(incomplete(`The code of an exec call may have used ${name}, which the rollout does not show.`))
    const started = subagentsIn(events)
    // A spawn that went through answers with JSON, and one that failed with a sentence.
    const spawned = talk.toolCalls.filter(
      (call) => call.name === 'spawn_agent' && call.thread_id === thread && !/^[a-z]/i.test(str(call.result_raw) ?? ''),
    )
    if (spawned.length > started.size) talk.gaps.push(unseenSubagent('of a spawn_agent call'))
    for (const child of started) if (agents.get(child)?.ending === undefined) talk.gaps.push(unseenSubagent(child))
    if (thread !== null)
      talk.threads.push({ id: thread, label, parent_id: parent, started_at_ms: null, duration_ms: null })
  }
  const meta = asFields(rollouts.get(null)?.events[0]?.event.payload)
  if (meta.history_base)
    talk.gaps.push(incomplete('The rollout goes on from the history of another, which it does not hold.'))
  const { ending, message = null } = agents.get(null) ?? {}
  return talk.record({
    agent: 'codex',
    agent_version: str(meta.cli_version),
    status: ending === undefined ? 'killed' : ending ? 'errored' : 'passed',
    error: ending ?? null,
    final_message: message,
  })
}

/** A sub-agent's rollout is in the folder of the day on which it began, which need not be its parent's. */
function rolloutPath(file: string, thread: string): string | undefined {
  const name = `rollout-*-${fastGlob.escapePath(basename(thread) || '-')}.jsonl{,.zst}`
  const find = (cwd: string, pattern: string): string | undefined =>
    fastGlob.sync(pattern, { cwd, suppressErrors: true }).map((path) => join(cwd, path))[0]
  const day = dirname(file)
  return find(day, name) ?? (/\d{4}.\d\d.\d\d$/.test(day) ? find(join(day, '../../..'), `*/*/*/${name}`) : undefined)
}

function reader(): TraceReader {
  const main: TraceEvent[] = []
  const rollouts = new Map<string | null, Rollout>([[null, { events: main, parent: null, label: null }]])
  return {
    push: (event, line) => void main.push({ event: asFields(event), line }),
    async readRelated(file, read) {
      for (const [parent, { events }] of rollouts) {
        for (const thread of subagentsIn(events)) {
          const path = rolloutPath(file, thread)
          const found = path === undefined ? undefined : await read(path)
          if (!found) continue
          const meta = asFields(found[0]?.event.payload)
          const label = str(meta.agent_role ?? meta.agent_path ?? meta.agent_nickname)
          rollouts.set(thread, { events: ownLines(found, events), parent, label })
        }
      }
    },
    record() {
      // A sub-agent's rollout may be read alone.
      const own = [...main.slice(0, 1), ...ownLines(main, []).filter((one) => one !== main[0])]
      return recordOf(new Map(rollouts).set(null, { events: own, parent: null, label: null }))
    },
  }
}

/** Codex's rollout files. */
export const codexRollout: TraceFormat = {
  name: NAME,
  recognises: (event) =>
    (TYPES.includes(event.type as string) && isObject(event.payload)) ||
    event.record_type === 'state' ||
    (typeof event.id === 'string' && typeof event.timestamp === 'string' && 'instructions' in event),
  types: { of: (event) => event.type, known: TYPES },
  split(event, line, traces) {
    // A forked rollout repeats its parent's first line as its second.
    const begins = traces === 0 || event.ordinal === 0
    return [{ traceId: begins ? id(asFields(event.payload ?? event).id) : null, event, line }]
  },
  reader,
}
