// What differs in the prompts and messages of one case. Text that a model wrote is an effect, and never a difference.
import type { TextPlace } from '../../edits/body.js'
import { mostAlike, wordsOf } from '../../edits/similarity.js'
import type { RequestEdit } from '../../edits/types.js'
import { valueAt } from '../../json/raw.js'
import { CALL_LISTS, type CallList } from '../../record/call-lists.js'
import { matchUp } from '../../record/match-up.js'
import type { LlmCall, RunRecord } from '../../record/schema.js'
import { asText } from '../../text/format.js'
import type { AgentPair, SentByBoth, SentCall } from './agents.js'
import { type LineEdit, lineEdits } from './lines.js'
import type { CaseChange } from './types.js'

/** What is compared of a record. */
export type ComparedRecord = Pick<RunRecord, 'llm_calls' | 'input' | 'turns'> &
  Partial<Pick<RunRecord, CallList | 'conversations'>>

/** What is known from outside the case. */
export interface TextContext {
  sentByBoth: SentByBoth
  /** Whether a changed file holds this line. If so a person wrote it, whatever a model has said. */
  isInFile(line: string): boolean
}

/** A text, with the call that first sent it and that call's place among its agent's. */
type SentText = TextPlace & { by: SentCall; step: number }

const SYSTEM_KEYS = new Map([
  ['openai-responses', 'instructions'],
  ['gemini', 'systemInstruction'],
  ['gemini-interactions', 'system_instruction'],
  ['cohere-chat-v1', 'preamble'],
])

const replyOf = ({ response_blocks }: LlmCall): string =>
  response_blocks
    .map((block) => (block.type === 'tool_call' ? block.arguments_raw : block.type === 'text' ? block.text : ''))
    .join('\n')

function leavesOf(value: unknown): string[] {
  return typeof value === 'object' && value !== null ? Object.entries(value).flat().flatMap(leavesOf) : [asText(value)]
}

/** What a simulated user said. It is new in each run, and no part of the case's input. */
const simulatedIn = ({ turns, conversations = [] }: ComparedRecord): unknown[] =>
  conversations
    .flatMap(({ user, first_turn, turn_count }) =>
      user === 'simulated' ? turns.slice(first_turn, first_turn + turn_count) : [],
    )
    .map(({ input }) => input)

function inputOf(record: ComparedRecord): string[] {
  const simulated = simulatedIn(record)
  return leavesOf([record.input, ...record.turns.map(({ input }) => input)].filter((one) => !simulated.includes(one)))
}

/** The calls whose replies can be in the agent's call number `before`: its own earlier ones, and a simulated user's. */
const callsBefore = (record: ComparedRecord, before: number): LlmCall[] =>
  CALL_LISTS.flatMap((list) =>
    list === 'judge_calls' ? [] : (record[list] ?? []).slice(0, list === 'llm_calls' ? before : undefined),
  )

/** The texts that an agent's calls add to `seen`. Only the first request of a case can hold examples of replies. */
function newTexts(calls: readonly SentCall[], seen: Set<string>): SentText[] {
  return calls.flatMap((by, step) =>
    by.texts.flatMap((place) => {
      if (seen.has(place.text) || (place.role === 'assistant' && by.index > 0)) return []
      seen.add(place.text)
      return { ...place, by, step }
    }),
  )
}

/** Compares the texts of one case, agent by agent. */
export class TextComparison {
  readonly changes: CaseChange[] = []
  /** The newer run's texts that have a counterpart in the baseline, or are known to have none. */
  readonly known = new Set<string>()
  readonly #records: { old: ComparedRecord; current: ComparedRecord }
  /** The words of the two inputs; undefined if the inputs are equal. */
  readonly #inputs: { old: Set<string>; current: Set<string> } | undefined
  readonly #context: TextContext
  readonly #seen: { old: Set<string>; current: Set<string> }

  /** `unchanged` are the texts that this case sent in both runs. */
  constructor(old: ComparedRecord, current: ComparedRecord, unchanged: readonly string[], context: TextContext) {
    this.#records = { old, current }
    const [before, after] = [inputOf(old), inputOf(current)]
    const words = (texts: string[]): Set<string> => new Set(texts.flatMap(wordsOf))
    this.#inputs = String(before) === String(after) ? undefined : { old: words(before), current: words(after) }
    this.#context = context
    this.#seen = { old: new Set(unchanged), current: new Set(unchanged) }
    for (const text of unchanged) this.known.add(text)
  }

  /** Adds the changes in one agent's texts. */
  compare({ old, current, inStep }: AgentPair): void {
    // After the first request, which text is sent can depend on what the model did.
    const isEdited = ({ text, by }: SentText): boolean => by.index === 0 || !this.#context.sentByBoth(text)
    const before = newTexts(old, this.#seen.old).filter(isEdited)
    const after = newTexts(current, this.#seen.current).filter(isEdited)
    const partners = matchUp(
      after,
      before,
      ({ text, role }, others) =>
        mostAlike(
          text,
          others.filter((other) => other.role === role),
          (other) => this.#withNewReplies(other),
        ),
      ({ step, role }, others) => others.find((other) => step < inStep && other.step === step && other.role === role),
    )
    for (const [at, text] of after.entries()) if (partners[at] || text.step < inStep) this.#addLines(partners[at], text)
    for (const text of before) if (text.step < inStep) this.#addRemoved(text, current[text.step] as SentCall)
  }

  /** An old text as it would have been after the newer run's replies, where an agent passes replies on. */
  #withNewReplies({ text, by }: SentText): string {
    return this.#records.old.llm_calls.slice(0, by.index).reduce((changed, call, at) => {
      const [was, is] = [call.text?.trim(), this.#records.current.llm_calls[at]?.text?.trim()]
      return was && is && was.length > 20 ? changed.replaceAll(was, () => is) : changed
    }, text)
  }

  #isEcho(side: 'old' | 'current', part: string, before: number): boolean {
    const words = ` ${wordsOf(part).join(' ')} `
    const record = this.#records[side]
    const replies = [...callsBefore(record, before).map(replyOf), ...simulatedIn(record).map(asText)]
    return words === '  '
      ? replies.length > 0
      : replies.some((reply) => ` ${wordsOf(reply).join(' ')} `.includes(words))
  }

  #isInput({ words }: Pick<LineEdit, 'words'>): boolean {
    const { old, current } = this.#inputs ?? {}
    const [removed, added] = [words.flatMap((one) => wordsOf(one.removed)), words.flatMap((one) => wordsOf(one.added))]
    const fits = removed.every((word) => old?.has(word)) && added.every((word) => current?.has(word))
    return fits && removed.length + added.length > 0
  }

  #addLines(old: SentText | undefined, { text, by, step }: SentText): void {
    this.known.add(text)
    for (const line of lineEdits(old ? this.#withNewReplies(old) : null, text)) {
      const isEcho = line.words.every(
        ({ removed, added }) =>
          this.#isEcho('old', removed, old?.by.index ?? by.index) && this.#isEcho('current', added, by.index),
      )
      // A change of signs alone, such as < for >, has no words to look for.
      const isOfSigns =
        line.kept.trim() !== '' && line.words.every(({ removed, added }) => wordsOf(removed + added).length === 0)
      if (isEcho && !isOfSigns && !this.#context.isInFile(line.added ?? '')) continue
      const edits: RequestEdit[] = [{ kind: 'text', sent: text, changes: [line.undo] }]
      this.#add(line, { edits, line: { ...line, text }, coupled: !old && step > 0 })
    }
  }

  /** A whole text that is no longer sent: it goes back beside its old neighbour, or as the field or message it was. */
  #addRemoved({ text, path, by, step }: SentText, now: SentCall): void {
    if (this.#isEcho('old', text, by.index)) return
    const [key, at] = path
    const holder = key === 'system' ? [key] : path.slice(0, 2)
    const siblings = by.texts.filter((other) => holder.every((part, depth) => other.path[depth] === part))
    const only = [now.opening]
    const nth = siblings.findIndex((other) => other.text === text)
    const [above, below] = [siblings.slice(0, nth).reverse(), siblings.slice(nth + 1)].map((some) =>
      some.map((other) => mostAlike(other.text, now.texts, (place) => place.text)).find(Boolean),
    )
    const beside = (above ?? below)?.text
    let edit: RequestEdit = { kind: 'add_message', at: Number(at), message: valueAt(by.body, holder), only }
    if (beside !== undefined) {
      const change = { at: above ? beside.split('\n').length : 0, count: 0, put: text.split('\n'), words: [] }
      edit = { kind: 'text', sent: beside, changes: [change] }
    } else if (nth > 0) return
    else if (key === 'system')
      edit = { kind: 'field', path: [SYSTEM_KEYS.get(by.call.protocol ?? '') ?? key], to: by.call.system, only }
    this.#add(
      { removed: text, added: null, words: [{ removed: text, added: '' }] },
      { edits: [edit], coupled: step > 0 },
    )
  }

  #add(
    line: Pick<LineEdit, 'removed' | 'added' | 'words'>,
    rest: Pick<CaseChange, 'edits' | 'line' | 'coupled'>,
  ): void {
    const { removed, added } = line
    // The assertions may have changed with the input.
    if (this.#isInput(line))
      this.changes.push({ ...rest, factor: 'dataset', title: "the case's input", removed, added, coupled: true })
    else this.changes.push({ ...rest, factor: 'prompt', title: 'a prompt', removed, added })
  }
}
