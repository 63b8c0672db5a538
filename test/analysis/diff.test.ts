import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { diffMarkdown } from '../../reporters/markdown/diff.js'
import { diffText } from '../../reporters/terminal/diff.js'
import { baselineGate } from '../../src/analysis/baseline-gate.js'
import { compareItems } from '../../src/analysis/diff/compare.js'
import { editedFiles } from '../../src/analysis/diff/edited-files.js'
import { diffRuns } from '../../src/analysis/diff.js'
import { vocabularyOf, vocabularyShare } from '../../src/analysis/vocabulary.js'
import { call, grading, itemsFrom, many, PROMPT, record, scratchRuns, storeRun } from './suite.js'

const compare = (before, after) => compareItems(itemsFrom(before), itemsFrom(after))
const flipOf = (before, after) =>
  compare([record('a', before)], [record('a', { pass: false, ...after })]).graders[0].flips[0]

describe('a flip', () => {
  const judged = (fields) => ({ gradings: [grading(fields)] })
  test.each([
    ['noise', {}, { dataset_version: 'v2', git_sha: 'other' }],
    ['noise', {}, { input_sha256: null, prompt_version: null, temperature: null, llm_calls: [] }],
    ['dataset', { expected: 1 }, { input_sha256: 'edited', expected: 2 }],
    ['prompt', {}, { prompt: 'Be brief.' }],
    ['code', {}, { sources: { 'agent.py': 'edited' } }],
    ['model', {}, { model: 'agent-2' }],
    ['temperature', {}, { temperature: 1 }],
    ['tool_schema', {}, { tool_schema_hash: 'tools-2' }],
    ['tool_result', {}, { tool_calls: [call('search'), call('lookup_order', '{ }', 'gone')] }],
    ['noise', {}, { tool_calls: [call('lookup_order', '{"id":2}', 'gone')] }],
    ['confounded', {}, { prompt: 'Be brief.', model: 'agent-2' }],
    ['judge', judged({}), judged({ rubric: 'Be strict.', pass: false })],
    ['judge', {}, judged({ pass: false })],
    ['judge', judged({ pass: false, advisory: true }), judged({ pass: false })],
    ['noise', judged({}), judged({ rubric: 'Be strict.' })],
    ['noise', judged({ advisory: true }), judged({ rubric: 'Be strict.', pass: false, advisory: true })],
  ])('is put down to %s (%#)', (attribution, before, after) => {
    expect(flipOf(before, after)).toMatchObject({ direction: 'regressed', attribution })
  })

  const long = (end) => JSON.stringify({ text: 'x'.repeat(5000) + end })
  test.each([
    [{ step: 2, differs: 'tool', before: null }, {}, { tool_calls: [call('lookup_order'), call('refund')] }],
    [{ step: 1, differs: 'arguments' }, { tool_calls: [call('a', long('1'))] }, { tool_calls: [call('a', long('2'))] }],
    [{ step: 1, differs: 'result' }, {}, { tool_calls: [call('lookup_order', '{}', 'gone')] }],
    [{ step: 2, differs: 'answer' }, { final_message: long('1') }, { final_message: long('2') }],
  ])('shows where the trajectories part: %o', (parting, before, after) => {
    const flip = flipOf(before, after)
    expect(flip.parting).toMatchObject(parting)
    expect(JSON.stringify(flip).length).toBeLessThan(1500)
  })
})

test('457 of 600 with 61 up and 5 down is +9.3 points, probes and skipped cases aside', () => {
  const probe = (flipped) => grading({ pass: flipped, injection_probe: { family: '__proto__', flipped } })
  const run = (passes, flipped) =>
    many(600, (at) =>
      record(`c${at}`, { pass: passes(at), gradings: [grading({ pass: passes(at) }), probe(at < flipped)] }),
    )
  const { graders } = compare(
    [...run((at) => at < 457, 6), record('skipped'), record('gone')],
    [...run((at) => at >= 5 && at < 518, 60), record('skipped', { status: 'skipped' }), record('new')],
  )
  expect(graders[0]).toMatchObject({ paired: 600, added: ['new'], removed: ['gone'] })
  expect(graders[1]).toMatchObject({
    before: { passed: 457 },
    after: { pass_rate: 0.855 },
    improved: 61,
    regressed: 5,
    churn: 0.11,
    change: 56 / 600,
    significant: true,
    probes: [{ family: '__proto__', before: { graded: 600, flipped: 6 }, after: { graded: 600, flipped: 60 } }],
    conclusion: { cause: 'unexplained' },
  })
})

test('trials are compared by case means, also where no verdict flips', () => {
  const run = (passes) =>
    many(12, (at) =>
      many(5, (trial) =>
        record(`c${at}`, { trial: trial + 1, trials: 5, min_trial_pass_rate: 0.4, pass: trial < passes }),
      ),
    ).flat()
  const [tests] = compare(run(5), run(3)).graders
  expect(tests).toMatchObject({ test: 'paired_means', paired: 12, regressed: 0, significant: true })
  expect(tests.change).toBeCloseTo(-0.4)
})

describe('the conclusion', () => {
  const suite = (fields = () => ({})) => many(100, (at) => record(`c${at}`, fields(at)))
  test.each([
    ['none', suite()],
    ['noise', suite((at) => ({ pass: at > 1, prompt: 'Be brief.' }))],
    ['confounded', suite((at) => ({ pass: at > 20, prompt: 'Be brief.', model: 'agent-2' }))],
    ['prompt', suite((at) => ({ pass: at > 20, prompt: 'Be brief.', model: at > 90 ? 'agent-2' : 'agent-1' }))],
    ['errors', suite((at) => ({ status: at < 20 ? 'errored' : 'passed' }))],
    ['dataset', [...suite(), ...many(30, (at) => record(`hard${at}`, { pass: false }))]],
  ])('is %s', (cause, after) => expect(compare(suite(), after).conclusion.cause).toBe(cause))

  test('is not padding if a held-out judge rose too', () => {
    const run = (better, heldOutFollows) =>
      suite((at) => ({
        final_message: 'word '.repeat(better ? 50 : 10),
        gradings: [
          grading({ pass: better || at > 30, advisory: true }),
          grading({ grader: 'unseen', pass: heldOutFollows || at > 30, held_out: true, advisory: true }),
        ],
      }))
    expect(compare(run(false, false), run(true, false)).conclusion).toMatchObject({ cause: 'padding' })
    expect(compare(run(false, false), run(true, true)).conclusion).toMatchObject({ cause: 'unexplained' })
  })
})

test("a rubric's words are found in any case and script", () => {
  const words = vocabularyOf('The answer must be thorough, вежливый and 丁寧.')
  expect(['THOROUGH, the answer is', 'Вежливый', '丁寧', ''].map((text) => vocabularyShare(text, words))).toEqual([
    0.25, 1, 1, 0,
  ])
})

describe('stored runs', () => {
  const runsDir = scratchRuns()
  const suite = (fields) => many(10, (at) => record(`refund/c${at}`, fields(at)))
  const a = storeRun(
    runsDir,
    'a',
    suite(() => ({})),
  )
  const edited = (at) => ({ prompt: PROMPT.replace('first', 'last'), pass: at > 6, tool_calls: [call('refund')] })
  const b = storeRun(runsDir, 'b', suite(edited), { partial: true })
  for (const run of [a, b]) {
    const source = (path, sha256) => `${JSON.stringify({ file: 'refund.eval.test.ts', path, as: 'read', sha256 })}\n`
    writeFileSync(join(run.dir, 'sources.jsonl'), source('same.txt', '1') + source('policy.txt', run.id))
  }

  test('are explained', () => {
    const diff = diffRuns(a, b)
    expect(JSON.parse(JSON.stringify(diff))).toEqual(diff)
    expect(diffText(diff, 2).replace(/\p{Cc}\[\d+m/gu, '')).toMatchInlineSnapshot(`
      "a → b

      Warning: The run b is partial: it has only some of the suite's cases.

      The pass rate moved by -70.0 points, which is significant (p = 0.016). The suspect is the prompt.

      Why cases do not pass
      cases  reason        such as
          7  failed (new)  refund/c0, refund/c1, refund/c2, and 4 more

      Tests
           Before  100.0% (10 passed, 0 failed, 0 errored, 0 skipped)
            After  30.0% (3 passed, 7 failed, 0 errored, 0 skipped)
           Change  -70.0 points (95% interval -89.2 to -22.8) over 10 cases, exact McNemar p = 0.016
            Flips  0 improved, 7 regressed, churn 70.0%
          Differs  the prompt in 10 cases: 0 improved, 7 regressed

      case       flip         suspect  trajectories part at
      refund/c0  PASS → FAIL  prompt   step 1: lookup_order → refund
      refund/c1  PASS → FAIL  prompt   step 1: lookup_order → refund
      and 5 more; --json gives all

      Changed prompt (10 cases)
      @@ -1,2 +1,2 @@
       You are a support agent.
      -Look the order up first.
      +Look the order up last.

      Changed files
      file        used as  change
      policy.txt  read     modified"
    `)
    expect(diffMarkdown(diff, 1)).toMatchInlineSnapshot(`
      "### Evals: a → b

      > **Warning:** The run b is partial: it has only some of the suite's cases.

      **Conclusion:** The pass rate moved by -70.0 points, which is significant (p = 0.016). The suspect is the prompt.

      #### Why cases do not pass

      | cases | reason | such as |
      | --- | --- | --- |
      | 7 | failed (new) | refund/c0, refund/c1, refund/c2, and 4 more |

      #### Tests

      - **Before:** 100.0% (10 passed, 0 failed, 0 errored, 0 skipped)
      - **After:** 30.0% (3 passed, 7 failed, 0 errored, 0 skipped)
      - **Change:** -70.0 points (95% interval -89.2 to -22.8) over 10 cases, exact McNemar p = 0.016
      - **Flips:** 0 improved, 7 regressed, churn 70.0%
      - **Differs:** the prompt in 10 cases: 0 improved, 7 regressed

      | case | flip | suspect | trajectories part at |
      | --- | --- | --- | --- |
      | refund/c0 | PASS → FAIL | prompt | step 1: lookup\\_order → refund |

      and 6 more

      #### Changed prompt (10 cases)

      \`\`\`diff
      @@ -1,2 +1,2 @@
       You are a support agent.
      -Look the order up first.
      +Look the order up last.
      \`\`\`

      #### Changed files

      | file | used as | change |
      | --- | --- | --- |
      | policy.txt | read | modified |"
    `)
  })

  test('fail the gate only on a significant regression, or with nothing to compare', () => {
    expect(baselineGate(a, b.allItems()).result).toMatchInlineSnapshot(`
      {
        "detail": "against a, 7 regressed and 0 improved, -70.0 points (95% interval -89.2 to -22.8) over 10 cases, exact McNemar p = 0.016",
        "gate": "baseline",
        "met": false,
      }
    `)
    expect(baselineGate(b, a.allItems()).result.met).toBe(true)
    expect(baselineGate(a, itemsFrom(suite((at) => ({ pass: at > 1 })))).result.met).toBe(true)
    expect(baselineGate(a, itemsFrom([record('other')])).result.met).toBe(false)
  })

  test("keep users' text as text, and a comment within its limit", () => {
    const odd = '@ann #1 ![](http://127.0.0.1/a) <img> a|b\n# x\u001b[2J'
    const run = (id, pass) =>
      storeRun(runsDir, id, [
        record(odd, { pass, prompt: `${id}\n\`\`\`\n${odd}`, gradings: [grading({ grader: odd })] }),
      ])
    const diff = diffRuns(run('c', true), run('d', false))
    const [prose, patch, after] = diffMarkdown(diff).split(/^````(?:diff)?$/m)
    expect([patch, after]).toEqual([expect.stringContaining('```'), ''])
    expect(prose).toContain('a\\|b')
    expect(prose).not.toMatch(/@ann|#1|http:\/\/|(?<!\\)[<[]|^# x/m)
    expect(diffText(diff) + prose + patch).not.toContain('\u001b[2J')
    const long = diffMarkdown({ ...diff, graders: many(500, () => diff.graders[0]) })
    expect(long.length).toBeLessThanOrEqual(60_000)
    expect(long).toMatch(/The rest is left out/)
  })
})

describe('an edited file', () => {
  const attributions = (uses, changed) => {
    const runsDir = scratchRuns()
    const [a, b] = [{}, { pass: false }].map((fields, at) => {
      const cases = [
        record('a', { file: 'one.ts', ...fields, ...(at ? changed : {}) }),
        record('b', { file: 'one.ts', ...fields }),
        record('c', { file: 'two.ts', ...fields }),
      ]
      const run = storeRun(runsDir, `r${at}`, cases)
      const sources = uses.map(([path, as]) => `${JSON.stringify({ file: 'one.ts', path, as, sha256: `h${at}` })}\n`)
      writeFileSync(join(run.dir, 'sources.jsonl'), sources.join(''))
      return run
    })
    return diffRuns(a, b)
      .graders[0].flips.map((flip) => flip.attribution)
      .join()
  }
  test.each([
    ['that no item shows', [['t.md', 'read']], {}, 'file,file,noise'],
    ['imported as text', [['t.md', 'prompt']], {}, 'prompt,prompt,noise'],
    ['that is the system prompt', [['t.md', 'read']], { prompt: 'New.' }, 'prompt,noise,noise'],
    [
      "that is a tool's result",
      [['t.md', 'read']],
      { tool_calls: [call('lookup_order', '{}', 'gone')] },
      'tool_result,noise,noise',
    ],
    [
      'that is a dataset',
      [
        ['d.csv', 'read'],
        ['d.csv', 'dataset'],
      ],
      {},
      'noise,noise,noise',
    ],
    [
      'beside a dataset',
      [
        ['t.md', 'read'],
        ['d.csv', 'dataset'],
      ],
      { input_sha256: 'new' },
      'confounded,file,noise',
    ],
  ])('%s', (_, uses, changed, expected) => {
    expect(attributions(uses, changed)).toBe(expected)
  })
})

test('edits that hold a change only between them are named', () => {
  const edits = [{ prompt: 'New.' }, { model: 'agent-2' }, { temperature: 1 }]
  const after = many(12, (at) => record(`c${at}`, { pass: false, ...edits[at % 3] }))
  expect(
    compare(
      many(12, (at) => record(`c${at}`)),
      after,
    ).conclusion,
  ).toMatchObject({
    cause: 'confounded',
    suspects: ['prompt', 'model', 'temperature'],
  })
})

test('says that the code and a prompt in it may be one edit', () => {
  const after = many(8, (at) => record(`c${at}`, { pass: false, prompt: 'New.', sources: { 'a.py': 'edited' } }))
  const { summary } = compare(
    many(8, (at) => record(`c${at}`)),
    after,
  ).conclusion
  expect(summary).toContain('That may be one edit, if the code holds the prompt.')
})

test('the conclusion names the one edited file', () => {
  const items = (pass) => itemsFrom(many(8, (at) => record(`c${at}`, { pass, file: 'one.ts' })))
  const sources = (sha256) => [{ file: 'one.ts', path: 't.md', as: 'read', sha256 }]
  const { conclusion } = compareItems(items(true), items(false), undefined, editedFiles(sources('a'), sources('b')))
  expect(conclusion).toMatchObject({
    cause: 'file',
    summary: expect.stringContaining('The suspect is the file "t.md".'),
  })
})
