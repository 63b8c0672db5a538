// Gives each conversation its row, or finds the row that it has already.
import { canonicalJson, sha256 } from '../json/hash.js'
import { isObject, parsedIfJson } from '../json/raw.js'
import type { Promotions } from '../store/promotions.js'
import { oneLine } from '../text/format.js'
import type { NewRow } from './append/types.js'
import { contentOf, type Promoted } from './conversation.js'
import type { DatasetTarget } from './dataset-file.js'
import { withoutNumbers } from './stand-ins.js'

/** A scrubbed conversation's place in the dataset. */
export interface PlacedConversation {
  conversation: Promoted
  row: NewRow
  isNew: boolean
  /** Whether the row has the conversation's stand-ins. One that another machine wrote, or a person changed, may not. */
  matches: boolean
}

type RowFields = Record<string, unknown>

/** Whether a row's input is a list of turns. */
const hasTurns = ({ input }: RowFields, isTable: boolean): boolean =>
  Array.isArray(isTable ? parsedIfJson(input) : input)

/** A row's annotations, also from a table's cell. */
export function annotationsOf({ annotations }: RowFields): RowFields {
  const notes = parsedIfJson(annotations)
  return isObject(notes) ? notes : {}
}

/** The id that a promoted row was given. A person may have renamed it since. */
const firstIdOf = (row: RowFields): string => String(annotationsOf(row).promoted_as ?? row.id).replace(/^.*\//s, '')

function nameOf({ case_id, from }: Promoted): string {
  const name = case_id.split('/').at(-1) ?? ''
  const file = from.replace(/^.*\/|\.\w+$/g, '')
  // Chat messages have no name but their number in the file.
  const words = (/^\d+$/.test(name) ? `${file}-${name}` : name)
    .normalize('NFC')
    .match(/[\p{L}\p{N}]+(?:_[\p{L}\p{N}]+)*/gu)
  return [...(words?.join('-') ?? 'case')].slice(0, 40).join('').replace(/-$/, '')
}

/** A dataset of single messages goes on as one. A spreadsheet would run a cell that starts as a formula. */
function inputOf({ turns }: Promoted, { rows, isTable }: DatasetTarget): unknown {
  const [first] = turns
  const isSingle = turns.length === 1 && rows.some((row) => row.input !== undefined && !hasTurns(row, isTable))
  const fitsCell = typeof first === 'string' && !/^\s|^[=+@[-]|\r/.test(first)
  return isSingle && (isTable ? fitsCell : !Array.isArray(first)) ? first : turns
}

/** Places each conversation, given before and after scrubbing. New ones are added to `known`, and their cases' ids start with `prefix`. */
export function placeAll(
  pairs: readonly [real: Promoted, scrubbed: Promoted][],
  target: DatasetTarget,
  known: Promotions['conversations'],
  prefix: string,
): PlacedConversation[] {
  const rows = new Map(target.rows.map((row) => [firstIdOf(row), row]))
  const taken = new Set([...rows.keys(), ...target.rows.map(({ id }) => String(id))])
  // A row that this machine wrote is known exactly. Another's is known only by the fingerprint in its id.
  const own = new Set(Object.values(known))
  const foreign = new Map(
    [...rows.keys()].flatMap((id) => (own.has(id) ? [] : [[/-([\da-f]{8})(?:-\d+)?$/.exec(id)?.[1], id]])),
  )
  return pairs.map(([real, conversation]) => {
    const { turns, calls, replies, from, case_id, trial } = conversation
    const fingerprint = sha256(withoutNumbers(contentOf(conversation))).slice(0, 8)
    const ids = [...real.hashes.map((hash) => known[hash]), foreign.get(fingerprint)]
    const old = ids.map((one) => rows.get(one ?? '')).find(Boolean)
    const name = `${nameOf(conversation)}-${fingerprint}`
    let id = old ? String(old.id).trim() : name
    for (let nth = 2; !old && taken.has(id); nth++) id = `${name}-${nth}`
    const row = {
      id,
      input: inputOf(conversation, target),
      annotations: old
        ? annotationsOf(old)
        : { promoted_from: `${from}, case ${case_id}, trial ${trial}`, promoted_as: `${prefix}/${id}` },
      offered: { calls, ...(replies.length > 0 && { says: replies.slice(-1) }) },
    }
    if (old) {
      const input = target.isTable && hasTurns(old, true) ? parsedIfJson(old.input) : old.input
      return { conversation, row, isNew: false, matches: canonicalJson([input].flat()) === canonicalJson(turns) }
    }
    taken.add(id)
    rows.set(id, { ...row })
    for (const hash of real.hashes) known[hash] = id
    return { conversation, row, isNew: true, matches: true }
  })
}

/** How the new rows differ from the others, which the dataset's eval file may not be ready for. */
export function shapeWarnings({ rows, isTable }: DatasetTarget, added: readonly NewRow[]): string[] {
  const [first] = rows
  if (!first || added.length === 0) return []
  const lacking = Object.keys(first).filter(
    (key) => !['id', 'input', 'annotations'].includes(key) && rows.every((row) => (row[key] ?? '') !== ''),
  )
  const isFirstList = !rows.some((row) => hasTurns(row, isTable)) && added.some(({ input }) => Array.isArray(input))
  return [
    ...(lacking.length > 0
      ? [`The new rows lack what all the others have: ${oneLine(lacking.join(', '))}. Fill that in.`]
      : []),
    ...(isFirstList
      ? ["A new row's input is a list of turns, unlike the others. Give it to run.converse as `user`."]
      : []),
  ]
}
