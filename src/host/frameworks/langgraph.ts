import { noteGraphNode } from '../../boundary/handoffs.js'
import { isObject } from '../../json/raw.js'
import { beforeCall, type Hook, textAt } from './hook.js'
import { interrupting } from './langgraph-interrupts.js'

/** The nodes that prebuilt agents are made of, and those of middleware. Control stays with the agent that has them. */
const PLUMBING =
  /^(?:tools|pre_model_hook|post_model_hook|generate_structured_response|.*\.(?:before|after)_(?:agent|model))$/

function noteTask(task: unknown): void {
  const metadata = isObject(task) && isObject(task.config) ? task.config.metadata : undefined
  const name = textAt(task, 'name')
  if (!isObject(metadata) || name === null || PLUMBING.test(name)) return
  // A namespace is `node:id` for each enclosing graph, joined by `|`.
  const graph = `${metadata.thread_id}|${textAt(metadata, 'langgraph_checkpoint_ns')?.replace(/[^|]*$/, '')}`
  noteGraphNode(graph, metadata.langgraph_step, name === '__start__' ? null : name)
}

/** LangGraph. Every node runs through `_runWithRetry(task)`. */
export const langgraph: Hook = {
  package: '@langchain/langgraph',
  file: /^dist\/(?:pregel\/retry|interrupt)\.c?js$/,
  names: ['_runWithRetry'],
  loses: 'its handoffs are not recorded',
  wrap: beforeCall((args) => noteTask(args[0])),
  also: { interrupt: interrupting },
}
