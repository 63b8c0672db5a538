import type { JSX } from 'preact'
import { spansOf } from '../../../../src/record/metrics.js'
import type { LlmCall, RunRecord } from '../../../../src/record/schema.js'
import { duration, oneLine } from '../../../../src/text/format.js'
import { dotted, sentence } from '../format.js'
import { Section, useFirst } from '../parts.js'

const KINDS = {
  waiting: 'Until first token',
  model: 'Model',
  failed: 'Failed try',
  sleep: 'Retry sleep',
  tool: 'Tool or command',
  thread: 'Turn or thread',
}

type Bar = [kind: keyof typeof KINDS, start: number, end: number]

interface Lane {
  label: string
  /** The id of its entry in the conversation. */
  target?: string
  thread: string | null
  ms: number | null
  bars: Bar[]
}

function barsOfCall(call: LlmCall): Bar[] {
  const tries = spansOf(call)
  return tries.flatMap(([start, end], at): Bar[] => {
    const next = tries[at + 1]
    if (next)
      return [
        ['failed', start, end],
        ['sleep', end, next[0]],
      ]
    if (call.error !== null) return [['failed', start, end]]
    if (call.time_to_first_token_ms === null) return [['model', start, end]]
    const first = Math.min(end, start + call.time_to_first_token_ms)
    return [
      ['waiting', start, first],
      ['model', first, end],
    ]
  })
}

function lanesOf({ llm_calls, tool_calls, auxiliary_calls, steps, threads, turns }: RunRecord): Lane[] {
  const timed = (
    kind: Bar[0],
    { started_at_ms: start, duration_ms: ms }: Record<'started_at_ms' | 'duration_ms', number | null>,
  ) => ({
    ms,
    bars: start === null ? [] : [[kind, start, start + (ms ?? 0)] satisfies Bar],
  })
  const lanes: Lane[] = [
    ...(turns.length > 1 ? turns : []).map((one, at) => ({
      label: `Turn ${at + 1}`,
      target: `turn-${at}`,
      thread: null,
      ...timed('thread', one),
    })),
    ...threads.map((one) => ({ label: one.label ?? one.id, thread: one.parent_id, ...timed('thread', one) })),
    ...steps.map((one, at) => ({ label: one.command, target: `command-${at}`, thread: null, ...timed('tool', one) })),
    ...llm_calls.map((one, at) => ({
      label: `Model ${at + 1}`,
      target: `model-${at}`,
      thread: one.thread_id,
      ms: one.duration_ms,
      bars: barsOfCall(one),
    })),
    ...auxiliary_calls.map((one) => ({
      label: sentence(one.protocol ?? 'call'),
      thread: one.thread_id,
      ms: one.duration_ms,
      bars: barsOfCall(one),
    })),
    ...tool_calls.map((one, at) => ({
      label: one.name,
      target: `tool-${at}`,
      thread: one.thread_id,
      ...timed(one.error === null ? 'tool' : 'failed', one),
    })),
  ]
  return lanes.filter(({ bars }) => bars.length > 0).sort((a, b) => (a.bars[0]?.[1] ?? 0) - (b.bars[0]?.[1] ?? 0))
}

/** When each model call, tool and thread was at work. A lane leads to its entry in the conversation. */
export function Waterfall({ record }: { record: RunRecord }): JSX.Element | null {
  const all = lanesOf(record)
  const [lanes, more] = useFirst(all, 24)
  if (all.length === 0) return null
  const bars = all.flatMap((lane) => lane.bars)
  const from = all[0]?.bars[0]?.[1] ?? 0
  const total = bars.reduce((last, [, , end]) => Math.max(last, end - from), 1)
  const share = (ms: number): string => `${(100 * Math.max(0, ms)) / total}%`
  const depthOf = (thread: string | null, depth = 0): number =>
    thread === null || depth > 4
      ? depth
      : depthOf(record.threads.find(({ id }) => id === thread)?.parent_id ?? null, depth + 1)
  const legend = Object.entries(KINDS).filter(([kind]) => bars.some((bar) => bar[0] === kind))
  return (
    <Section
      title="Timeline"
      note={legend.map(([kind, name]) => (
        <span key={kind} class="legend">
          <i class={`bar ${kind}`} /> {name}
        </span>
      ))}
    >
      <div class="box waterfall">
        <div class="lane">
          <span />
          <span class="axis">
            <span>0</span>
            <span>{duration(total / 2)}</span>
            <span>{duration(total)}</span>
          </span>
        </div>
        {lanes.map(({ label, target, thread, ms, bars }, at) => (
          <button
            type="button"
            key={at}
            class={bars[0]?.[0] === 'thread' ? 'lane strong' : 'lane'}
            disabled={!target}
            title={dotted(...bars.map(([kind, start, end]) => `${KINDS[kind]} ${duration(end - start)}`))}
            onClick={() => {
              const entry = document.getElementById(target ?? '')
              entry?.scrollIntoView()
              entry?.focus({ preventScroll: true })
            }}
          >
            <span class="clipped" style={{ paddingLeft: `${depthOf(thread) * 12}px` }}>
              {oneLine(label)}
            </span>
            <span class="track">
              {bars.map(([kind, start, end], part) => (
                <i key={part} class={`bar ${kind}`} style={{ left: share(start - from), width: share(end - start) }} />
              ))}
            </span>
            <span class="number note">{ms === null ? '–' : duration(ms)}</span>
          </button>
        ))}
      </div>
      {more}
    </Section>
  )
}
