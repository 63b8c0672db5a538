// Why a record cannot settle a question, and what to do about it. Each function gives undefined if nothing is amiss.
import type { Evidence, RunRecord } from '../../src/record/schema.js'
import { oneLine } from '../../src/text/format.js'

const isLive = ({ source }: RunRecord): boolean => source === 'vitest' || source.startsWith('batch')

const CAPTURE =
  'no model call was captured. Await the agent inside the test, and let its SDK use the global fetch. ' +
  'For a command, pass { proxy: true } to run.exec(); for any other transport, use recordModelCall()'

const LIVE: Record<Evidence, string> = {
  model_calls: CAPTURE,
  tool_calls: CAPTURE,
  threads: 'no thread was recorded. Wrap each sub-agent in thread(label, fn)',
  permission_denials: 'nothing reported permission denials. Run an agent that does, as in run.exec(claudeCode(…))',
  exit_code: 'no command has ended. Await run.exec() first',
  files: 'no files were collected. Call run.workspace(), then await run.exec()',
}

/** Why a trace may lack calls that the agent made. */
export function traceGap(record: RunRecord): string | undefined {
  // A record that a program kept from format version 1 has no such list.
  const gap = record.gaps?.find(({ kind }) => kind === 'incomplete_trace')
  return gap && oneLine(gap.detail, 300).replace(/^The /, 'the ').replace(/\.$/, '')
}

/** Why the record has no evidence of this kind, or may lack some. */
export function lacks(record: RunRecord, kind: Evidence): string | undefined {
  if (record.evidence.includes(kind)) return kind === 'files' || kind === 'exit_code' ? undefined : traceGap(record)
  if (!isLive(record)) return `this ${oneLine(record.source)} trace holds no ${kind.replace('_', ' ')}`
  const error = LIVE[kind] === CAPTURE && record.llm_calls.find((call) => call.error !== null)?.error
  return error ? `no model reply was captured. The first call failed with: ${oneLine(error)}` : LIVE[kind]
}

/** Why the record may lack tool calls that model calls up to index `upTo` asked for. */
export function toolCallGap(record: RunRecord, upTo: number | null = null): string | undefined {
  const at = record.llm_calls.findIndex((call) => call.undecoded)
  if (at === -1 || (upTo !== null && at > upTo)) return lacks(record, 'tool_calls')
  return `the reply to model call ${at + 1} could not be decoded, so tool calls may be missing. See the record's warnings`
}

/** Why what a handler received is unknown. */
export function unobserved(record: RunRecord, tool: string): string {
  return isLive(record)
    ? `no handler of ${oneLine(tool)} was observed. If it ran, wrap it in tool(name, handler)`
    : `this ${oneLine(record.source)} trace does not say what the handler of ${oneLine(tool)} received`
}
