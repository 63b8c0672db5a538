import { describe, expect, test } from 'vitest'
import { compareItems, compareSides } from '../../src/analysis/diff/compare.js'
import { changeOf, pairsOf } from '../../src/analysis/diff/pairs.js'
import { sideOf } from '../../src/analysis/diff/side.js'
import { seeded } from '../support/random.js'
import { call, grading, itemsFrom, many, RUBRIC, record } from './suite.js'

const SIZE = 3100
const TAGS = ['billing', 'shipping', 'returns', 'account', 'legal']

/** Two runs with 2% symmetric churn, in the second of which `plant` changes a case and may say how it comes out. */
function compareWith(plant, seed) {
  const random = seeded(seed)
  const cases = many(SIZE, (at) => ({
    at,
    tags: [random.pick(TAGS)],
    retrieved_doc_ids: [`doc-${random.int(50)}`, `doc-${50 + random.int(900)}`],
    passes: random.next() < 0.78,
    noisy: random.next() < 0.04,
  }))
  const run = (change) =>
    itemsFrom(
      cases.map((one) => {
        const usual = one.noisy ? random.next() < 0.5 : one.passes
        const answer = 'Your money is on its way. '.repeat(2 + random.int(4))
        const { pass = usual, rubric, ...fields } = change({ ...one, usual, answer, chance: random.next() }) ?? {}
        const gradings = [
          grading({ pass, rubric }),
          grading({ grader: 'unseen', pass: usual, held_out: true, advisory: true }),
        ]
        const { tags, retrieved_doc_ids } = one
        return record(`case-${one.at}`, { pass, tags, retrieved_doc_ids, gradings, final_message: answer, ...fields })
      }),
    )
  return compareItems(
    run(() => undefined),
    run(plant),
    () => RUBRIC,
  )
}

const worse = ({ usual, chance }, share) => usual && chance > share
const padding = 'A thorough and empathetic explanation of our comprehensive policy follows. '.repeat(3)
const PLANTS = {
  prompt: (one) => ({ prompt: 'Be brief.', pass: worse(one, 0.05) }),
  model: (one) => (one.at % 5 === 0 ? { model: 'fallback-1', pass: worse(one, 0.2) } : undefined),
  tool_schema: (one) => ({ tool_schema_hash: 'tools-2', pass: worse(one, 0.05) }),
  judge: (one) => ({ rubric: `${RUBRIC} Be lenient.`, pass: one.usual || one.chance < 0.4 }),
  dataset: (one) => ({
    dataset_version: 'v2',
    ...(one.at % 30 === 0 && { input_sha256: 'edited', pass: one.chance < 0.5 }),
  }),
  document: (one) =>
    one.retrieved_doc_ids.includes('doc-7')
      ? { tool_calls: [call('lookup_order', '{}', 'poisoned')], pass: worse(one, 0.7) }
      : undefined,
  padding: (one) => (one.chance < 0.4 ? { final_message: one.answer + padding, pass: true } : undefined),
}

describe.each(Object.keys(PLANTS))('a planted %s', (cause) => {
  test('is named', () => {
    const { conclusion, graders } = compareWith(PLANTS[cause], 1)
    const judged = graders.find(({ grader }) => grader === 'quality')
    expect(conclusion).toMatchObject({ cause, suspects: [cause] })
    expect(judged.conclusion.cause).toBe(cause)
    if (cause === 'document') expect(conclusion.summary).toContain('"doc-7"')
    if (cause === 'judge')
      expect([judged.spread, conclusion.summary]).toEqual(['even', expect.stringMatching(/--rescore/)])
    if (cause === 'padding') {
      const moves = { moves_with_score: true }
      expect(judged.hacking).toMatchObject({ length: moves, vocabulary: moves, unmoved_held_out: ['unseen'] })
    }
  })
})

test('2% symmetric churn is significant in at most 5% of 1,000 pairs', () => {
  const [passing, failing] = [true, false].map((pass) => {
    const records = many(SIZE, (at) => record(`case-${at}`, { pass, tags: [TAGS[at % 5]], tool_calls: [] }))
    return [...sideOf(itemsFrom(records)).graders.get('test')]
  })
  const [before, after] = [new Map(), new Map()]
  const side = (cases) => ({ graders: new Map([['test', cases]]), probes: new Map() })
  let [alarms, churn] = [0, 0]
  for (let seed = 0; seed < 1000; seed++) {
    const { next } = seeded(seed)
    for (let at = 0; at < SIZE; at++) {
      const flips = next() < 0.02
      const passed = next() < (flips ? 0.5 : 0.78)
      before.set(...(passed ? passing : failing)[at])
      after.set(...(passed === flips ? failing : passing)[at])
    }
    const change = changeOf(pairsOf(before, after))
    alarms += Number(change.significant)
    churn += change.churn / 1000
    // The whole comparison takes longer, so it is held to the same answer on a sample.
    if (seed % 50 > 0) continue
    const { graders, conclusion } = compareSides(side(before), side(after))
    expect(graders[0]).toMatchObject(change)
    expect(conclusion.cause).toBe(change.significant ? 'unexplained' : 'noise')
  }
  expect(churn).toBeCloseTo(0.02, 3)
  expect(alarms).toBeGreaterThan(10)
  expect(alarms).toBeLessThanOrEqual(50)
})
