import { Snapshots } from 'vitest'
import { evalFile } from '../src/attempt/eval-file.js'
import { rawMembers } from '../src/json/raw.js'
import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { printable } from '../src/text/format.js'
import { defineMatcher } from './define.js'
import { ownCalls } from './shared/calls.js'
import { toolCallGap } from './shared/evidence.js'
import { cannotTell, messageFor } from './shared/finding.js'
import { show } from './shared/show.js'

/** The tools and their raw arguments equal a Vitest snapshot. */
export const toMatchTrajectorySnapshot = defineMatcher(
  function (record, hint?: string) {
    if (this.isNot) throw new TypeError('toMatchTrajectorySnapshot cannot be used with .not.')
    if (hint !== undefined && typeof hint !== 'string') {
      throw new TypeError(`toMatchTrajectorySnapshot: The hint must be text, not ${show(hint)}.`)
    }
    const gap = toolCallGap(record)
    // Vitest is not asked, so that `-u` cannot store a trajectory that was never seen.
    if (gap)
      return { pass: null, message: messageFor({ ...cannotTell(gap), claim: () => 'match its snapshot' }, false) }
    const actual = trajectoryOf(record)
    const firstTrials = evalFile()?.firstTrials
    if (this.task && record.trials > 1 && !firstTrials?.has(this.task)) firstTrials?.set(this.task, [])
    const earlier = this.task && firstTrials?.get(this.task)
    const nth = record.assertions.filter(({ matcher }) => matcher === 'toMatchTrajectorySnapshot').length
    const expected = earlier?.[nth]
    // While snapshots are being written every trial would pass, and the last would overwrite the others.
    if (record.trial > 1 && expected !== undefined && expected !== actual) {
      // Vitest forgets what a test wrote when its next trial starts.
      Snapshots.toMatchSnapshot.call(this, expected, hint)
      return {
        pass: false,
        message: `Snapshot mismatched: trial ${record.trial} took another path than trial 1.`,
        actual,
        expected,
      }
    }
    const result = Snapshots.toMatchSnapshot.call(this, actual, hint)
    if (earlier && record.trial === 1 && result.pass) earlier[nth] = actual
    return result
  },
  { needs: [] },
)

// Sub-agents run side by side in no fixed order, so each one's calls stand together.
function trajectoryOf(record: RunRecord): string {
  const labels = new Map(record.threads.map((thread) => [thread.id, thread.label]))
  const threads = new Map<string | null, string>()
  for (const call of ownCalls(record)) {
    const id = call.thread_id
    const head = threads.get(id) ?? (id === null ? '' : `[thread ${labels.get(id) ?? 'without a label'}]\n`)
    threads.set(
      id,
      `${head}${call.name}\n${linesOf(call)
        .map((line) => `  ${line}\n`)
        .join('')}`,
    )
  }
  const main = threads.get(null) ?? ''
  threads.delete(null)
  return printable(main + [...threads.values()].sort().join('')).trimEnd() || '(no tool calls)'
}

function linesOf(call: ToolCall): string[] {
  const raw = call.arguments_raw
  if (raw === null)
    return [call.handler_observed ? `(received) ${JSON.stringify(call.arguments_received)}` : '(not recorded)']
  if (call.arguments_parsed === null && raw.trim() !== 'null') return [`(not JSON) ${JSON.stringify(raw)}`]
  const text = raw.trim() || '{}'
  if (!text.startsWith('{')) return [tidy(text)]
  return sorted(text).map(({ key, text }) => `${/^[\w$-]+$/.test(key) ? key : JSON.stringify(key)}: ${tidy(text)}`)
}

// The sort is stable, so the copies of a doubled key keep their order.
function sorted(object: string): ReturnType<typeof rawMembers> {
  return rawMembers(object).sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key))
}

/** Source text with keys sorted and spacing made even. Numbers and strings keep their spelling. */
function tidy(text: string): string {
  if (text.startsWith('['))
    return `[${rawMembers(text)
      .map((one) => tidy(one.text))
      .join(', ')}]`
  if (!text.startsWith('{')) return text
  return `{${sorted(text)
    .map((one) => `${JSON.stringify(one.key)}: ${tidy(one.text)}`)
    .join(', ')}}`
}
