// Tool calls that both runs made alike, and whose results the model was told differently.
import { type RequestBody, resultFields, resultPlaces } from '../../edits/body.js'
import { canonicalJson } from '../../json/hash.js'
import { asText } from '../../text/format.js'
import { readMessages } from '../../wire/messages.js'
import type { SentCall } from './agents.js'
import type { CaseChange } from './types.js'

/** A changed result. It is `direct` if no earlier call differed, and otherwise may be an effect of that call. */
export type ResultChange = CaseChange & { direct: boolean }

/** Each result once, by its call, with the first model call that was told of it. */
function resultsOf(calls: readonly SentCall[]) {
  const results = new Map<string, { name: string; call: string; nth: number; fields: RequestBody; told: number }>()
  for (const [told, { body }] of calls.entries()) {
    for (const { name, call, nth, holder } of resultPlaces(body)) {
      const key = JSON.stringify([name, call, nth])
      const { cache_control, ...fields } = resultFields(holder)
      if (name !== null && call !== null && !results.has(key)) results.set(key, { name, call, nth, fields, told })
    }
  }
  return results
}

const textOf = ({ content, output, response, result }: RequestBody): string =>
  readMessages([{ role: 'tool', content: content ?? output ?? response ?? result }])[0]?.text ?? asText(content)

/** The results that changed between two runs of a case. */
export function resultChanges(old: readonly SentCall[], current: readonly SentCall[]): ResultChange[] {
  const [before, after] = [resultsOf(old), resultsOf(current)]
  const firstAlone = (own: typeof before, other: typeof before): number =>
    [...own].find(([key]) => !other.has(key))?.[1].told ?? Number.POSITIVE_INFINITY
  const parting = Math.min(firstAlone(before, after), firstAlone(after, before))
  return [...after].flatMap(([key, { name, call, nth, fields: from, told }]): ResultChange[] => {
    const to = before.get(key)?.fields
    if (!to || canonicalJson(to) === canonicalJson(from)) return []
    const change = { title: `the result of ${name}`, removed: textOf(to), added: textOf(from), direct: told <= parting }
    // An old result can name an id that no longer exists.
    return [
      { ...change, factor: 'tool_result', coupled: true, edits: [{ kind: 'tool_result', name, call, nth, from, to }] },
    ]
  })
}
