// The search. It depends only on its settings and on what `Lab` answers, so the same answers retrace the same steps,
// which is all that resuming needs.
import { seededRandom, shuffled } from '../stats/random.js'
import { EPSILON, frontWeights, pickWeighted } from './pareto.js'
import { lostPlaceholders } from './placeholders.js'
import { type CaseScore, meanScore, newlyFailed } from './score.js'
import type { State, StoredSettings } from './state.js'

/** Some cases' scores, and the run that gave them. */
export type Evaluation = NonNullable<State['baseline']>

/** One version of all the targets. Number 0 is the baseline, and number n comes of iteration n. */
export type Candidate = State['candidates'][number]

/** A candidate that was scored in full. */
export type Scored = Candidate & { full: Evaluation }

/** What the proposer is asked for. */
export interface ProposalRequest {
  iteration: number
  parent: Scored
  /** The index of the text to rewrite. */
  target: number
  caseIds: string[]
  /** Why the parent's earlier children were turned down. */
  rejections: string[]
}

/** The search's way to the outside. Both of its questions give undefined when the budget does not allow an answer. */
export interface Lab {
  evaluate(texts: string[], caseIds: string[]): Promise<Evaluation | undefined>
  /** An empty text stands for a reply that held none. */
  propose(request: ProposalRequest): Promise<string | undefined>
  onCandidate(candidate: Candidate): void
}

/** How to search. */
export type SearchSettings = Pick<StoredSettings, 'strategy' | 'iterations' | 'batchSize' | 'seed'>

/** What a search found. `best` is the baseline unless a candidate beat it. */
export interface Found {
  best: Scored
  stopped: 'iterations' | 'budget' | 'perfect'
}

const isPerfect = ({ score }: CaseScore): boolean => score >= 1 - EPSILON
const beats = (a: readonly CaseScore[], b: readonly CaseScore[]): boolean => meanScore(a) > meanScore(b) + EPSILON
const bestOf = (pool: Scored[]): Scored =>
  pool.reduce((best, one) => (beats(one.full.cases, best.full.cases) ? one : best))

/** Mostly cases with something to gain, and one that passes, if there is room, to show what must be kept. */
function pickBatch(cases: readonly CaseScore[], size: number, random: () => number): CaseScore[] {
  const order = shuffled(cases, random)
  const failing = order.filter((one) => !isPerfect(one))
  const passing = order.filter(isPerfect)
  const kept = Math.max(size > 2 ? 1 : 0, size - failing.length)
  return [...passing.slice(0, kept), ...failing].slice(0, size)
}

/** Scores a child as far as it deserves. It gives undefined if the budget ends that. */
async function tryChild(
  child: Candidate,
  parent: Scored,
  onBatch: CaseScore[],
  lab: Lab,
): Promise<Candidate | undefined> {
  const ids = (cases: CaseScore[]): string[] => cases.map((one) => one.case_id)
  const batch = await lab.evaluate(child.texts, ids(onBatch))
  if (!batch) return undefined
  const figures = `${meanScore(batch.cases).toFixed(3)} against ${meanScore(onBatch).toFixed(3)}`
  const early =
    newlyFailed(onBatch, batch.cases) ??
    (beats(batch.cases, onBatch) ? null : `no better than its parent on the batch (${figures})`)
  if (early !== null) return { ...child, batch, rejected: early }
  const all = ids(parent.full.cases)
  const full = all.length === onBatch.length ? batch : await lab.evaluate(child.texts, all)
  if (!full) return undefined
  return { ...child, batch, full, rejected: newlyFailed(parent.full.cases, full.cases) ?? null }
}

/** Why a rewrite is not worth a run; null if it is. */
function flawOf(rewrite: string, original: string, texts: string[], earlier: readonly Candidate[]): string | null {
  if (rewrite.trim() === '') return 'the proposer gave no text'
  const lost = lostPlaceholders(original, rewrite)
  if (lost.length > 0) return `drops the placeholder ${lost.join(', ')}`
  const twin = earlier.find((one) => one.texts.every((text, at) => text === texts[at]))
  // A text that lost on one batch may still win on another.
  return twin?.full ? `the same text as ${twin.id === 0 ? 'the baseline' : `candidate ${twin.id}`}` : null
}

/** Searches from a baseline that has been scored on the training cases. It learns of no other case. */
export async function search(texts: string[], full: Evaluation, settings: SearchSettings, lab: Lab): Promise<Found> {
  const baseline: Scored = { id: 0, parent: null, texts, rejected: null, batch: null, full }
  const pool = [baseline]
  const all: Candidate[] = [baseline]
  const end = (stopped: Found['stopped']): Found => ({ best: bestOf(pool), stopped })
  const isDone = (): boolean => bestOf(pool).full.cases.every(isPerfect)
  const scoresOf = (candidate: Scored): number[] => {
    const own = new Map(candidate.full.cases.map((one) => [one.case_id, one.score]))
    return full.cases.map((one) => own.get(one.case_id) ?? 0)
  }
  lab.onCandidate(baseline)

  for (let iteration = 1; iteration <= settings.iterations && !isDone(); iteration++) {
    const random = seededRandom(`${settings.seed}/${iteration}`)
    const parent =
      settings.strategy === 'greedy'
        ? bestOf(pool)
        : (pool[pickWeighted(frontWeights(pool.map(scoresOf)), random)] as Scored)
    const onBatch = pickBatch(parent.full.cases, settings.batchSize, random)
    const target = (iteration - 1) % texts.length
    const rejections = all.flatMap((one) => (one.parent === parent.id ? (one.rejected ?? []) : []))
    const caseIds = onBatch.map((one) => one.case_id)
    const rewrite = await lab.propose({ iteration, parent, target, caseIds, rejections })
    if (rewrite === undefined) return end('budget')

    const next = parent.texts.with(target, rewrite)
    const rejected = flawOf(rewrite, texts[target] ?? '', next, all)
    const untried = { id: iteration, parent: parent.id, texts: next, rejected, batch: null, full: null }
    const child = rejected === null ? await tryChild(untried, parent, onBatch, lab) : untried
    lab.onCandidate(child ?? { ...untried, rejected: 'the budget ran out before it was scored' })
    if (!child) return end('budget')
    all.push(child)
    if (child.full && child.rejected === null) pool.push({ ...child, full: child.full })
  }
  return end(isDone() ? 'perfect' : 'iterations')
}
