import { agentScope } from '../attempt/scope.js'
import { remoteWork } from './site.js'

/** Notes that a framework whose handoffs we see is at work, so that a record without any means that there were none. */
export function observeHandoffs(): void {
  remoteWork()?.tell('handoffsObserved')
  const attempt = agentScope()?.attempt
  if (attempt && !attempt.draft.handoffs_observed) attempt.set({ handoffs_observed: true })
}

/** Notes that control has passed to another agent. */
export function noteHandoff(from: string | null, to: string): void {
  remoteWork()?.tell('handoff', from, to)
  const attempt = agentScope()?.attempt
  attempt?.add('handoffs', { from, to, at_ms: attempt.now() })
}

/** For each graph of an attempt, the nodes that ran in its latest step, and those of the step before. */
class GraphSteps {
  readonly byGraph = new Map<string, { step: unknown; nodes: string[]; before: string[] }>()
}

/** Notes that a node of a graph starts, or with null, that the graph does. Control has passed once another node starts. */
export function noteGraphNode(graph: string, step: unknown, name: string | null): void {
  remoteWork()?.tell('graphNode', graph, step, name)
  const byGraph = agentScope()?.attempt.part(GraphSteps).byGraph
  if (!byGraph) return
  observeHandoffs()
  if (name === null) return void byGraph.delete(graph)
  const last = byGraph.get(graph)
  const now = last && last.step === step ? last : { step, nodes: [] as string[], before: last?.nodes ?? [] }
  byGraph.set(graph, now)
  if (now.nodes.includes(name)) return
  now.nodes.push(name)
  if (now.before.some((node) => node !== name))
    noteHandoff(now.before.length === 1 ? (now.before[0] ?? null) : null, name)
}
