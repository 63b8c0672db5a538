import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, test } from 'vitest'
import { parse } from 'yaml'
import { readReview, saveReview } from '../../src/store/review.js'
import { seeded } from '../support/random.js'

function runWith(content?) {
  const dir = mkdtempSync(join(inject('scratch'), 'review-'))
  const path = join(dir, 'review.yaml')
  if (content !== undefined) writeFileSync(path, content)
  return {
    dir,
    text: () => readFileSync(path, 'utf8'),
    save: (change) => saveReview({ id: '007', dir }, change, 'tester'),
  }
}
const label = (case_id, verdict) => ({ case_id, trial: 1, grader: 'test', verdict })

test('the file has the fields of agent-eval-harness, where an empty comment means acceptable', () => {
  const run = runWith()
  expect(readReview(run.dir)).toBeUndefined()
  for (const id of ['good', 'bad', 'undone']) run.save(label(id, 'PASS'))
  run.save(label('bad', 'FAIL'))
  run.save(label('undone', null))
  run.save({ case_id: '1.0', comment: 'no' })
  expect(run.text()).toMatchInlineSnapshot(`
    "format_version: 2
    run_id: "007"
    reviewer: "tester"
    reviewed_cases: 3
    feedback_cases: 1
    feedback:
      "good": ""
      "1.0": "no"
    labels:
      - case_id: "good"
        trial: 1
        grader: "test"
        verdict: PASS
      - case_id: "bad"
        trial: 1
        grader: "test"
        verdict: FAIL
    "
  `)
  expect(parse(run.text(), { version: '1.1' })).toEqual(readReview(run.dir))
})

test('a file as a person types it is read as typed, and a save keeps what they added', () => {
  const typed =
    '# First pass\r\nticket: QA-7\r\nfeedback:\r\n  007: no\r\n  fine:\r\n  none: null\r\nlabels:\r\n  - case_id: 007 # unsure\r\n    verdict: fail\r\n'
  const run = runWith(Buffer.from(`\ufeff${typed}`, 'utf16le'))
  expect(readReview(run.dir)).toMatchObject({
    feedback: { '007': 'no', fine: '', none: '' },
    labels: [label('007', 'FAIL')],
    reviewed_cases: 3,
    feedback_cases: 1,
  })
  expect(run.save(label('007', 'PASS')).labels).toEqual([label('007', 'PASS')])
  for (const kept of ['# First pass', 'ticket: QA-7', '# unsure']) expect(run.text()).toContain(kept)
})

test.each([
  ['format_version: 99\nlabels: {new: shape}', 'has format version 99'],
  ['feedback:\n  a: one\n  a: two', 'review.yaml:3: invalid YAML'],
  ['feedback:\n  a: order #12 is wrong', 'review.yaml:2: " #" starts a comment'],
  ['```yaml\nreviewer: a\nlabels: []\n```', 'Remove the Markdown fence'],
  ['reviewer:\xa0a\nlabels: []', 'A no-break space'],
  ['feedback: [a]', '`feedback` must map'],
  ['lables: []', 'Did you mean "labels"?'],
  ['labels:\n  - {case_id: a, verdict: maybe}', "review.yaml:2: a label's `verdict` must be PASS or FAIL"],
  [
    'labels:\n  - {case_id: a, verdict: PASS}\n  - {case_id: a, trial: 1, verdict: FAIL}',
    'review.yaml:3: this item of "a" is labelled twice',
  ],
  ['<<<<<<< HEAD', 'a review is a mapping'],
])('%j is refused and left as it is', (text, message) => {
  const run = runWith(text)
  expect(() => readReview(run.dir)).toThrow(message)
  expect(() => run.save(label('a', 'PASS'))).toThrow(message)
  expect(run.text()).toBe(text)
})

test('any id and comment come back as they were saved', () => {
  const random = seeded(3)
  const odd = () =>
    random.pick([
      '__proto__',
      'constructor',
      '<<',
      'null',
      '~',
      '- a: #1',
      '\x7f\u2028\x1b',
      'x'.repeat(1100),
      `a${random.text()}b`,
    ])
  const run = runWith()
  const saved = new Map()
  for (let round = 0; round < 40; round++) {
    const [case_id, comment] = [odd(), `${odd()}`]
    run.save({ case_id, comment })
    saved.set(case_id, comment)
  }
  expect(new Map(Object.entries(readReview(run.dir).feedback))).toEqual(saved)
})

test('a mangled file is read or refused, and never crashes', () => {
  const random = seeded(5)
  const whole =
    'format_version: 1\nfeedback: &f\n  a: "text"\nlabels:\n  - &l {case_id: a, trial: 1, verdict: PASS}\nmore: [*l, *f]\n'
  for (let round = 0; round < 100; round++) {
    const at = random.int(whole.length)
    const run = runWith(
      whole.slice(0, at) +
        random.pick(['', '*', ': ', '\n', '- ', '[', '__proto__: ']) +
        whole.slice(at + random.int(9)),
    )
    try {
      expect(run.save(label('a', null)).labels).not.toContainEqual(label('a', 'PASS'))
    } catch (error) {
      expect(error.name, `${error.stack}\n${run.text()}`).toBe('RunrecordError')
    }
  }
})
