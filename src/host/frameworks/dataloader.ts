// A batch runs in the context of whoever asked first, but may hold the keys of several cases.
import { type Context, currentScope, inScope, type Scope } from '../../attempt/scope.js'
import type { Hook } from './hook.js'
import { wrapWith } from './hook.js'

const SCOPES = Symbol('scopes')
type Batch = { keys?: unknown[]; [SCOPES]?: Map<number, Scope | undefined> }

function contextOf(batch: Batch): Context {
  // A key that was cached joined no batch, and the next one took its place.
  const scopes = (batch.keys ?? []).flatMap((_, at) => batch[SCOPES]?.get(at) ?? [])
  const byCase = [...new Map(scopes.map((scope) => [scope.attempt, scope])).values()]
  return byCase.length > 1 ? byCase : byCase[0]
}

/** DataLoader: `load` adds its key to what `getCurrentBatch` gives, and `dispatchBatch` calls the batch function. */
export const dataloader: Hook = {
  package: 'dataloader',
  file: /^index\.js$/,
  names: ['getCurrentBatch', 'dispatchBatch'],
  loses: 'a call that is made for a batch of several cases may be recorded in the first of them',
  wrap: wrapWith((call, args) => {
    if (args.length > 1) return inScope(contextOf(args[1] as Batch), () => call(args))
    const batch = call(args) as Batch
    batch[SCOPES] = (batch[SCOPES] ?? new Map()).set(batch.keys?.length ?? 0, currentScope())
    return batch
  }),
}
