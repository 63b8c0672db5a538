// The tools that a provider ran itself. Each protocol keeps them as `server_tool` blocks, which are read here by shape.
import { isObject } from '../json/raw.js'
import type { Block } from '../record/schema.js'
import { asText } from '../text/format.js'
import { asFields, asList, asString, asWord, type Fields } from './fields.js'

/** A call that the provider ran, as far as one reply shows it. Its result may come in a later reply. */
export interface HostedCall {
  call_id: string | null
  /** Null where the reply holds only the result. */
  name: string | null
  arguments: unknown
  /** Undefined until it has ended. */
  outcome?: { result: unknown; error: string | null }
}

/** A call, its result, or both. Pieces with one `key` belong together; it defaults to the id. */
type Piece = Partial<HostedCall> & { key?: string }

const ended = (result: unknown, error?: unknown): Pick<Piece, 'outcome'> => ({
  outcome: {
    result: result ?? null,
    error: error ? asText(error === true ? (result ?? 'The tool failed.') : error) : null,
  },
})

function anthropicPiece(name: string | null, raw: Fields): Piece {
  if (!('tool_use_id' in raw)) return { call_id: asWord(raw.id), name, arguments: raw.input }
  const { error_code, return_code, stderr } = asFields(raw.content)
  const failure = raw.is_error || error_code || (return_code && `Exit code ${return_code}: ${asString(stderr)}`)
  return { call_id: asWord(raw.tool_use_id), ...ended(raw.content, failure) }
}

/** An item of OpenAI's Responses, or a step of Gemini's Interactions. */
function itemPiece(name: string | null, raw: Fields, type: string): Piece | undefined {
  // A call that was approved is the call that asked for the approval.
  const call_id = asWord(raw.approval_request_id ?? raw.call_id ?? raw.id)
  const result = raw.output ?? raw.outputs ?? raw.results ?? raw.result ?? raw.tools
  const failure = raw.error || raw.is_error || raw.status === 'failed'
  if (/_(?:output|result)$/.test(type))
    return { call_id, ...(!asWord(raw.call_id) && { key: type.replace(/_[a-z]+$/, '') }), ...ended(result, failure) }
  if (!type.endsWith('_call') && type !== 'mcp_approval_request') return undefined
  const input =
    raw.arguments ??
    raw.action ??
    raw.input ??
    (raw.queries ? { queries: raw.queries } : raw.code ? { code: raw.code } : {})
  const isOver = failure || raw.status === 'completed' || (result !== undefined && result !== null)
  const key = type === 'tool_search_call' && !asWord(raw.call_id) ? { key: 'tool_search' } : {}
  return { call_id, ...key, name, arguments: input, ...(isOver && ended(result, failure)) }
}

function geminiPiece(name: string | null, raw: Fields): Piece | undefined {
  const { executableCode, codeExecutionResult: run, toolCall, toolResponse } = raw
  if (executableCode) return { key: 'code', name, arguments: executableCode }
  if (isObject(run))
    return { key: 'code', ...ended(run.output, run.outcome !== 'OUTCOME_OK' && (run.output || run.outcome)) }
  if (isObject(toolCall))
    return {
      call_id: asWord(toolCall.id),
      name: asString(name).toLowerCase().replace(/_web$/, ''),
      arguments: toolCall.args,
    }
  if (isObject(toolResponse)) return { call_id: asWord(toolResponse.id), ...ended(toolResponse.response) }
  if (name === 'url_context') {
    const pages = asList(raw.urlMetadata).map(asFields)
    const failed = pages.find((page) => /ERROR|PAYWALL|UNSAFE/.test(asString(page.urlRetrievalStatus)))
    return { key: name, name, arguments: { urls: pages.map((page) => page.retrievedUrl) }, ...ended(pages, failed) }
  }
  const [source] = Object.keys(asFields(asList(raw.groundingChunks)[0]))
  const queries = raw.webSearchQueries ?? raw.retrievalQueries
  if (name !== 'grounding' || (!source && asList(queries).length === 0)) return undefined
  const tool = source === 'maps' ? 'google_maps' : source === 'retrievedContext' ? 'file_search' : 'google_search'
  return { key: tool, name: tool, arguments: { queries: queries ?? [] }, ...ended(raw.groundingChunks) }
}

function pieceOf(name: string | null, raw: Fields): Piece | undefined {
  const type = asString(raw.type)
  const { toolUse, toolResult } = raw
  if (isObject(toolUse)) return { call_id: asWord(toolUse.toolUseId), name, arguments: toolUse.input }
  if (isObject(toolResult))
    return { call_id: asWord(toolResult.toolUseId), ...ended(toolResult.content, toolResult.status === 'error') }
  if (type === '') return geminiPiece(name, raw)
  if (type === 'tool-result') return { call_id: asWord(raw.toolCallId), ...ended(raw.result, raw.isError) }
  if (type.startsWith('tool-')) return { call_id: asWord(raw.toolCallId ?? raw.id), name, arguments: raw.input }
  if (type.endsWith('_tool_use') || 'tool_use_id' in raw) return anthropicPiece(name, raw)
  // Groq's `executed_tools`, which a stream sends once without its output and once with.
  if (typeof raw.index === 'number')
    return { key: `#${raw.index}`, name, arguments: raw.arguments, ...('output' in raw && ended(raw.output)) }
  return itemPiece(name, raw, type)
}

/** The calls that the provider ran in a reply, each under the block that starts it. */
export function hostedCalls(blocks: readonly Block[]): Map<Block, HostedCall> {
  const calls = new Map<Block, HostedCall>()
  const byKey = new Map<unknown, HostedCall>()
  // Gemini sums up in metadata what it has also listed as parts, if it was asked to list them.
  const listed = blocks.some((block) => block.type === 'server_tool' && asFields(block.raw).toolCall)
  for (const block of blocks) {
    const raw = asFields('raw' in block && block.raw)
    const cited =
      block.type === 'other' && asList(raw.annotations).some((note) => asFields(note).type === 'url_citation')
    // A search model of Chat Completions shows its search only by citing it.
    let piece: Piece | undefined = cited ? { key: 'cited', name: 'web_search', ...ended(raw.annotations) } : undefined
    if (
      block.type === 'server_tool' &&
      !(listed && /^(?:grounding|url_context)$/.test(block.name ?? '') && !raw.type)
    ) {
      piece = pieceOf(block.name, raw)
    }
    if (!piece) continue
    const { key = piece.call_id, ...facts } = piece
    const known = byKey.get(key)
    // A call without an outcome starts anew, since pieces that have no id share one key.
    if (known && facts.outcome && (key || !facts.name)) Object.assign(known, facts, { call_id: known.call_id })
    else {
      const call = { call_id: null, name: null, arguments: undefined, ...facts }
      byKey.set(key, call)
      calls.set(block, call)
    }
  }
  return calls
}
