// What differs between two runs, taken from the requests as they were sent, and how to undo any part of it.
import type { RequestEdit } from '../../edits/types.js'
import { canonicalJson } from '../../json/hash.js'
import { pairAgents, type SentCall, sentCalls } from './agents.js'
import { type ChangeGroup, exampleOf, groupChanges, joinGroups } from './group.js'
import { type ChangedFile, FileLines } from './locate.js'
import { resultChanges } from './results.js'
import { settingChanges } from './settings.js'
import { type ComparedRecord, TextComparison, type TextContext } from './texts.js'
import type { CaseChange, RequestDifference, RequestFactor } from './types.js'

/** One case's record in each run. */
export interface RecordPair {
  caseId: string
  old: ComparedRecord
  current: ComparedRecord
}

type SentPair = RecordPair & { oldCalls: SentCall[]; currentCalls: SentCall[] }

const ORDER: RequestFactor[] = ['prompt', 'dataset', 'model', 'temperature', 'sampling', 'tool_schema', 'tool_result']
/** Lines that differ in one case each and are in no file are one difference, once this many cases have some. */
const BUNDLE_FROM = 3

const textsOf = (calls: readonly SentCall[]): string[] => calls.flatMap(({ texts }) => texts.map(({ text }) => text))

/** The differences between two runs. */
export class RunDifferences {
  readonly list: RequestDifference[]
  /** What differs too, and cannot be undone in a request. */
  readonly notes = new Set<string>()
  readonly #knownTexts = new Map<string, Set<string>>()

  /** The cases with an agent that only the baseline reached. */
  readonly #cutShort = new Set<string>()
  readonly #firstRequests = new Map<string, SentCall | undefined>()

  /** It lists what can matter to the cases of `pairs`. `others` are further cases, in which it can be undone too. */
  constructor(pairs: readonly RecordPair[], files: readonly ChangedFile[], others: readonly RecordPair[] = []) {
    const sent = [...pairs, ...others].map((pair) => ({
      ...pair,
      oldCalls: sentCalls(pair.old),
      currentCalls: sentCalls(pair.current),
    }))
    for (const { caseId, currentCalls } of sent) this.#firstRequests.set(caseId, currentCalls[0])
    const old = new Set(sent.flatMap(({ oldCalls }) => textsOf(oldCalls)))
    const current = new Set(sent.flatMap(({ currentCalls }) => textsOf(currentCalls)))
    const lines = new FileLines(files)
    const context: TextContext = {
      sentByBoth: (text) => old.has(text) && current.has(text),
      isInFile: (line) => lines.holds(line),
    }
    const changes = new Map(sent.map((pair) => [pair.caseId, this.#changesOf(pair, context)]))

    const results = sent.map(({ caseId, oldCalls, currentCalls }) => ({
      caseId,
      found: oldCalls[0]?.call.protocol === currentCalls[0]?.call.protocol ? resultChanges(oldCalls, currentCalls) : [],
    }))
    const changedTools = new Set(
      results.flatMap(({ found }) => found.filter(({ direct }) => direct).map(({ title }) => title)),
    )
    for (const { caseId, found } of results)
      changes.get(caseId)?.push(...found.filter(({ title }) => changedTools.has(title)))

    const located = groupChanges(changes).map((group) => ({ group, location: lines.locate(exampleOf(group)) }))
    const strays = located.filter(
      ({ group, location }) => group.size === 1 && location === null && exampleOf(group).factor === 'prompt',
    )
    const bundle = joinGroups(strays.map(({ group }) => group))
    const isBundled = bundle.size >= BUNDLE_FROM
    const list = located
      .filter((one) => !isBundled || !strays.includes(one))
      .map(({ group, location }) => differenceOf(group, location))
    if (isBundled) list.push({ ...differenceOf(bundle, null), title: 'text that differs from case to case' })
    // What only other cases show counts if one of these cases no longer gets as far as it did.
    const cutShort = pairs.filter(({ caseId }) => this.#cutShort.has(caseId))
    const matters = (one: RequestDifference): boolean =>
      pairs.some(({ caseId }) => one.editsByCase.has(caseId)) ||
      cutShort.some(({ caseId }) => this.#borrowed(one, caseId).length > 0)
    this.list = list.filter(matters).sort((a, b) => ORDER.indexOf(a.factor) - ORDER.indexOf(b.factor))
  }

  /** The edits that undo some differences, given by their places in `list`, in one case. */
  editsFor(caseId: string, undo: readonly number[]): RequestEdit[] {
    const known = this.#knownTexts.get(caseId) ?? new Set()
    const edits = undo.flatMap((at) => {
      const difference = this.list[at] as RequestDifference
      return difference.editsByCase.get(caseId) ?? this.#borrowed(difference, caseId)
    })
    if (edits.length === 0) return []
    const texts = new Set([...known, ...edits.flatMap(agentTexts)])
    const changesIn = (sent: string) =>
      edits.flatMap((edit) => (edit.kind === 'text' && edit.sent === sent ? edit.changes : []))
    return [
      ...Array.from(texts, (sent): RequestEdit => ({ kind: 'text', sent, changes: changesIn(sent) })),
      ...edits.filter((edit) => edit.kind !== 'text'),
    ]
  }

  /** Whether undoing these changes the case's first request, so that no step can be replayed. */
  touchesFirstRequest(caseId: string, undo: readonly number[]): boolean {
    const first = this.#firstRequests.get(caseId)
    const texts = textsOf(first ? [first] : [])
    return this.editsFor(caseId, undo).some((edit) =>
      edit.kind === 'text'
        ? edit.changes.length > 0 && texts.includes(edit.sent)
        : edit.kind !== 'add_message' && agentTexts(edit).includes(first?.opening ?? ''),
    )
  }

  /** With an earlier step undone, a case can reach an agent that only other cases reached in the newer run. */
  #borrowed({ factor, editsByCase }: RequestDifference, caseId: string): RequestEdit[] {
    if (factor === 'dataset') return []
    const [edits = []] = editsByCase.values()
    const isUnknown = (text: string): boolean => !this.#knownTexts.get(caseId)?.has(text)
    return edits.filter((edit) => edit.kind !== 'tool_result' && agentTexts(edit).every(isUnknown))
  }

  #changesOf({ caseId, old, current, oldCalls, currentCalls }: SentPair, context: TextContext): CaseChange[] {
    const before = new Set(textsOf(oldCalls))
    const unchanged = textsOf(currentCalls).filter((text) => before.has(text))
    const texts = new TextComparison(old, current, unchanged, context)
    const settings = new Map<string, CaseChange>()
    const agents = pairAgents(oldCalls, currentCalls, context.sentByBoth)
    if (agents.flatMap((agent) => agent.old).length < oldCalls.length) this.#cutShort.add(caseId)
    for (const agent of agents) {
      texts.compare(agent)
      for (const [step, now] of agent.current.slice(0, agent.inStep).entries()) {
        const then = agent.old[step] as SentCall
        texts.known.add(now.opening)
        this.#noteUnchangeable(then, now)
        if (then.call.protocol !== now.call.protocol) continue
        for (const change of settingChanges(then, now)) settings.set(canonicalJson(change.edits), change)
      }
    }
    this.#knownTexts.set(caseId, texts.known)
    return [...texts.changes, ...settings.values()]
  }

  #noteUnchangeable({ call: old }: SentCall, { call: current }: SentCall): void {
    if (old.protocol !== current.protocol) {
      this.notes.add(`The API changed from ${old.protocol} to ${current.protocol}, so only texts can be undone.`)
    } else if (
      old.requested_model === current.requested_model &&
      old.model &&
      current.model &&
      old.model !== current.model
    ) {
      this.notes.add(
        `The provider served ${old.requested_model} as ${old.model}, and now serves it as ${current.model}.`,
      )
    }
  }
}

/** The texts by which an edit finds its place. */
function agentTexts(edit: RequestEdit): string[] {
  return edit.kind === 'text' ? [edit.sent] : edit.kind === 'tool_result' ? [] : (edit.only ?? [])
}

function differenceOf(group: ChangeGroup, location: string | null): RequestDifference {
  const { factor, title, removed, added, coupled = false } = exampleOf(group)
  const editsByCase = new Map([...group].map(([caseId, changes]) => [caseId, changes.flatMap(({ edits }) => edits)]))
  const textsByCase = new Map(
    [...group].map(([id, [first]]) => [id, { removed: first?.removed ?? null, added: first?.added ?? null }]),
  )
  return { factor, title, removed, added, coupled, location, editsByCase, textsByCase }
}
