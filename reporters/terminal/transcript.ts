import colors from 'picocolors'
import { gapsOf } from '../../src/record/gaps.js'
import { recordPath } from '../../src/record/location.js'
import { costOf } from '../../src/record/metrics.js'
import { replyOf } from '../../src/record/reply.js'
import type { LlmCall, RunRecord, ToolCall, Turn } from '../../src/record/schema.js'
import { placeCalls, turnFinder } from '../../src/record/turn-calls.js'
import { asText, dollars, duration, oneLine, plural, printable, shorten } from '../../src/text/format.js'
import { readMessages } from '../../src/wire/messages.js'
import { labelled } from './summary.js'

type LabelledRows = [label: string, rows: string | string[]]

const ENDINGS = {
  user: 'by the user',
  max_turns: 'at maxTurns',
  agent_error: "by the agent's error",
  user_error: "by the user's error",
}

/** One attempt as a conversation. Each value is cut to `limit` characters. */
export function transcript(record: RunRecord, limit: number): string {
  const show = (value: unknown): string => printable(shorten(asText(value), limit))
  const json = (value: unknown): string => show(JSON.stringify(value))
  const thread = (id: string | null): string =>
    id === null ? '' : colors.dim(` [${oneLine(record.threads.find((one) => one.id === id)?.label ?? id)}]`)

  const turns = record.turns.length > 1 || record.conversations.length > 0 ? placeCalls(record) : []
  const replies = turns.map((one) => (one.error ? null : replyOf(record, one).text))
  const replyAfter = new Map(turns.map((one, at) => [one.llm_calls?.at(-1), replies[at]]))

  const tool = (call: ToolCall): LabelledRows => [
    'Tool',
    [
      colors.bold(oneLine(call.name)) +
        thread(call.thread_id) +
        (call.duration_ms === null ? '' : colors.dim(` ${duration(call.duration_ms)}`)) +
        (call.answered_by === null || call.answered_by === 'handler'
          ? ''
          : colors.yellow(` (answered by ${call.answered_by})`)),
      call.arguments_raw === null
        ? []
        : `${call.arguments_verbatim ? 'raw     ' : 'sent    '}  ${show(call.arguments_raw)}`,
      call.approval ? `approval  ${call.approval}` : [],
      call.handler_observed ? `received  ${json(call.arguments_received)}` : [],
      call.error === null
        ? `result    ${call.completed ? show(call.result_raw) : '(none recorded)'}`
        : colors.red(`error     ${show(call.error)}`),
    ].flat(),
  ]
  const model = (call: LlmCall, index: number): LabelledRows[] => {
    const facts = [
      oneLine(call.model ?? call.requested_model ?? 'unknown model'),
      call.stop_reason === null ? [] : oneLine(call.stop_reason),
      call.output_tokens === null ? [] : `${call.input_tokens ?? '?'} in, ${call.output_tokens} out`,
      call.duration_ms === null ? [] : duration(call.duration_ms),
      call.retries > 0 ? `retried ${plural(call.retries, 'time')}` : [],
      call.replayed ? 'replayed' : [],
      call.unpriced ? `no cost: ${oneLine(call.unpriced.reason, 200)}` : [],
    ]
    const said = call.response_blocks.flatMap((block) => {
      if (block.type === 'reasoning') return colors.dim(`(reasoning) ${show(block.text ?? '')}`)
      if (block.type === 'server_tool') return colors.dim(`(server tool) ${oneLine(block.name ?? '')}`)
      if (block.type === 'text' && block.text === replyAfter.get(index)) return []
      return block.type === 'text' || block.type === 'refusal' ? show(block.text) : []
    })
    const head = colors.dim(facts.flat().join(' · ')) + thread(call.thread_id)
    const rows = [head, ...said, ...(call.error === null ? [] : [colors.red(show(call.error))])]
    return [[`Model ${index + 1}`, rows], ...record.tool_calls.filter((one) => one.llm_call === index).map(tool)]
  }

  const turnsAt = turnFinder(turns)
  const handoffs = (at: number | undefined): LabelledRows => [
    'Handoff',
    record.handoffs
      .filter((one) => turnsAt(one.at_ms)[0] === at)
      .map(({ from, to }) => oneLine(`${from ?? '?'} → ${to}`)),
  ]
  /** These model calls, each with the tools that it asked for, and then the tools among these that none asked for. */
  const calls = (models: number[], tools: number[]): LabelledRows[] => [
    ...models.flatMap((index) => model(record.llm_calls[index] as LlmCall, index)),
    ...tools
      .flatMap((index) => record.tool_calls[index] ?? [])
      .filter((call) => call.llm_call === null)
      .map(tool),
  ]
  const turn = (one: Turn, at: number): LabelledRows[] => [
    [`Turn ${at + 1}`, colors.bold(show(one.input))],
    ...calls(one.llm_calls ?? [], one.tool_calls ?? []),
    handoffs(at),
    ['Reply', one.error ? colors.red(show(one.error.message)) : show(replies[at] ?? '(no text)')],
  ]
  const outsideTurns = (list: 'llm_calls' | 'tool_calls'): number[] => {
    const placed = new Set(turns.flatMap((one) => one[list] ?? []))
    return [...record[list].keys()].filter((index) => !placed.has(index))
  }

  const input =
    record.input ??
    readMessages(record.llm_calls[0]?.request_messages ?? []).findLast(({ role }) => role === 'user')?.text
  const mark = (pass: boolean): string => (pass ? colors.green('✓') : colors.red('✗'))
  const paint = record.status === 'passed' ? colors.green : record.status === 'skipped' ? colors.yellow : colors.red
  const title = `${colors.bold(oneLine(record.case_id, 500))}  ${paint(record.status)}`
  const facts = `trial ${record.trial} of ${record.trials}, attempt ${record.attempt}, ${duration(record.wall_clock_ms)}, cost ${dollars(record.cost_usd)}`
  return `${title}  ${colors.dim(facts)}\n\n${labelled([
    ['Input', input === undefined || turns.length > 0 ? [] : show(input)],
    [
      'Command',
      record.steps.map(
        (step) =>
          `${show([step.command, ...step.args].join(' '))} → exit ${step.exit_code ?? step.signal ?? 'unknown'}`,
      ),
    ],
    ...calls(outsideTurns('llm_calls'), outsideTurns('tool_calls')),
    handoffs(undefined),
    ...turns.flatMap(turn),
    [
      'Ended',
      record.conversations.map(
        ({ ended_by, reason }) => `${ended_by ? ENDINGS[ended_by] : 'never'}${reason ? `: ${show(reason)}` : ''}`,
      ),
    ],
    ['State', Object.entries(record.state).map(([name, value]) => `${oneLine(name)}: ${json(value)}`)],
    [
      'Test calls',
      record.test_calls.length > 0
        ? `${plural(record.test_calls.length, 'model call')}, ${dollars(costOf(record.test_calls))}`
        : [],
    ],
    [
      'Also called',
      record.auxiliary_calls.map(({ protocol, requested_model, cost_usd, unpriced, error }) =>
        oneLine(
          [protocol, requested_model, error ?? (unpriced ? `no cost: ${unpriced.reason}` : dollars(cost_usd))]
            .filter(Boolean)
            .join(' · '),
          300,
        ),
      ),
    ],
    [
      'Output',
      record.final_message === null || (turns.length > 0 && record.final_message === replies.at(-1))
        ? []
        : show(record.final_message),
    ],
    [
      'Files',
      [...record.artifacts, ...record.modified_files].map(
        (file) => `${file.change ?? 'artifact'} ${oneLine(file.path)}`,
      ),
    ],
    [
      'Checks',
      record.assertions.map(
        (one) =>
          `${mark(one.pass)} ${one.turn ? `turn ${one.turn}: ` : ''}${one.negated ? 'not.' : ''}${oneLine(`${one.matcher}(${JSON.stringify(one.args).slice(1, -1)})`)}`,
      ),
    ],
    [
      'Judges',
      record.gradings
        .filter((one) => !one.injection_probe)
        .map(
          (one) => `${mark(one.verdict === 'PASS')} ${oneLine(one.grader)} ${one.verdict}: ${show(one.evidence ?? '')}`,
        ),
    ],
    ['Error', record.error ? colors.red(show(record.error.message.replace(/\n\nRecord: .*$/, ''))) : []],
    ['Skipped', record.skip_reason === null ? [] : show(record.skip_reason)],
    ['Gap', gapsOf(record).map(({ detail }) => colors.yellow(show(detail)))],
    ['Warning', record.warnings.map((warning) => colors.yellow(show(warning)))],
    ['Record', printable(recordPath(record) ?? '')],
  ])}`
}
