import { expect, test } from 'vitest'
import { whyMarkdown } from '../../reporters/markdown/why.js'
import { whyText } from '../../reporters/terminal/why.js'
import { firstWrongStep } from '../../src/why/wrong-step.js'

const edit = {
  id: 1,
  factor: 'prompt',
  title: 'a prompt',
  location: 'support.md:31',
  removed: 'Use cents.',
  added: 'Use dollars.',
}
const model = { id: 2, factor: 'model', title: 'the model', location: null, removed: 'large', added: 'small' }
const proof = {
  differences: [1, 2],
  relation: 'together',
  cases: ['a', 'b'],
  undone: { passes: 12, tries: 12 },
  as_is: { passes: 1, tries: 12 },
  p: 0.00002,
  first_wrong_step: 'refund is not called',
  breaks: ['x'],
}
const resultWith = (fields) => ({
  baseline_id: 'monday',
  run_id: 'tuesday',
  regressed: ['a', 'b', 'c'],
  differences: [edit, model],
  causes: [],
  proofs: [],
  noise: [],
  not_restored: null,
  not_settled: null,
  not_examined: [],
  fixed: { cases: 3, checked: 3 },
  changed_files: ['agent.ts'],
  warnings: [],
  model_calls: 342,
  cost_usd: 1.5,
  replayed_calls: 0,
  rerun_model_calls: 900,
  ...fields,
})

test('a cause', () => {
  expect(whyText(resultWith({ causes: [edit, model], proofs: [proof], noise: ['c'] }))).toMatchInlineSnapshot(`
    "3 cases regressed. 2 things differ: 1 edit to support.md and the model.

    Cause   support.md:31
            - Use cents.
            + Use dollars.
            the model
            - large
            + small
            These hurt only together.
            With only these undone, 12 of 12 tries pass. As it is, 1 of 12. (p < 0.001)
            It explains 2 of the 3 cases. First wrong step: refund is not called.
            Undoing it breaks 1 of the 3 cases that the change fixed: x.
    Noise   1 case passes again with nothing changed.
    Spent   342 model calls, $1.50. A rerun of the suite is 900."
  `)
})

test('not settled, and elsewhere', () => {
  const not_settled = { reason: 'budget', cases: ['a', 'b'], ruled_out: [2] }
  const not_restored = { cause: 'elsewhere', cases: ['c'], passes: 1, tries: 16 }
  expect(whyText(resultWith({ not_settled, not_restored, cost_usd: null }))).toMatchInlineSnapshot(`
    "3 cases regressed. 2 things differ: 1 edit to support.md and the model.

    Elsewhere   The cause is elsewhere, in something that no request shows.
                1 case fails with every difference undone: 1 of 16 tries pass.
                Changed files: agent.ts.
    Open        2 cases are not settled: the next tries could go over the budget. Run it again with a larger --budget-usd to go on.
                Ruled out: the model.
                Still suspected: support.md:31.
    Spent       342 model calls, at an unknown price. A rerun of the suite is 900."
  `)
})

test('no regression', () => {
  expect(whyText(resultWith({ regressed: [] }))).toBe('No case regressed from monday to tuesday.')
})

test("users' text stays text", () => {
  const hostile = {
    ...edit,
    location: '1. <img src=x> @all:3',
    added: `${'same '.repeat(60)}\`\`\`\n# big\x1b[2J`,
    removed: 'same '.repeat(61),
  }
  const result = resultWith({ causes: [hostile], proofs: [{ ...proof, differences: [1], relation: 'alone' }] })
  expect(whyText(result)).not.toContain('\x1b[2J')
  expect(whyMarkdown(result).replaceAll('\u200b', '').split('#### ')[1]).toMatchInlineSnapshot(`
    "Cause

    - 1\\. \\<img src=x\\> @all:3
      \`\`\`\`diff
      - …same same same same same same same same same 
      + …same same same same same same same same \`\`\`
      + # big\\u001b[2J
      \`\`\`\`
    - With only this undone, 12 of 12 tries pass. As it is, 1 of 12. (p \\< 0.001)
    - It explains 2 of the 3 cases. First wrong step: refund is not called.
    - Undoing it breaks 1 of the 3 cases that the change fixed: x.

    "
  `)
})

test('the first wrong step passes over what passing tries do in different ways', () => {
  const steps = (query, amount) => ({
    final_message: 'Done.',
    tool_calls: [
      { name: 'search', arguments_parsed: { query } },
      ...(amount ? [{ name: 'refund', arguments_parsed: { amount } }] : []),
    ],
  })
  const passing = [steps('mug', 4200), steps('a mug', 4200)]
  const stepOf = (...failing) => firstWrongStep(failing.map((one) => ({ failing: one, passing })))
  expect(stepOf(steps('cup'), steps('cup', 42), steps('cups', 41))).toBe('refund gets 42, not 4200, as amount')
  expect(stepOf(steps('cup'))).toBe('refund is not called')
  expect(stepOf(steps('cup', 4200))).toBeNull()
})
