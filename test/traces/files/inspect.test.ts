import { crc32 } from 'node:zlib'
import { expect, test } from 'vitest'
import { readTrace, readTraces } from '../../../src/traces/read.js'
import { namesOf, save } from '../samples.js'

const header = { version: 2, status: 'success', eval: { task: 'quiz', model: 'openai/gpt-4o' } }
const asked = { role: 'user', content: 'attachment://q' }
const model = (message, span_id = undefined) => ({
  event: 'model',
  span_id,
  model: 'openai/gpt-4o',
  input: [],
  input_refs: [[0, 1]],
  output: {
    model: 'gpt-4o',
    choices: [{ message }],
    usage: { input_tokens: 100, input_tokens_cache_read: 40, output_tokens: 10, total_tokens: 150 },
  },
})
const calls = (id) => ({ role: 'assistant', content: '', tool_calls: [{ id, function: id, arguments: {} }] })
const tool = (id, span_id) => ({ event: 'tool', id, function: id, result: `${id} ran`, span_id })
const span = (id, type, parent_id = undefined) => ({ event: 'span_begin', id, name: id, type, parent_id })
const answer = { role: 'assistant', content: [{ type: 'text', text: 'Paris' }] }
const sample = (id, epoch, more = {}) => ({
  id,
  epoch,
  target: 'Paris',
  messages: [asked, answer],
  events: [model(answer)],
  events_data: { messages: [asked] },
  attachments: { q: 'Capital?' },
  ...more,
})
const log = (...samples) => save(JSON.stringify({ ...header, samples }).replaceAll('"nan"', 'NaN'), 'log.json')

test('samples and epochs are cases and trials, with their scores', async () => {
  const scores = { match: { value: 'I', explanation: 'NaN is wrong' }, parts: { value: { a: 1, b: 0.4, c: 'nan' } } }
  const records = await readTraces(log(sample('x', 1, { scores }), sample('x', 2, { error: { message: 'Boom' } })))
  expect(records).toMatchObject([
    {
      case_id: 'quiz/x',
      trial: 1,
      input: 'Capital?',
      expected: 'Paris',
      final_message: 'Paris',
      llm_calls: [{ input_tokens: 100 }],
    },
    { case_id: 'quiz/x', trial: 2, status: 'errored', error: { message: 'Boom' } },
  ])
  expect(records[0].gradings.map(({ grader, verdict, score, evidence }) => [grader, verdict, score, evidence])).toEqual(
    [
      ['match', 'FAIL', 0, 'NaN is wrong'],
      ['parts/a', 'PASS', 1, null],
      ['parts/b', 'SKIP', 0.4, null],
      ['parts/c', 'SKIP', null, null],
    ],
  )
})

test("a sub-agent's calls are in a thread, and a scorer's are not the agent's", async () => {
  const events = [
    span('main', 'agent'),
    model(calls('ask'), 'main'),
    span('asking', 'tool', 'main'),
    tool('ask', 'asking'),
    span('helper', 'agent', 'asking'),
    model(calls('rm'), 'helper'),
    span('removing', 'tool', 'helper'),
    tool('rm', 'removing'),
    model(answer, 'main'),
    span('grader', 'scorer'),
    model(calls('grade'), 'grader'),
  ]
  const record = await readTrace(log(sample(1, 1, { events })))
  expect(record.tool_calls).toMatchObject([
    { name: 'ask', result_raw: 'ask ran', thread_id: null, answered_by: 'handler' },
    { name: 'rm', result_raw: 'rm ran', thread_id: 'helper' },
  ])
  expect(record).toMatchObject({ gaps: [], threads: [{ id: 'helper' }], judge_calls: [{ judge: 'grader' }] })
  expect(record.llm_calls).toHaveLength(3)
})

test('a tool that the provider ran is a call', async () => {
  const search = {
    type: 'tool_use',
    tool_type: 'web_search',
    id: 's',
    name: 'web_search',
    arguments: '{"q":1}',
    result: 'Hit',
  }
  const record = await readTrace(log(sample(1, 1, { events: [model({ role: 'assistant', content: [search] })] })))
  expect(record.tool_calls).toMatchObject([
    { name: 'web_search', answered_by: 'provider', arguments_parsed: { q: 1 }, result_raw: 'Hit' },
  ])
})

test('a log without events is read from its messages', async () => {
  const messages = [asked, calls('ls'), { role: 'tool', tool_call_id: 'ls', content: 'a' }, answer]
  expect(namesOf(await readTrace(log(sample(1, 1, { events: [], messages }))))).toEqual(['ls'])
})

test('a call that only the messages hold is a gap', async () => {
  const record = await readTrace(log(sample(1, 1, { messages: [asked, answer, calls('rm')] })))
  expect(record.gaps).toMatchObject([{ detail: expect.stringContaining('a call of rm') }])
})

test("reads an older log's attachments, and marks a reply from Inspect's cache", async () => {
  const events = [{ ...model({ role: 'assistant', content: 'tc://a' }), cache: 'read' }]
  const transcript = { events, content: { a: 'Paris' } }
  const record = await readTrace(log(sample(1, 1, { events: undefined, attachments: undefined, transcript })))
  expect(record.llm_calls).toMatchObject([{ text: 'Paris', replayed: true }])
})

const little = (...fields) =>
  Buffer.concat(fields.map(([value, bytes]) => Buffer.from(new Uint32Array([value]).buffer).subarray(0, bytes)))
/** A zstd frame of one raw block. */
const frame = (bytes) =>
  Buffer.concat([little([0xfd2fb528, 4], [0xa0, 1], [bytes.length, 4], [(bytes.length << 3) | 1, 3]), bytes])

/** A zip whose entries are each packed as two zstd frames. */
function zip(entries) {
  const [files, list] = [[], []]
  for (const [name, value] of entries) {
    const bytes = Buffer.from(JSON.stringify(value))
    const packed = Buffer.concat([frame(bytes.subarray(0, 9)), frame(bytes.subarray(9))])
    const fields = little(
      [63, 2],
      [0, 2],
      [93, 2],
      [0, 4],
      [crc32(bytes), 4],
      [packed.length, 4],
      [bytes.length, 4],
      [name.length, 2],
      [0, 2],
    )
    list.push(
      little([0x02014b50, 4], [63, 2]),
      fields,
      Buffer.alloc(10),
      little([Buffer.concat(files).length, 4]),
      Buffer.from(name),
    )
    files.push(little([0x04034b50, 4]), fields, Buffer.from(name), packed)
  }
  const [body, directory] = [Buffer.concat(files), Buffer.concat(list)]
  const end = little(
    [0x06054b50, 4],
    [0, 4],
    [entries.length, 2],
    [entries.length, 2],
    [directory.length, 4],
    [body.length, 4],
    [0, 2],
  )
  return Buffer.concat([body, directory, end])
}

test('an .eval in several zstd frames is read, also if its run was killed, and a changed byte is found', async () => {
  const bytes = zip([
    ['_journal/start.json', { ...header, status: undefined }],
    ['samples/1_epoch_1.json', sample(1, 1, { target: 'Rome' })],
    ['samples/2_epoch_1.json', sample(2, 1, { target: 'Oslo' })],
    ['samples/1_epoch_1.json', sample(1, 1)],
  ])
  const records = await readTraces(save(bytes, 'log.eval'))
  expect(records.map((record) => record.expected)).toEqual(['Paris', 'Oslo'])
  expect(records[0].warnings).toEqual([expect.stringContaining('samples may be missing')])
  bytes.write('Bern', bytes.indexOf('Oslo'))
  await expect(readTraces(save(bytes, 'log.eval'))).rejects.toThrow(
    'log.eval is cut or damaged: samples/2_epoch_1.json',
  )
  await expect(readTraces(save(zip([['a.json', header]]), 'a.zip'))).rejects.toThrow(
    'a.zip is a zip file, and no Inspect log',
  )
})
