import { statSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { hashValue } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import type { PriceOverrides } from '../prices/price.js'
import { costOf } from '../record/metrics.js'
import type { RunRecord } from '../record/schema.js'
import { firstFew, oneLine, plural } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import { priced } from './cost.js'
import type { TraceEvent } from './format.js'
import { CALLS_IN_TEXT, incomplete } from './gaps.js'
import { gather } from './gather.js'
import { joinConversations, type Trace } from './join.js'
import { readJsonValues } from './json-values.js'

const LISTED = 20
const NO_ENDING = 'The trace stops before the agent ended, so later calls may be missing.'
/** How open models, their chat templates and ReAct prompts write a call into the text. */
const WRITTEN_CALL =
  /<(?:tool_call|function_?calls?)>|<function=\w|\[TOOL_CALLS\]|<[|｜](?:python_tag|tool[_▁]call)|to=functions\.|^Action Input:/m

/** The traces of one file, before any are joined. */
export interface TraceFile {
  traces: Trace[]
  /** The ids of all its traces, also of those that were left out. */
  ids: string[]
  /** The full paths of the other files that were read as part of them, such as those of sub-agents. */
  related: Set<string>
}

async function eventsOfFile(path: string): Promise<TraceEvent[]> {
  const events: TraceEvent[] = []
  const cut = await readJsonValues(path, (event, line) => void (isObject(event) && events.push({ event, line })))
  if (cut) throw cut.error
  return events
}

function finished(record: RunRecord, caseId: string, cutAt: number | undefined, prices?: PriceOverrides): RunRecord {
  const cut =
    cutAt === undefined
      ? []
      : [`The trace is cut off: its last event, at line ${cutAt}, is not whole and was left out.`]
  const missing = cut.length === 0 && record.status === 'killed' ? [NO_ENDING] : cut
  // In the export of one of our own runs, a call without a cost had a reason to have none.
  const llm_calls =
    record.suite_run_id === null ? record.llm_calls.map((call) => priced(call, prices)) : record.llm_calls
  const isWritten =
    record.suite_run_id === null &&
    record.tool_calls.length === 0 &&
    llm_calls.some(({ text }) => WRITTEN_CALL.test(text ?? ''))
  const gaps = [...record.gaps, ...[...missing, ...(isWritten ? [CALLS_IN_TEXT] : [])].map(incomplete)]
  return {
    ...record,
    case_id: record.case_id || caseId,
    input_sha256: record.input === null ? null : hashValue(record.input),
    llm_calls,
    judge_calls: record.judge_calls.map((call) => priced(call, prices)),
    // The calls that are missing cost something too.
    cost_usd: record.cost_usd ?? (gaps.length > 0 ? null : costOf(llm_calls)),
    gaps: [...new Map(gaps.map((gap) => [gap.detail, gap])).values()],
    warnings: [...record.warnings, ...cut],
  }
}

/** Reads the traces of a file whose ids are `wanted`. */
export async function readTraceFile(
  file: string,
  prices?: PriceOverrides,
  wanted: (traceId: string) => boolean = () => true,
): Promise<TraceFile> {
  const gathered = await gather(file, (format, traceId) => (wanted(traceId) ? format.reader() : undefined))
  const name = basename(file).replace(/(?<=.)(?:\.statelog|\.jsonl(?=\.zst$))?\.[^.]*$/, '')
  const ids = [...gathered.traces.keys()]
  const [traces, related] = [[] as Trace[], new Set<string>()]
  for (const [traceId, { caseName, sink }] of gathered.traces) {
    if (!sink) continue
    await sink.readRelated?.(file, async (path) => {
      if (resolve(path) === resolve(file) || !statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined
      related.add(resolve(path))
      return eventsOfFile(path)
    })
    const record = finished(
      sink.record(prices),
      ids.length > 1 && caseName ? `${name}/${caseName}` : name,
      gathered.cutAt,
      prices,
    )
    traces.push({ file, traceId, conversationId: sink.conversationId?.() ?? null, record })
    gathered.traces.delete(traceId)
  }
  return { traces, ids, related }
}

/** A file's only conversation, or else the trace or conversation that `selector` begins the id of. */
export async function selectTrace(file: string, selector: string | undefined, prices?: PriceOverrides): Promise<Trace> {
  const own = await readTraceFile(file, prices, (id) => id.startsWith(selector ?? ''))
  const all = own.traces.length > 0 ? own : await readTraceFile(file, prices)
  const fitting =
    selector && all === own
      ? own.traces
      : joinConversations(all.traces).filter(({ traceId }) => traceId.startsWith(selector ?? ''))
  const chosen = fitting.length === 1 ? fitting[0] : fitting.find(({ traceId }) => selector && traceId === selector)
  if (chosen) return chosen
  const shown = fitting.length > 0 ? fitting.map(({ traceId }) => traceId) : all.ids
  const found = fitting.length > 0 ? plural(fitting.length, 'trace') : 'no trace'
  throw new UserError(
    [
      `${placeOf(file)} holds ${found}${selector ? ` whose id starts with "${oneLine(selector)}"` : ''}. ` +
        'Select one by its trace id, or a unique prefix of it:',
      ...firstFew(shown, LISTED).map((id) => `  ${oneLine(id) || '(no id)'}`),
    ].join('\n'),
  )
}

/**
 * Reads another tool's trace, session file, list of chat messages or log as a record. The format is detected.
 * A file with several conversations needs `traceId`, of which a unique prefix is enough. `prices` is as in the
 * plugin's options.
 */
export async function readTrace(
  file: string,
  options: { traceId?: string; prices?: PriceOverrides } = {},
): Promise<RunRecord> {
  return (await selectTrace(file, options.traceId, options.prices)).record
}

/** Reads every conversation of a file, in the order in which they first appear, or only the one that `traceId` picks. */
export async function readTraces(file: string, traceId?: string): Promise<RunRecord[]> {
  if (traceId !== undefined) return [await readTrace(file, { traceId })]
  return joinConversations((await readTraceFile(file)).traces).map(({ record }) => record)
}
