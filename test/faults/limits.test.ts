// Inputs just past each stated limit, in processes whose heap is capped.
import { closeSync, openSync, rmSync, statSync, writeSync } from 'node:fs'
import { createServer } from 'node:http'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { MAX_REPLY_BYTES } from '../../src/boundary/exchange.js'
import { MAX_JSON_DEPTH } from '../../src/json/raw.js'
import { MAX_TRACE_LINE } from '../../src/traces/lines.js'
import { makeProject } from '../support/project.js'

const heap = (megabytes) => ({ NODE_OPTIONS: `--max-old-space-size=${megabytes}` })
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth)
const deep = `{"a":${nested(MAX_JSON_DEPTH)}}`
const event = (data) => `data: ${JSON.stringify(data)}\n\n`
// As in real streams, the text is a small part of the bytes.
const delta = event({
  type: 'content_block_delta',
  index: 0,
  delta: { type: 'text_delta', text: 'x'.repeat(200), padding: ' '.repeat(4000) },
})
const HUGE = {
  json: () => `{"content":[{"type":"text","text":"${'x'.repeat(MAX_REPLY_BYTES)}"}]}`,
  stream: () =>
    event({ type: 'content_block_start', index: 0, content_block: { type: 'text', text: '' } }) +
    delta.repeat(Math.ceil(MAX_REPLY_BYTES / delta.length)),
}

const DEEP_CALL = `{"content":[{"type":"tool_use","id":"c","name":"deep","input":${deep}}],"stop_reason":"tool_use"}`

// The scripted provider would refuse the deep request.
const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
  const [, kind] = /"content":"(\w+)"/.exec(Buffer.concat(await request.toArray()).toString())
  response.end(HUGE[kind]?.() ?? DEEP_CALL)
})
await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
const project = makeProject(
  {
    'a.eval.test.js': `import { test, tool } from 'vitest-runrecord'
    const send = (content, more = '') => fetch(process.env.MODEL_URL + '/v1/messages', {
      method: 'POST', body: '{"model":"m","max_tokens":1,"messages":[{"role":"user","content":"' + content + '"}]' + more + '}' })
    test.for(['json', 'stream'])('%s', async (kind, { run }) => {
      await run.agent(kind, async () => {
        let bytes = 0
        for await (const chunk of (await send(kind)).body) bytes += chunk.length
        return bytes
      })
    })
    test('deep', async () => {
      const { content } = await (await send('deep', ',"metadata":' + '['.repeat(100000) + ']'.repeat(100000))).json()
      tool('deep', () => JSON.parse('['.repeat(100000) + ']'.repeat(100000)))(content[0].input)
    })`,
  },
  { MODEL_URL: `http://127.0.0.1:${server.address().port}`, ...heap(256) },
)
let records

beforeAll(async () => {
  const { exitCode, all } = await project.evals()
  expect(exitCode, all).toBe(0)
  records = project.records()
})
afterAll(() => {
  rmSync(project.dir, { recursive: true })
  server.close().closeAllConnections()
})

test.for(Object.keys(HUGE))(
  'the agent gets all of a %s reply that is over the limit, and the record says so',
  (kind) => {
    const { output, warnings, llm_calls } = records[`a/${kind}`]
    expect([output, llm_calls[0].undecoded]).toEqual([HUGE[kind]().length, true])
    expect(warnings).toEqual(['Model call 1 was not fully decoded: it is over the limit of 64 MB'])
    const kept = statSync(`${project.runs()[0].dir}/cases/a/${kind}/replies.raw`).size
    expect(Math.abs(kept - MAX_REPLY_BYTES)).toBeLessThan(2 ** 20)
  },
)

test('arguments that nest too deep keep their text, and other values end in a marker', () => {
  const { tool_calls, llm_calls, warnings } = records['a/deep']
  expect(tool_calls).toMatchObject([{ arguments_raw: deep, arguments_parsed: null, handler_observed: true }])
  for (const value of [tool_calls[0].result_raw, llm_calls[0].settings])
    expect(JSON.stringify(value)).toContain('{"$type":"too_deep"}')
  expect(warnings.join()).toContain('The request nests deeper than')
})

test.for([
  ['one line', '{"type":"user","text":"', 'x'.repeat(2 ** 20)],
  ['one indented value', '{\n"resourceSpans": [\n', `"${'x'.repeat(1020)}",\n`.repeat(1024)],
])('a trace with %s over the limit is refused', async ([, start, megabyte]) => {
  const fd = openSync(project.path('trace.json'), 'w')
  writeSync(fd, start)
  for (let size = 0; size <= MAX_TRACE_LINE; size += megabyte.length) writeSync(fd, megabyte)
  closeSync(fd)
  const script = `import { readTrace } from 'vitest-runrecord/store'
    await readTrace('trace.json').catch((error) => console.log(error.stack))`
  const { all } = await project.node(['--input-type=module', '--eval', script], heap(256))
  expect(all).toMatch(/^RunrecordError: trace\.json:1: one event is over the limit of 128 MB\. [^\n]*$/)
})
