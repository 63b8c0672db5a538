// The recorder's end of the bridge to `vitest-runrecord/agent`.

import { type EvalFile, noteUse } from '../attempt/eval-file.js'
import { agentScope, currentScope, inScope } from '../attempt/scope.js'
import { rounded } from '../host/node/clock.js'
import { sha256 } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import { BRIDGE, type Bridge } from '../marks/bridge.js'
import { fromRoot } from '../paths/paths.js'
import { toRestorable, toStorable } from '../record/storable.js'
import { keepPromptText } from '../store/prompt-texts.js'
import { addHandedCall } from './handed-call.js'
import { runHandler } from './handlers.js'
import { formOf } from './stand-ins.js'
import { noteWrapped } from './tool-reach.js'
import { whenDone } from './when-done.js'

function notePrompt(file: EvalFile, ref: string, text: string): string {
  const scope = currentScope()
  if (scope && scope.actor.kind !== 'agent') return text
  const prompt = { ref, sha256: sha256(text) }
  keepPromptText(file.plan.runDir, prompt.sha256, text)
  // Outside a case, the read counts for every case of the file.
  if (!scope) {
    file.prompts.set(ref, prompt)
    file.onLoadTimeRead?.((later) => later.prompts.set(ref, prompt))
  } else if (!scope.attempt.draft.prompts.some((known) => known.ref === ref && known.sha256 === prompt.sha256)) {
    scope.attempt.add('prompts', prompt)
  }
  return text
}

function thread<Result>(label: string, run: () => Result): Result {
  const scope = agentScope()
  if (!scope) return run()
  const { attempt } = scope
  const id = String(attempt.draft.threads.length + 1)
  const began = attempt.now()
  const at = attempt.add('threads', {
    id,
    label: String(label),
    parent_id: scope.thread,
    started_at_ms: began,
    duration_ms: null,
  })
  return whenDone(
    () => inScope({ ...scope, thread: id }, run),
    () => attempt.update('threads', at, { duration_ms: rounded(attempt.now() - began) }),
  )
}

function mark(list: 'eval_values' | 'eval_outputs', value: unknown): void {
  const scope = agentScope()
  if (!scope) return
  const { attempt, thread: thread_id } = scope
  const stored = toStorable(value)
  attempt.add(list, { value: stored, thread_id, at_ms: attempt.now() })
  if (list === 'eval_values' && attempt.draft.input === null) attempt.set({ input: stored })
  if (list === 'eval_outputs' && thread_id === null) attempt.set({ output: stored })
}

/** Frameworks pass the call's id to a handler, each in its own way. */
function callIdAmong(args: readonly unknown[]): string | null {
  for (const context of args.slice(1).filter(isObject)) {
    const call = isObject(context.toolUse) ? context.toolUse : isObject(context.toolCall) ? context.toolCall : {}
    const id = context.toolCallId ?? call.callId ?? call.id
    if (typeof id === 'string') return id
  }
  return null
}

/** `refund(order, amount)` has two arguments. A context, such as `{ signal }` or a connection, is not one. */
const isData = (value: unknown): boolean => value !== undefined && toRestorable(value).restorable

/** The part of the bridge that is the same in every process. */
export const toolMarks: Pick<Bridge, 'tool' | 'toolWrapped'> = {
  tool(name, args, run, handler) {
    const callId = callIdAmong(args)
    const moreArguments = callId === null ? args.slice(1).filter(isData) : []
    return runHandler({ name, arguments: args[0], moreArguments, callId, by: 'tool', ...formOf(handler) }, run)
  },
  toolWrapped: noteWrapped,
}

/** Lets `vitest-runrecord/agent` reach the running case. */
export function openBridge(file: EvalFile): void {
  const {
    root,
    promptOverrides: { files, named },
  } = file.plan
  const own = (texts: Record<string, string>, key: string): string | undefined =>
    Object.hasOwn(texts, key) ? texts[key] : undefined
  const bridge: Bridge = {
    root,
    ...toolMarks,
    promptFile(path, text) {
      noteUse(path, 'prompt')
      return notePrompt(file, fromRoot(root, path), own(files, path) ?? text)
    },
    promptMissing(paths) {
      for (const path of paths) noteUse(path, 'prompt')
    },
    promptText: (name, text) => notePrompt(file, `optimizable:${name}`, own(named, name) ?? text),
    thread,
    evalValue: (value) => mark('eval_values', value),
    evalOutput: (value) => mark('eval_outputs', value),
    retrieved(ids) {
      const scope = agentScope()
      if (!scope) return
      const { attempt, turn } = scope
      const withIds = (known?: string[] | null): string[] => [...new Set([...(known ?? []), ...ids])]
      attempt.set({ retrieved_doc_ids: withIds(attempt.draft.retrieved_doc_ids) })
      const { turns } = attempt.draft
      const at = turn !== null && turns[turn]?.duration_ms === null ? turn : turns.length - 1
      if (at >= 0) attempt.update('turns', at, { retrieved_doc_ids: withIds(turns[at]?.retrieved_doc_ids) })
    },
    modelCall(call) {
      const scope = currentScope()
      if (scope) addHandedCall(scope, call)
    },
  }
  Object.assign(globalThis, { [BRIDGE]: bridge })
}
