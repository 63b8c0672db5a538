import { PassThrough } from 'node:stream'
import { expect, test } from 'vitest'
import { blankLlmCall, blankRecord, blankToolCall } from '../../src/record/blank.js'
import { packRecord, unpackRecord } from '../../src/record/pack.js'
import { SharedValues } from '../../src/record/shared-values.js'
import { fromStorable, toRestorable, toStorable } from '../../src/record/storable.js'
import { addSecret } from '../../src/store/credentials.js'
import { redact } from '../../src/store/redact.js'
import { seeded } from '../support/random.js'

const upTo = (count, make) => Array.from({ length: count }, (_, at) => make(at))
const image = (at) => ({ type: 'image', data: `${at}:`.repeat(20_000) })
const step = (at) => `Step ${at}: ${'look and think '.repeat(130)}`
const recordOf = (requests, fields = {}) =>
  blankRecord({ llm_calls: requests.map((request_messages) => blankLlmCall({ request_messages })), ...fields })
const stored = (record, shared?) => JSON.stringify(packRecord(record, shared))

test.for([
  ['one message that gains images', (turn) => [{ content: upTo(turn, image) }]],
  [
    'a cache mark on the newest',
    (turn) => upTo(turn, (at) => ({ content: [{ ...image(at), mark: at === turn - 1 }] })),
  ],
  ['one message that gains small blocks', (turn) => [{ content: upTo(turn, (at) => ({ text: step(at) })) }]],
  ['one text that grows in the middle', (turn) => [{ content: `${upTo(turn, step).join('\n')}\nWhat next?` }]],
  ['a history sent as JSON text', (turn) => [JSON.stringify(upTo(turn, (at) => ({ text: step(at) })))]],
])('a record grows in line with %s', ([, messagesAt]) => {
  const record = recordOf(upTo(100, (turn) => messagesAt(turn + 1)))
  const text = stored(record)
  expect(text.length).toBeLessThan(2 * JSON.stringify(messagesAt(100)).length + 200_000)
  const back = unpackRecord(JSON.parse(text))
  for (const turn of [0, 8, 9, 50, 99]) expect(back.llm_calls[turn]).toEqual(record.llm_calls[turn])
})

test("a tool's large result is stored once with the request that repeats it", () => {
  const record = recordOf([[{ content: [image(1)] }]], {
    tool_calls: [blankToolCall({ name: 'screenshot', result_raw: { png: image(1).data }, result_sent: [image(1)] })],
  })
  expect(stored(record).split(image(1).data)).toHaveLength(2)
  expect(unpackRecord(JSON.parse(stored(record)))).toEqual(record)
})

test('any values come back, also those that look like markers and texts that lose a credential', () => {
  addSecret('a-secret-of-some-length')
  for (let seed = 0; seed < 40; seed++) {
    const random = seeded(seed)
    const lines = (count) =>
      upTo(count, (at) => `${at} a-secret-of-some-length ${'.'.repeat(900)}${at % 3 ? '\n' : '},'}`).join('')
    const value = (depth) =>
      random.pick([
        () => random.json(),
        () => lines(15 + random.int(10)) + random.text(),
        () => upTo(15 + random.int(10), (at) => (random.int(30) ? step(at) : random.json())),
        () => ({ $type: 'shared', at: random.int(3), more: depth && value(depth - 1) }),
        () => upTo(3, () => depth && value(depth - 1)),
      ])()
    const record = recordOf(
      upTo(4, () => upTo(3, () => value(2))),
      { tool_calls: [blankToolCall({ name: 't', result_raw: value(2) })] },
    )
    expect(unpackRecord(JSON.parse(redact(stored(record))))).toEqual(JSON.parse(redact(JSON.stringify(record))))
  }
})

test('past the limit, a record keeps what it has and notes a gap', () => {
  const told = []
  const shared = new SharedValues((gap) => told.push(gap.kind), 100_000)
  const record = unpackRecord(JSON.parse(stored(recordOf([[...upTo(3, image), 'Small']]), shared)))
  expect(record.llm_calls[0].request_messages).toEqual([
    image(0),
    image(1),
    { type: 'image', data: '[40000 characters were left out: the record is too large]' },
    'Small',
  ])
  expect([told, record.gaps.map(({ kind }) => kind)]).toEqual([['too_large'], ['too_large']])
})

test('a stored value is in proportion to its size, and holds every object', () => {
  for (const size of [14, 200]) {
    const people = upTo(size, (id) => ({ name: `person-${id}.` }))
    for (const person of people) person.colleagues = people.filter((other) => other !== person)
    const text = JSON.stringify(toStorable(people[0]))
    expect(text.length).toBeLessThan(500 * size * size)
    expect(people.filter(({ name }) => !text.includes(name))).toEqual([])
  }
  let doubled = ['leaf']
  for (let level = 0; level < 60; level++) doubled = [doubled, doubled]
  expect(toRestorable(doubled).restorable).toBe(false)
  expect(JSON.stringify(toStorable(doubled)).length).toBeLessThan(1_000_000)
  expect(toStorable(Object.assign(new Array(2 ** 31), { 5: 'a' }))).toEqual({ 5: 'a' })
  expect(toStorable(new PassThrough())).toEqual({ $type: 'stream' })
})

test('an object that many rows share comes back in each', () => {
  const category = { name: 'Mugs', tags: upTo(20, String) }
  const rows = upTo(3000, (id) => ({ id, category }))
  const { value, restorable } = toRestorable(rows)
  expect([restorable, fromStorable(value).at(-1)]).toEqual([true, rows.at(-1)])
})
