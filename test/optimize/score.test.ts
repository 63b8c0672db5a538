import { expect, test } from 'vitest'
import { feedbackOn } from '../../src/optimize/feedback.js'
import { hackingWarning, judgeHeldOut, outageWarning } from '../../src/optimize/outcome.js'
import { scoreCase } from '../../src/optimize/score.js'
import { blankLlmCall, blankRecord } from '../../src/record/blank.js'

const grading = (grader, verdict, more = {}) => ({ grader, verdict, score: null, weight: 1, evidence: null, ...more })
/** The fields of an attempt that the judge `b` decided. */
const byJudge = (name, message) => ({ error: { name, message }, failing_judge: 'b' })
const record = (status, failure, gradings, more = {}) => {
  const ending = typeof failure === 'string' ? { error: { name: 'Error', message: failure } } : failure
  return blankRecord({ case_id: 'c', status, ...ending, gradings, ...more })
}
const scoreOf = (...records) => scoreCase(records)?.score
const JUDGED = byJudge('AssertionError', 'Judge "b" failed this case.')

test("a case's score is the weighted mean of its graders", () => {
  const judges = [grading('a', 'PASS', { weight: 3 }), grading('b', 'FAIL')]
  const assertions = [{ matcher: 'toHaveCalledTool', pass: true }]
  expect(scoreOf(record('failed', JUDGED, judges))).toBe(0.75)
  expect(scoreOf(record('failed', JUDGED, judges, { assertions }))).toBe(0.8)
  expect(scoreOf(record('failed', 'expected 1 to be 2', judges))).toBe(0.6)
  expect(scoreOf(record('passed', null, [grading('a', 'PASS', { score: 0.7 })]))).toBe(0.7)
  expect(scoreOf(record('passed', null, []), record('failed', 'no', [], { trial: 2 }))).toBe(0.5)
  expect(scoreOf(record('skipped', null, []))).toBeUndefined()
})

test("a crash or a failed mustPass judge gives 0, and a judge's error costs only its share", () => {
  const good = grading('a', 'PASS')
  expect(scoreOf(record('errored', 'boom', [good]))).toBe(0)
  expect(
    scoreOf(record('errored', byJudge('JudgeError', 'Judge "b" gave no verdict.'), [good, grading('b', 'ERROR')])),
  ).toBe(0.5)
  expect(scoreCase([record('failed', JUDGED, [good, grading('b', 'FAIL', { must_pass: true })])])).toMatchObject({
    score: 0,
    must_pass_failed: ['b'],
  })
})

test('a held-out judge reaches neither score nor feedback, even through the error of a test', () => {
  const held = grading('auditor', 'FAIL', { held_out: true, must_pass: true, evidence: 'It grovels too much.' })
  const thrown = record('failed', 'Not good: It grovels too much.', [held, grading('a', 'PASS')])
  expect(scoreOf(thrown)).toBe(1)
  expect(feedbackOn([thrown])).not.toMatch(/auditor|grovels|Not good/)
  const mixed = feedbackOn([record('failed', 'expected 1 to be 2\nauditor: 0\n\nRecord: /tmp/x', [held])])
  expect(mixed).toBe('Case c: score 0.00\nOutput: (none)\nFailed assertion: expected 1 to be 2')
})

test('the proposer is told every turn of a conversation', () => {
  const told = (turns) => feedbackOn([record('passed', null, [], { input: 'Hi', final_message: 'Done.', turns })])
  const turns = [
    { input: 'Hi', output: 'Which order?' },
    { input: 'A-1001', output: 'Done.' },
  ]
  expect(told(turns)).toMatchInlineSnapshot(`
    "Case c: score 1.00
    Turn 1, user: Hi
      The reply: Which order?
    Turn 2, user: A-1001
      The reply: Done.
    Output: Done."
  `)
  expect(told(turns.slice(0, 1))).toBe('Case c: score 1.00\nInput: Hi\nOutput: Done.')
  expect(told(Array(32).fill(turns[0]))).toMatch(/Turn 30, user: Hi\n.*\n2 more turns are not shown/)
})

test("a gain bought with length or the rubric's words is warned of, unless a held-out judge confirms it", () => {
  const rubric = grading('warm', 'PASS', { judge_prompt: 'Empathetic and thorough.' })
  const side = (final_message, ...held) => [record('passed', null, [rubric, ...held], { final_message })]
  const audit = (verdict) => grading('auditor', verdict, { held_out: true })
  const [plain, padded] = ['Refund issued.', 'This empathetic, thorough refund is issued.']
  expect(hackingWarning(side(plain, audit('FAIL')), side(padded, audit('FAIL')))).toMatchInlineSnapshot(
    `"The gain comes with longer output (14 → 43 characters) and more rubric vocabulary (0.0% → 33.3% of words), and the held-out judge "auditor" does not confirm it."`,
  )
  expect(hackingWarning(side(plain), side(padded))).toContain('no held-out judge')
  expect(hackingWarning(side(plain, audit('FAIL')), side(padded, audit('PASS')))).toBeUndefined()
  expect(hackingWarning(side(plain), side('Refund granted.'))).toBeUndefined()
})

test('a winner that does worse on held-out cases, or breaks a mustPass judge there, is no gain', () => {
  const cases = (...scores) => scores.map((score, at) => ({ case_id: `c${at}`, score, must_pass_failed: [] }))
  expect(judgeHeldOut(cases(1, 1), cases(1, 0)).outcome).toBe('worse')
  expect(judgeHeldOut(cases(0, 0), cases(1, 0))).toMatchObject({
    outcome: 'gain',
    reason: expect.stringContaining('chance'),
  })
  const broken = cases(1, 0).with(1, { case_id: 'c1', score: 0, must_pass_failed: ['safe'] })
  expect(judgeHeldOut(cases(0, 0), broken).outcome).toBe('worse')
})

test('an outage under the baseline is not passed off as a gain', () => {
  const llm_calls = [blankLlmCall({ error: 'HTTP 529' })]
  const [outage, failed] = [record('errored', 'Overloaded', [], { llm_calls }), record('failed', 'no', [])]
  expect(outageWarning([outage], [failed])).toContain('on 1 case')
  expect(outageWarning([outage, outage], [outage, failed])).toContain('on 1 case')
  expect(outageWarning([outage], [outage])).toBeUndefined()
  expect(outageWarning([failed], [failed])).toBeUndefined()
})
