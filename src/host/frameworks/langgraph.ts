import { agentScope } from '../../attempt/scope.js'
import { noteHandoff, observeHandoffs } from '../../boundary/handoffs.js'
import { isObject } from '../../json/raw.js'
import { intercept } from '../../transports/intercept.js'
import { type Hook, textAt } from './hook.js'
import { interrupting } from './langgraph-interrupts.js'

/** The nodes that prebuilt agents are made of, and those of middleware. Control stays with the agent that has them. */
const PLUMBING =
  /^(?:tools|pre_model_hook|post_model_hook|generate_structured_response|.*\.(?:before|after)_(?:agent|model))$/

/** For each graph of an attempt, the nodes that ran in its latest step, and those of the step before. */
class GraphSteps {
  readonly byGraph = new Map<string, { step: unknown; nodes: string[]; before: string[] }>()
}

/** Whether by a `Command` or by an edge, control has passed once another node starts. */
function noteTask(task: unknown): void {
  const attempt = agentScope()?.attempt
  const metadata = isObject(task) && isObject(task.config) ? task.config.metadata : undefined
  const name = textAt(task, 'name')
  if (!attempt || !isObject(metadata) || name === null) return
  observeHandoffs()
  // A namespace is `node:id` for each enclosing graph, joined by `|`.
  const graph = `${metadata.thread_id}|${textAt(metadata, 'langgraph_checkpoint_ns')?.replace(/[^|]*$/, '')}`
  const { byGraph } = attempt.part(GraphSteps)
  if (name === '__start__') byGraph.delete(graph)
  if (name === '__start__' || PLUMBING.test(name)) return
  const step = metadata.langgraph_step
  const last = byGraph.get(graph)
  const now = last && last.step === step ? last : { step, nodes: [] as string[], before: last?.nodes ?? [] }
  byGraph.set(graph, now)
  if (now.nodes.includes(name)) return
  now.nodes.push(name)
  if (now.before.some((node) => node !== name))
    noteHandoff(now.before.length === 1 ? (now.before[0] ?? null) : null, name)
}

/** LangGraph. Every node runs through `_runWithRetry(task)`. */
export const langgraph: Hook = {
  package: '@langchain/langgraph',
  file: /^dist\/(?:pregel\/retry|interrupt)\.c?js$/,
  names: ['_runWithRetry'],
  loses: 'its handoffs are not recorded',
  wrap: (original) =>
    intercept(original, (call, args) => {
      noteTask(args[0])
      return call(args)
    }),
  also: { interrupt: interrupting },
}
