import { oneLine, plural } from './format.js'

/** `3 calls to my-model: its model is not on the price list`. */
export function unpricedText({
  model,
  reason,
  calls,
}: {
  model: string | null
  reason: string
  calls: number
}): string {
  return `${plural(calls, 'call')}${model === null ? '' : ` to ${oneLine(model, 60)}`}: ${oneLine(reason, 200)}`
}
