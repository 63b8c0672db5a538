// Why a record cannot settle a question, and what to do about it. Each function gives undefined if nothing is amiss.
import { gapHiding, type Need } from '../../src/record/gaps.js'
import type { Evidence, Gap, RunRecord } from '../../src/record/schema.js'
import { isTurnRecord } from '../../src/record/turn-record.js'
import { oneLine } from '../../src/text/format.js'

const isLive = ({ source }: RunRecord): boolean => source === 'vitest' || source.startsWith('batch')

const CAPTURE =
  'no model call was captured. Await the agent inside the test, and let its SDK use the global fetch. ' +
  'For a command, pass { proxy: true } to run.exec(); for any other transport, use recordModelCall()'

const TURN_FILES =
  'the files of this turn are not all known. Call run.workspace() before it, await one turn at a time, and change no file between turns. Or assert on the whole run'

const LIVE: Record<Evidence, string> = {
  model_calls: CAPTURE,
  tool_calls: CAPTURE,
  threads: 'no thread was recorded. Wrap each sub-agent in thread(label, fn)',
  permission_denials: 'nothing reported permission denials. Run an agent that does, as in run.exec(claudeCode(…))',
  exit_code: 'no command has ended. Await run.exec() first',
  files: 'no files were collected. Call run.workspace(), then await run.exec()',
}

/** A gap's text, as the end of a sentence. */
export const asClause = (gap: Gap | undefined): string | undefined =>
  gap &&
  oneLine(gap.detail, 600)
    .replace(/^(?:The|A) /, (word) => word.toLowerCase())
    .replace(/\.$/, '')

/** Why the record may not show all of these. */
export const hidden = (record: RunRecord, ...needs: Need[]): string | undefined => asClause(gapHiding(record, needs))

/** Why the record has no evidence of this kind, or may lack some. `upTo` is the last model call that matters. */
export function lacks(record: RunRecord, kind: Evidence, upTo: number | null = null): string | undefined {
  const need = kind === 'tool_calls' ? kind : 'model_calls'
  const gap = kind === 'files' || kind === 'exit_code' ? undefined : asClause(gapHiding(record, [need], upTo))
  if (gap || record.evidence.includes(kind)) return gap
  if (!isLive(record)) return `this ${oneLine(record.source)} trace holds no ${kind.replace('_', ' ')}`
  if (kind === 'files' && isTurnRecord(record)) return TURN_FILES
  const error = LIVE[kind] === CAPTURE && record.llm_calls.find((call) => call.error !== null)?.error
  return error ? `no model reply was captured. The first call failed with: ${oneLine(error)}` : LIVE[kind]
}

/** Why the record may lack tool calls that model calls up to index `upTo` asked for. */
export function toolCallGap(record: RunRecord, upTo: number | null = null): string | undefined {
  return lacks(record, 'tool_calls', upTo)
}

/** Why what a handler received is unknown. */
export function unobserved(record: RunRecord, tool: string): string {
  return isLive(record)
    ? `no handler of ${oneLine(tool)} was observed. If it ran, wrap it in tool(name, handler)`
    : `this ${oneLine(record.source)} trace does not say what the handler of ${oneLine(tool)} received`
}
