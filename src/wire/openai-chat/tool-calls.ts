// Joins streamed fragments into tool calls. OpenAI tells calls apart by `index`, but compatible servers leave it
// out, give parallel calls the same one, repeat the id and name in every fragment, or make up a new id for each.
import { tryParse } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import type { ToolCallBlock } from '../reply-parts.js'

/** A tool call, or a piece of one. */
export interface Fragment {
  index: unknown
  id: string | null
  name: string
  text: string
}

interface OpenCall {
  block: ToolCallBlock
  index: unknown
  /** Kept apart, since looking at the end of the joined text would copy all of it for every fragment. */
  endsInBrace: boolean
}

/** Returns a function that adds each fragment to the call it belongs to, or to a new call in `blocks`. */
export function toolCallJoiner(blocks: Block[]): (fragment: Fragment) => void {
  const byIndex = new Map<unknown, OpenCall>()
  const byId = new Map<string | null, OpenCall>()
  let last: OpenCall | undefined

  function find(fragment: Fragment): OpenCall | undefined {
    const { index, id, name } = fragment
    const named = byId.get(id)
    const indexed = index === undefined ? last : byIndex.get(index)
    // One id at two indexes is two calls, if each has a name.
    const call =
      named && (index === undefined || named.index === index) ? named : (indexed ?? (name ? undefined : named))
    if (!call) return id === null && name === '' && last?.index === undefined ? last : undefined
    return startsAnother(fragment, call) ? undefined : call
  }

  return (fragment) => {
    const { index, id, name, text } = fragment
    if (id === null && name === '' && text === '') return
    let call = find(fragment)
    if (!call) {
      call = { block: { type: 'tool_call', call_id: id, name, arguments_raw: '' }, index, endsInBrace: false }
      blocks.push(call.block)
    }
    const { block } = call
    block.call_id ??= id
    if (name !== block.name) block.name += name
    block.arguments_raw += text
    if (text.trim() !== '') call.endsInBrace = text.trimEnd().endsWith('}')
    if (block.call_id !== null) byId.set(block.call_id, call)
    byIndex.set(index, call)
    last = call
  }
}

function startsAnother({ id, name, text }: Fragment, { block, endsInBrace }: OpenCall): boolean {
  const otherId = id !== null && block.call_id !== null && id !== block.call_id
  if (name === '') return otherId && text === '' && endsInBrace
  if (block.name === '') return false
  if (otherId) return true
  // Without an id of its own, a name that follows an id and comes before any arguments is the rest of that name.
  if (name !== block.name) return !(id === null && block.call_id !== null && block.arguments_raw === '')
  const opensArguments = text === '' ? block.call_id === null : text.trimStart().startsWith('{')
  return opensArguments && endsInBrace && tryParse(block.arguments_raw) !== undefined
}
