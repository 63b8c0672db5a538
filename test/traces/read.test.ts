import { truncateSync } from 'node:fs'
import { dirname } from 'node:path'
import { describe, expect, test } from 'vitest'
import { MAX_TRACE_LINE } from '../../src/traces/lines.js'
import { readTrace, readTraces } from '../../src/traces/read.js'
import { claude, codex, jsonl, logged, returns, samples, save } from './samples.js'

const utf16 = (text) => Buffer.from(text, 'utf16le')

describe.each(Object.entries(samples))('%s', (format, events) => {
  const text = jsonl(events)

  test('is detected, past events that tell nothing', async () => {
    expect(await readTrace(save(`null\n{"type": "new"}\n${text}`, 'night.jsonl'))).toMatchObject({
      source: format,
      case_id: 'night',
      status: 'passed',
    })
  })

  test.each(
    Object.entries({
      'a BOM and CRLF': `\ufeff${text.replaceAll('\n', '\r\n\r\n')}`,
      CR: text.replaceAll('\n', '\r'),
      'UTF-16LE': utf16(`\ufeff${text}`),
      'UTF-16BE without a BOM': utf16(text).swap16(),
      'an array': JSON.stringify(events),
      'an indented array': JSON.stringify(events, null, 2),
      'indented events': events.map((event) => JSON.stringify(event, null, 2)).join('\n'),
    }),
  )('reads alike as %s', async (_, content) => {
    const read = async (saved) => JSON.stringify(await readTrace(save(saved))).replace(/\\n| /g, '')
    expect(await read(content)).toBe(await read(text))
  })
})

test('a last line torn inside a character is left out with a warning', async () => {
  const bytes = Buffer.from(jsonl(claude.slice(0, 3)))
  const record = await readTrace(save(bytes.subarray(0, bytes.indexOf('😀') + 2)))
  expect(record).toMatchObject({ status: 'killed', input: 'Count the files', llm_calls: [] })
  expect(record.warnings).toEqual(['The trace is cut off: its last event, at line 3, is not whole and was left out.'])
})

test('a line longer than a chunk stays whole', async () => {
  const long = 'é😀'.repeat(400_000)
  const record = await readTrace(save(jsonl([...claude.slice(0, 4), returns('t1', long)])))
  expect(record.tool_calls[0].result_raw === long).toBe(true)
})

test.each([
  [
    `${jsonl(claude.slice(0, 2))}{"type":\n${jsonl(claude)}`,
    /trace\.jsonl:3: not valid JSON .*Repair or remove that line/,
  ],
  [`Starting up\n${jsonl(claude)}`, /trace\.jsonl:1: not valid JSON/],
  ['{\n"resourceSpans": [\n', /not valid JSON/],
  [Buffer.from(jsonl(claude), 'latin1'), /trace\.jsonl:3: the text is not UTF-8/],
  [jsonl([claude[0], codex[0]]), /trace\.jsonl:2: an event of the codex format follows claude-code events/],
  [`${jsonl(claude)}${'['.repeat(100_000)}`, /trace\.jsonl:10: JSON nests deeper than the limit of 500/],
  ['{\n"type": "turn.started"\n}\n{\n"a": 1\n{\n"b": 2\n}', /:6: not valid JSON .*starts at line 4/],
  [`${jsonl(codex)}{"type":"turn.started",}`, /:10: not valid JSON/],
  [
    jsonl([{}, { ...claude[2], type: 'Assistant ' }, claude[3]]),
    /:2: "Assistant " is not an event type. Write "assistant"/,
  ],
  ['', /holds no trace that can be read/],
  ['{"hello":1}', /holds no trace that can be read/],
  ['{"resourceSpans":[]}', /holds no spans/],
  [Buffer.from('1f8b0800', 'hex'), /gzip/],
])('refuses bad input %#', async (content, message) => {
  await expect(readTrace(save(content))).rejects.toMatchObject({
    name: 'RunrecordError',
    message: expect.stringMatching(message),
  })
})

test('refuses a line over the limit without reading on', async () => {
  const file = save(`${jsonl(codex)}{"a":"`, 'huge.jsonl')
  truncateSync(file, MAX_TRACE_LINE * 16)
  await expect(readTrace(file)).rejects.toThrow('huge.jsonl:10: one event is over the limit of 128 MB')
})

test('names a missing file and a folder', async () => {
  await expect(readTrace('nowhere.jsonl')).rejects.toThrow('nowhere.jsonl does not exist')
  await expect(readTrace(dirname(save('')))).rejects.toThrow('is a folder')
})

test('several traces need a selector', async () => {
  const ids = ['abc', 'abc1', 'xyz']
  const file = save(
    jsonl(ids.map((id) => logged(0, null, 'evalOutputRecorded', { value: id }, id))),
    'log.statelog.jsonl',
  )
  await expect(readTrace(file)).rejects.toThrow(
    'holds 3 traces. Select one by its trace id, or a unique prefix of it:\n  abc\n  abc1\n  xyz',
  )
  await expect(readTrace(file, { traceId: 'a' })).rejects.toThrow(
    /2 traces whose id starts with "a".*\n {2}abc\n {2}abc1$/,
  )
  await expect(readTrace(file, { traceId: 'q' })).rejects.toThrow(/no trace whose id starts with "q".*xyz/s)
  expect((await readTrace(file, { traceId: 'x' })).final_message).toBe('xyz')
  expect((await readTrace(file, { traceId: 'abc' })).final_message).toBe('abc')
  expect((await readTraces(file)).map((record) => record.case_id)).toEqual(['log/abc', 'log/abc1', 'log/xyz'])
})

test('appended Claude Code sessions are separate traces', async () => {
  const hook = { type: 'system', subtype: 'hook_started', session_id: 'earlier' }
  const records = await readTraces(save(jsonl([hook, ...claude, hook, { ...claude[0], session_id: 's2' }, claude[2]])))
  expect(records.map((record) => [record.case_id, record.status])).toEqual([
    ['trace/s1', 'passed'],
    ['trace/s2', 'killed'],
  ])
})
