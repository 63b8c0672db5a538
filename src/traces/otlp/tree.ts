import { str } from '../fields.js'
import { OWN_FIELDS } from './own-fields.js'
import { attribute, type Span } from './spans.js'

type Kind = 'model' | 'tool' | 'agent' | 'other'

/** A span in its place. */
export interface Node {
  span: Span
  kind: Kind
  parent: Node | null
  /** The nearest ancestor that is a model, tool or agent span. */
  owner: Node | null
  /** The spans whose `owner` this is, of those three kinds. */
  owned: Node[]
  /** The span that began the sub-agent which this one is part of. */
  thread: Node | null
  beginsThread: boolean
}

const MODEL_OPERATIONS: unknown[] = ['chat', 'chat.completions', 'text_completion', 'generate_content']

function kindOf(span: Span): Kind {
  const operation = attribute(span, 'gen_ai.operation.name')
  const sdk = str(attribute(span, 'ai.operationId')) ?? ''
  const inference = attribute(span, 'openinference.span.kind')
  const traceloop = attribute(span, 'traceloop.span.kind')
  const older = attribute(span, 'llm.request.type')
  // Writers from before the conventions named operations say what a span is only by what it holds.
  const holds = (...keys: string[]): boolean =>
    (operation ?? inference ?? traceloop ?? older) === null && sdk === '' && attribute(span, ...keys) !== null
  if (
    holds('gen_ai.tool.name') ||
    operation === 'execute_tool' ||
    sdk === 'ai.toolCall' ||
    inference === 'TOOL' ||
    traceloop === 'tool'
  ) {
    // Google's ADK adds a span that sums up parallel calls, beside the span of each.
    return str(attribute(span, 'gen_ai.tool.name'))?.startsWith('(merged') ? 'other' : 'tool'
  }
  if (operation === 'invoke_agent' || inference === 'AGENT' || traceloop === 'agent') return 'agent'
  const isModel = MODEL_OPERATIONS.includes(operation) || older === 'chat' || older === 'completion'
  if (isModel || /\.do(?:Generate|Stream)$/.test(sdk) || inference === 'LLM') return 'model'
  if (holds('gen_ai.completion.0.role', 'gen_ai.completion.0.content', 'gen_ai.completion.0.tool_calls.0.name'))
    return 'model'
  return /^ai\.(?:generate|stream)(?:Text|Object)$/.test(sdk) ? 'agent' : 'other'
}

/** The name that an agent span gives its agent. */
export function agentName(span: Span): string | null {
  const named = str(
    attribute(span, 'gen_ai.agent.name', 'agent.name', 'ai.telemetry.functionId', 'traceloop.entity.name'),
  )
  return named ?? (attribute(span, 'openinference.span.kind') === 'AGENT' ? span.name : null)
}

/** Two instrumentations can each make a span for one request or one tool call. The inner one counts. */
export function isWrapper({ kind, owned, span }: Node): boolean {
  if (kind === 'model') return owned.some((inner) => inner.kind === 'model')
  const callId = callIdOf(span)
  return callId !== null && owned.some((inner) => inner.kind === 'tool' && callIdOf(inner.span) === callId)
}

/** The id of the call that a tool span executes. */
export function callIdOf(span: Span): string | null {
  return str(attribute(span, 'gen_ai.tool.call.id', 'ai.toolCall.id', 'tool_call.id', 'tool.id')) || null
}

function beginsThread({ kind, owner, owned, span }: Node): boolean {
  // Our own export gives each sub-agent an agent span.
  if (span.attributes.has(OWN_FIELDS)) return kind === 'agent' && owner !== null
  if (kind === 'tool') return owned.some((inner) => inner.kind === 'model' || inner.kind === 'agent')
  if (kind !== 'agent' || owner === null) return false
  // An agent span that is all its owner holds is the same agent, seen by a second instrumentation.
  const isAlone = owner.owned.length === 1
  return !isAlone && agentName(span) !== agentName(owner.span)
}

/** The spans as a forest, in start order. Spans that start together keep the order given. */
export function treeOf(spans: readonly Span[]): Node[] {
  const nodes = spans.map(
    (span): Node => ({
      span,
      kind: kindOf(span),
      parent: null,
      owner: null,
      owned: [],
      thread: null,
      beginsThread: false,
    }),
  )
  const byId = new Map(nodes.map((node) => [`${node.span.traceId}/${node.span.spanId}`, node]))
  const parentOf = ({ span }: Node): Node | undefined => byId.get(`${span.traceId}/${span.parentId}`)
  const placed = new Set<Node>()
  for (const node of nodes) {
    // Climbing stops at a span met before, which also cuts a cycle of parents.
    const chain = new Set<Node>()
    for (let at: Node | undefined = node; at && !placed.has(at) && !chain.has(at); at = parentOf(at)) chain.add(at)
    for (const link of [...chain].reverse()) {
      const parent = parentOf(link)
      if (parent && placed.has(parent)) {
        link.parent = parent
        link.owner = parent.kind === 'other' ? parent.owner : parent
        if (link.kind !== 'other') link.owner?.owned.push(link)
      }
      placed.add(link)
    }
  }
  for (const node of placed) {
    node.beginsThread = beginsThread(node)
    node.thread = node.parent?.beginsThread ? node.parent : (node.parent?.thread ?? null)
  }
  return nodes.sort((a, b) => Number((a.span.start ?? 0n) - (b.span.start ?? 0n)))
}
