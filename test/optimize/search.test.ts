import { expect, test } from 'vitest'
import { frontWeights } from '../../src/optimize/pareto.js'
import { lostPlaceholders } from '../../src/optimize/placeholders.js'
import { splitCases } from '../../src/optimize/prepare.js'
import { rewriteIn } from '../../src/optimize/proposer.js'
import { search } from '../../src/optimize/search.js'

const IDS = ['a', 'b', 'c', 'd', 'e', 'f']
const SETTINGS = { strategy: 'pareto', iterations: 10, batchSize: 2, seed: '0' }

/** A case passes if a text holds its id in capitals. `!` fails a mustPass judge on case f. */
const scored = (texts, ids) => ({
  run: 'run',
  cases: ids.map((case_id) => {
    const broken = case_id === 'f' && texts.join().includes('!')
    const score = Number(!broken && texts.join().includes(case_id.toUpperCase()))
    return { case_id, score, must_pass_failed: broken ? ['safe'] : [] }
  }),
})

async function run(texts, propose, { runs = Infinity, ...settings } = {}) {
  const [candidates, evaluated, requests] = [[], [], []]
  const found = await search(
    texts,
    scored(texts, IDS),
    { ...SETTINGS, ...settings },
    {
      evaluate: async (given, ids) => (evaluated.push(ids) > runs ? undefined : scored(given, ids)),
      propose: async (request) => {
        requests.push(request)
        return propose(request.parent.texts[request.target], request)
      },
      onCandidate: (candidate) => candidates.push(candidate),
    },
  )
  return { ...found, candidates, evaluated, requests }
}
const learn = (text, { caseIds }) => text + caseIds.join('').toUpperCase()

test.each(['pareto', 'greedy'])('%s climbs until every case passes, and then stops', async (strategy) => {
  const { best, stopped, candidates } = await run(['x'], learn, { strategy })
  expect(stopped).toBe('perfect')
  expect([...best.texts[0]].sort().join('')).toBe('ABCDEFx')
  expect(candidates.map(({ parent }) => parent)).toEqual([null, 0, 1, 2])
})

test('the seed decides every step', async () => {
  const steps = async (seed) => (await run(['x'], learn, { seed })).candidates
  expect(await steps('1')).toEqual(await steps('1'))
  expect(await steps('1')).not.toEqual(await steps('2'))
})

test('a child that does not beat its parent on the batch is never scored in full', async () => {
  const { best, evaluated, requests } = await run(['x'], (text, { iteration }) => text + iteration, { iterations: 3 })
  expect(best.id).toBe(0)
  expect(evaluated.map((ids) => ids.length)).toEqual([2, 2, 2])
  expect(requests[1].rejections).toEqual(['no better than its parent on the batch (0.000 against 0.000)'])
})

test('a lost placeholder, an empty text and an unchanged one cost no run', async () => {
  const texts = ['ABCDEF', ' ', 'x {{name}}']
  const { candidates, evaluated } = await run(['x {{name}}'], (_, { iteration }) => texts[iteration - 1], {
    iterations: 3,
  })
  expect(candidates.slice(1).map(({ rejected }) => rejected)).toEqual([
    'drops the placeholder {{name}}',
    'the proposer gave no text',
    'the same text as the baseline',
  ])
  expect(evaluated).toEqual([])
})

test('a higher score does not buy a new mustPass failure', async () => {
  const { best, candidates } = await run(['F'], () => 'ABCDEF!', { iterations: 1 })
  expect(candidates[1].rejected).toBe('newly fails the mustPass judge "safe" on f')
  expect(candidates[1].full.cases.filter(({ score }) => score === 1)).toHaveLength(5)
  expect(best.id).toBe(0)
})

test('the front keeps a weaker candidate that leads on a case, and greedy does not', async () => {
  const parents = async (strategy) => {
    const { requests } = await run(['F'], (_, { iteration }) => (iteration === 1 ? 'ABCDE' : 'none'), {
      strategy,
      iterations: 30,
    })
    return new Set(requests.slice(1).map(({ parent }) => parent.id))
  }
  expect(await parents('pareto')).toEqual(new Set([0, 1]))
  expect(await parents('greedy')).toEqual(new Set([1]))
  expect(
    frontWeights([
      [1, 0, 0],
      [1, 1, 0],
      [0, 0, 1],
      [1, 1, 0],
      [0.5, 0.5, 0.5],
    ]),
  ).toEqual([0, 2, 1, 0, 0])
})

test('targets take turns, and the budget ends the search with the best so far', async () => {
  const { best, stopped, requests } = await run(['x', 'y'], learn, { runs: 3 })
  expect(requests.map(({ target }) => target)).toEqual([0, 1])
  expect([best.id, best.texts[1], stopped]).toEqual([1, 'y', 'budget'])
})

test('placeholders of each style are kept, and prose and JSON are not taken for them', () => {
  const styles = [
    '{{ a.b }}',
    '{{{c}}}',
    '{d}',
    '{e:>4}',
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is one of the styles
    '${f}',
    '$ARGUMENTS',
    '{% if g %}',
    '<%= h %>',
    '%(i)s',
    '{名前}',
  ]
  expect(lostPlaceholders(styles.join(' '), 'nothing')).toEqual(styles)
  expect(lostPlaceholders(styles.join(' '), styles.toReversed().join('\n'))).toEqual([])
  expect(lostPlaceholders('%s and %s', 'only %s')).toEqual(['%s'])
  expect(lostPlaceholders('{{name}}', '{name}')).toEqual(['{{name}}'])
  expect(lostPlaceholders('Reply {"ok": true} or {{"ok": 1}}. 50%done, 100% sure, $5.', '')).toEqual([])
})

test('a split ignores the order of the cases, and leaves neither side empty', () => {
  expect(splitCases(IDS, 0.5, '7')).toEqual(splitCases(IDS.toReversed(), 0.5, '7'))
  expect([0.01, 0.5, 0.99].map((ratio) => splitCases(IDS, ratio, '7').held_out.length)).toEqual([1, 3, 5])
  expect(() => splitCases(['a'], 0.5, '7')).toThrow('at least 2 cases')
})

test("a model's rewrite is the last one in its reply", () => {
  expect(rewriteIn('I will use <p> tags. <p>\nNew\n</p>', 'p', '\n  Old\n')).toBe('\n  New\n')
  expect(rewriteIn('<p>cut off', 'p', 'Old')).toBe('')
})
