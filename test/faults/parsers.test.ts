// Any bytes give a value or a UserError. The decoders of replies and traces have such tests beside their own.

import { mkdirSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { afterEach, expect, inject, test } from 'vitest'
import { keysOf, readPath, showPath, valueAt } from '../../matchers/shared/path.js'
import { readRows } from '../../src/dataset/rows.js'
import { tryParse } from '../../src/json/raw.js'
import { readVerdict } from '../../src/judge/reply.js'
import { readRubric } from '../../src/judge/rubric-file.js'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { packRecord } from '../../src/record/pack.js'
import { recordSchema } from '../../src/record/schema.js'
import { fromStorable, toStorable } from '../../src/record/storable.js'
import { itemsOf } from '../../src/store/items.js'
import { readNoiseFloors } from '../../src/store/noise.js'
import { readRationales } from '../../src/store/rationales.js'
import { parseRecord } from '../../src/store/record-file.js'
import { replayJournal } from '../../src/store/recovery.js'
import { readReview, saveReview } from '../../src/store/review.js'
import { journalIn, storedAttempt } from '../support/attempt.js'
import { seeded } from '../support/random.js'
import { DAMAGE } from './damage.js'

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 150)
const dir = mkdtempSync(join(inject('scratch'), 'parsers-'))
const runsDir = join(dir, 'eval/runs')
const TOKENS = [
  '__proto__',
  '\n__proto__: {polluted: 1}\n',
  'constructor',
  '&a ',
  '*a',
  '<<: ',
  '!!binary ',
  '? ',
  '---\n',
  ...'"\'[]{}:,;#|>-.\t\n\r\0\ufeff',
]

/** Damages text as a file can be damaged, or as a person can mistype it. */
function mutate(text, random) {
  if (random.int(2)) return random.pick(Object.values(DAMAGE))(Buffer.from(text), random)
  const at = random.int(text.length)
  const typed = text.slice(0, at) + random.pick(TOKENS) + text.slice(at + random.int(4))
  return random.int(2) ? typed : mutate(typed, random)
}

const record = blankRecord({
  case_id: 'a',
  started_at: '2026-01-01T00:00:00Z',
  llm_calls: [blankLlmCall({ system: 'S', request_messages: [{ role: 'user', content: 'Hi' }] })],
  tool_calls: [blankToolCall({ name: 'refund' })],
})

function journal() {
  const attempt = storedAttempt({ tags: ['t'] }, join(dir, 'attempt'))
  attempt.update('llm_calls', attempt.add('llm_calls', record.llm_calls[0]), { text: 'Hello' })
  attempt.update('tool_calls', attempt.add('tool_calls', record.tool_calls[0]), { completed: true })
  return readFileSync(journalIn(join(dir, 'attempt')), 'utf8')
}

function useRecord(read) {
  if (read) expect([recordSchema.safeParse(read).error, itemsOf(read, null).length]).toEqual([undefined, 1])
}

const line = (row) => `${JSON.stringify({ format_version: 1, ...row })}\n`
const marked = toStorable([
  1n,
  new Date(0),
  new Map([[1, 2]]),
  new Set([1]),
  Buffer.from('a'),
  /a/g,
  new Error('e'),
  Number.NaN,
  { $type: 1 },
])

/** A file's name, its sound text, and its reader. */
const PARSERS = [
  ['record.json', JSON.stringify(packRecord(record)), (path) => useRecord(parseRecord(readFileSync(path), path))],
  ['journal.jsonl', journal(), (path) => [...replayJournal(readFileSync(path), path).values()].map(useRecord)],
  [
    'review.yaml',
    'format_version: 1\nreviewer: &a me\nfeedback:\n  "a/b": Too long.\nlabels:\n  - { case_id: a/b, trial: 1, verdict: FAIL }\n',
    () => [readReview(dir), saveReview({ id: 'r', dir }, { case_id: '__proto__', comment: 'No.' }, 'me')],
  ],
  [
    'rubric.md',
    '---\nmodel: anthropic:m\nversion: 1.10\nsamples: 3\nprobes: true\n---\nPass if it is polite.\n',
    (path) => readRubric(path),
  ],
  [
    'eval/noise.jsonl',
    line({ judge: 'j', churn: 0, shift: 0, probe_shifts: [{ family: 'f', shift: 0 }] }),
    () => readNoiseFloors(runsDir),
  ],
  ['eval/rationales.jsonl', line({ from: 'a', to: 'b', text: 't', recorded_at: 'now' }), () => readRationales(runsDir)],
  ['cases.csv', 'id,input,tags,expected.cents\na,"Hi, ""you""",x;y,42\nb,"two\nlines",,\n', (path) => readRows(path)],
  [
    'cases.jsonl',
    '{"id": "a", "input": {"q": [1]}, "tags": ["x"]}\n{"id": "b", "input": "Hi"}\n',
    (path) => readRows(path),
  ],
  [
    'cases.yaml',
    '- &a { id: a, input: Hi, tags: [x] }\n- id: b\n  input: |\n    Two\n    lines\n',
    (path) => readRows(path),
  ],
  [
    'verdict.txt',
    'I think {so}.\n```json\n{"evidence": "It says \\"no\\".", "verdict": "FAIL"}\n```\n',
    (path) => readVerdict(readFileSync(path, 'utf8'), 'no'),
  ],
  ['markers.json', JSON.stringify(marked), (path) => fromStorable(tryParse(readFileSync(path, 'utf8')))],
  [
    'path.txt',
    'items[0].constructor.prototype.sku',
    (path) => {
      const given = readPath(readFileSync(path, 'utf8'))
      const root = { items: [{}] }
      expect([typeof showPath(given), typeof valueAt(root, keysOf(given, root))]).not.toContain('function')
    },
  ],
]

afterEach(() =>
  expect([Object.keys(Object.prototype), Object.keys(Object), Object.keys(Array.prototype)]).toEqual([[], [], []]),
)

test.for(PARSERS)('%s', ([name, sound, read]) => {
  const [path, random] = [join(dir, name), seeded(name.length)]
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, sound)
  read(path)
  for (let round = 0; round < ROUNDS; round++) {
    const text = mutate(sound, random)
    writeFileSync(path, text)
    try {
      read(path)
    } catch (error) {
      if (error.name !== 'RunrecordError') expect.fail(`${JSON.stringify(text.toString())}\n${error.stack}`)
    }
  }
})

test('a journal cannot reach past its own lists', () => {
  const text = `${line({ set: { case_id: 'a' } })}{ "update": "constructor", "at": 0, "value": { "polluted": 1 } }\n`
  expect(replayJournal(Buffer.from(text), 'j').get('').warnings).toEqual([expect.stringContaining('Line 2')])
})
