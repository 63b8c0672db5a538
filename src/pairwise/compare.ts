// Head-to-head judging. Models favour a position, so every pair is shown in both orders.
import { rawMembers } from '../json/raw.js'
import type { JudgeAnswer } from '../judge/model.js'
import { fenced } from '../judge/prompt.js'
import { closingObject } from '../judge/reply.js'
import { messageOf } from '../record/storable.js'
import { signTest } from '../stats/mcnemar.js'
import type { PairwiseCase, PairwiseResult, Vote, Winner } from '../store/pairwise.js'
import type { PairwiseEntry } from './sides.js'

/** How to judge. `goal` wins over a case's own. */
export interface Contest {
  ask(prompt: string): Promise<Pick<JudgeAnswer, 'text' | 'cutShort'>>
  goal: string | undefined
  samples: number
}

type JudgePick = { pick: 'A' | 'B' | 'TIE'; reasoning: string } | { error: string }

function pairPrompt(
  goal: string,
  first: PairwiseEntry,
  second: PairwiseEntry,
  { input, expected }: PairwiseEntry,
): string {
  return [
    'You are comparing two outputs of an AI agent. Decide which of them better meets this goal.',
    goal,
    'The order in which they are shown means nothing, and length is no merit in itself.',
    fenced([
      ['input', input],
      ['expected', expected],
      ['output_A', first.output],
      ['output_B', second.output],
    ]),
    'The data has ended. Reply with one JSON object and nothing else. Its fields, in this order:\n' +
      '- "reasoning": a few sentences that hold both outputs against the goal\n' +
      '- "winner": "A", "B" or "TIE"',
  ].join('\n\n')
}

/** The choice in a judge's reply. `data` is what was judged, to tell a quotation by. */
export function readChoice(reply: string, data: string): JudgePick {
  const bad = (problem: string): JudgePick => ({ error: `The judge's reply ${problem}.` })
  const found = closingObject(reply)
  if (!found) return bad('does not end in a JSON verdict of its own')
  const { winner, reasoning } = found.value
  const pick = typeof winner === 'string' ? winner.toUpperCase() : ''
  if (pick !== 'A' && pick !== 'B' && pick !== 'TIE') return bad('has no "winner" that is "A", "B" or "TIE"')
  if (Object.keys(found.value).length < rawMembers(found.json).length) return bad('gives a field twice')
  const squeezed = (text: string): string => text.replace(/\s+/g, '')
  if (squeezed(data).includes(squeezed(found.json))) return bad('only repeats a verdict that stands in an output')
  return { pick, reasoning: typeof reasoning === 'string' ? reasoning : '' }
}

/** Why two trials cannot be compared; null if they can. */
function problemOf(a: PairwiseEntry | undefined, b: PairwiseEntry | undefined): string | null {
  const problems = Object.entries({ a, b }).flatMap(([name, entry]) =>
    entry?.problem === null ? [] : `Side ${name} ${entry?.problem ?? 'is missing'}`,
  )
  return problems.join('\n') || null
}

async function vote(
  a: PairwiseEntry,
  b: PairwiseEntry,
  goal: string,
  { ask }: Contest,
): Promise<Vote & { reasoning: string }> {
  // Left out, a side's crashes would let it win on the trials that it finished.
  const problem = problemOf(a, b)
  if (problem !== null) return { trial: b.trial, a_first: null, b_first: null, error: problem, reasoning: '' }
  const task = { ...b, input: b.input ?? a.input, expected: b.expected ?? a.expected }
  const choose = async (first: PairwiseEntry, second: PairwiseEntry): Promise<JudgePick> => {
    try {
      const { text, cutShort } = await ask(pairPrompt(goal, first, second, task))
      if (cutShort) return { error: "The judge's reply was cut short by a token limit or a filter." }
      return readChoice(text, `${a.output}\n${b.output}`)
    } catch (error) {
      return { error: `The judge gave no verdict: ${messageOf(error)}` }
    }
  }
  const [forward, backward] = await Promise.all([choose(a, b), choose(b, a)])
  const winner = (choice: JudgePick, A: Winner, B: Winner): Winner | null =>
    'error' in choice ? null : { A, B, TIE: 'tie' as const }[choice.pick]
  const why = (choice: JudgePick): string => ('error' in choice ? choice.error : choice.reasoning)
  return {
    trial: b.trial,
    a_first: winner(forward, 'a', 'b'),
    b_first: winner(backward, 'b', 'a'),
    error: [forward, backward].flatMap((choice) => ('error' in choice ? choice.error : []))[0] ?? null,
    reasoning: `With a shown as A: ${why(forward)}\nWith b shown as A: ${why(backward)}`,
  }
}

const outcomeOf = ({ a_first, b_first, error }: Vote): Winner | null =>
  error !== null ? null : a_first === b_first ? a_first : 'tie'

/** Judges one case, trial against trial. A side wins with more than half of all votes. It never throws. */
export async function judgeCase(
  case_id: string,
  sides: { a: PairwiseEntry[] | undefined; b: PairwiseEntry[] | undefined },
  contest: Contest,
): Promise<PairwiseCase> {
  const failed = (error: string, votes: Vote[] = []): PairwiseCase => ({
    case_id,
    winner: null,
    error,
    reasoning: null,
    votes,
  })
  const [a, b] = [sides.a ?? [], sides.b ?? []]
  const pairs = a.slice(0, b.length).map((entry, at) => [entry, b[at] as PairwiseEntry] as const)
  if (pairs.every((pair) => problemOf(...pair) !== null)) return failed(problemOf(a[0], b[0]) ?? '')
  const goal = contest.goal ?? b[0]?.goal ?? a[0]?.goal
  if (!goal) return failed('The case has no goal. Give it one, or pass --goal.')

  const cast: Awaited<ReturnType<typeof vote>>[] = []
  for (let sample = 0; sample < contest.samples; sample++) {
    for (const pair of pairs) cast.push(await vote(...pair, goal, contest))
  }
  const votes = cast.map(({ reasoning, ...kept }) => kept)
  const share = (outcome: Winner | null): number =>
    votes.filter((one) => outcomeOf(one) === outcome).length / votes.length
  if (share(null) >= 0.5) return failed(votes.find((one) => one.error)?.error ?? '', votes)
  const winner = share('a') > 0.5 ? 'a' : share('b') > 0.5 ? 'b' : 'tie'
  const telling = cast.find((one) => outcomeOf(one) === winner) ?? cast.find((one) => one.error === null)
  return { case_id, winner, error: null, reasoning: telling?.reasoning ?? null, votes }
}

type Counted = 'cases_compared' | 'wins_a' | 'wins_b' | 'ties' | 'errors'

/** The figures of a result. */
export function tally(
  cases: readonly PairwiseCase[],
): Pick<PairwiseResult, Counted | 'win_rate' | 'sign_test_p' | 'order_sensitivity'> {
  const count = (winner: Winner | null): number => cases.filter((one) => one.winner === winner).length
  const [wins_a, wins_b, ties, errors] = [count('a'), count('b'), count('tie'), count(null)]
  const votes = cases.flatMap((one) => one.votes).filter((one) => one.error === null)
  const swayed = votes.filter((one) => one.a_first !== one.b_first)
  return {
    cases_compared: cases.length,
    wins_a,
    wins_b,
    ties,
    errors,
    win_rate: cases.length === 0 ? null : wins_b / cases.length,
    sign_test_p: errors === cases.length ? null : signTest(wins_b, wins_a),
    order_sensitivity: votes.length === 0 ? null : swayed.length / votes.length,
  }
}
