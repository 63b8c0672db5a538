import { describe, expect, test } from 'vitest'
import { hostedCalls } from '../../src/wire/hosted-tools.js'
import { recognise } from '../../src/wire/protocols.js'
import { offeredTools } from '../../src/wire/tool-definitions.js'
import { protocolNamed } from './bodies.js'

const bytesOf = (body) =>
  Buffer.from(
    Array.isArray(body) ? body.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('') : JSON.stringify(body),
  )
const decode = (name, body) => protocolNamed(name).decodeReply({ status: 200, contentType: null, body })
const callsOf = ({ blocks }) =>
  blocks.filter(({ type }) => type === 'tool_call').map((call) => call.name + call.arguments_raw)

const ARGS = '{"id":7}'
const gatewayEnd = {
  finishReason: { unified: 'tool-calls' },
  usage: { inputTokens: { total: 12, cacheRead: 3 }, outputTokens: { total: 3 } },
}
const gatewayCall = { type: 'tool-call', toolCallId: 'c', toolName: 'f', input: ARGS }
const stepUsage = { total_input_tokens: 9, total_output_tokens: 2, total_thought_tokens: 1 }
const billed = { billed_units: { input_tokens: 9, output_tokens: 3 }, tokens: { input_tokens: 500, output_tokens: 9 } }
const cohereV1 = { text: 'Hi', tool_calls: [{ name: 'f', parameters: { id: 7 } }], meta: billed }
const metrics = { 'amazon-bedrock-invocationMetrics': { inputTokenCount: 9, outputTokenCount: 3 } }
const chatUsage = { prompt_tokens: 9, completion_tokens: 3 }
const chatCall = { content: 'Hi', tool_calls: [{ id: 'c', function: { name: 'f', arguments: ARGS } }] }

// Each says "Hi", uses 9 and 3 tokens, and calls f if it has tools.
describe.for([
  ['ai-gateway', true, { content: [{ type: 'text', text: 'Hi' }, gatewayCall], ...gatewayEnd }],
  [
    'ai-gateway',
    true,
    {
      content: [{ type: 'text', text: 'Hi' }, gatewayCall],
      finishReason: 'stop',
      usage: { inputTokens: 12, cachedInputTokens: 3, outputTokens: 3 },
    },
  ],
  [
    'ai-gateway',
    true,
    [
      { type: 'stream-start' },
      { type: 'text-delta', delta: 'Hi' },
      { type: 'tool-input-start', id: 'c', toolName: 'f' },
      { type: 'tool-input-delta', id: 'c', delta: ARGS },
      gatewayCall,
      { type: 'finish', ...gatewayEnd },
    ],
  ],
  [
    'gemini-interactions',
    true,
    {
      id: 'i',
      steps: [
        { type: 'user_input' },
        { type: 'model_output', content: [{ type: 'text', text: 'Hi' }] },
        { type: 'function_call', id: 'c', name: 'f', arguments: { id: 7 } },
      ],
      status: 'requires_action',
      usage: stepUsage,
    },
  ],
  [
    'gemini-interactions',
    true,
    [
      { event_type: 'interaction.created', interaction: { id: 'i' } },
      { event_type: 'step.start', index: 0, step: { type: 'model_output' } },
      { event_type: 'step.delta', event_id: 'e', index: 0, delta: { type: 'text', text: 'Hi' } },
      { event_type: 'step.delta', event_id: 'e', index: 0, delta: { type: 'text', text: 'Hi' } },
      { event_type: 'step.start', index: 1, step: { type: 'function_call', id: 'c', name: 'f', arguments: {} } },
      { event_type: 'step.delta', index: 1, delta: { type: 'arguments_delta', arguments: ARGS } },
      { event_type: 'interaction.completed', interaction: { status: 'requires_action', usage: stepUsage } },
    ],
  ],
  [
    'cohere-chat',
    true,
    { message: { ...chatCall, content: [{ type: 'text', text: 'Hi' }] }, finish_reason: 'TOOL_CALL', usage: billed },
  ],
  [
    'cohere-chat',
    true,
    [
      { type: 'content-delta', index: 0, delta: { message: { content: { text: 'Hi' } } } },
      {
        type: 'tool-call-start',
        index: 0,
        delta: { message: { tool_calls: { id: 'c', function: { name: 'f', arguments: '' } } } },
      },
      { type: 'tool-call-delta', index: 0, delta: { message: { tool_calls: { function: { arguments: ARGS } } } } },
      { type: 'message-end', delta: { finish_reason: 'TOOL_CALL', usage: billed } },
    ],
  ],
  ['cohere-chat-v1', true, { ...cohereV1, finish_reason: 'COMPLETE' }],
  [
    'cohere-chat-v1',
    true,
    [
      { event_type: 'text-generation', text: 'Hi' },
      { event_type: 'stream-end', finish_reason: 'COMPLETE', response: cohereV1 },
    ],
  ],
  [
    'openai-completions',
    false,
    [{ choices: [{ text: 'H' }] }, { choices: [{ text: 'i', finish_reason: 'stop' }], usage: chatUsage }],
  ],
  ['ollama-generate', false, { response: 'Hi', done: true, prompt_eval_count: 9, eval_count: 3 }],
  [
    'bedrock-invoke',
    false,
    { generation: 'Hi', prompt_token_count: 9, generation_token_count: 3, stop_reason: 'stop' },
  ],
  [
    'bedrock-invoke',
    false,
    { inputTextTokenCount: 9, results: [{ tokenCount: 3, outputText: 'Hi', completionReason: 'FINISH' }] },
  ],
  [
    'bedrock-invoke',
    false,
    [{ outputs: [{ text: 'Hi' }] }, { outputs: [{ text: '', stop_reason: 'stop' }], ...metrics }],
  ],
  ['bedrock-invoke', true, { choices: [{ message: chatCall, finish_reason: 'tool_calls' }], usage: chatUsage }],
  [
    'bedrock-invoke',
    true,
    [
      { messageStart: { role: 'assistant' } },
      { contentBlockDelta: { contentBlockIndex: 0, delta: { text: 'Hi' } } },
      { contentBlockStart: { contentBlockIndex: 1, start: { toolUse: { toolUseId: 'c', name: 'f' } } } },
      { contentBlockDelta: { contentBlockIndex: 1, delta: { toolUse: { input: ARGS } } } },
      { messageStop: { stopReason: 'tool_use' }, ...metrics },
    ],
  ],
  [
    'openai-chat',
    true,
    {
      choices: [
        { index: 0, message: { content: 'Hi' } },
        { index: 1, message: chatCall },
      ],
      usage: chatUsage,
    },
  ],
  [
    'openai-chat',
    true,
    [
      {
        choices: [
          { index: 0, delta: { content: 'Hi' }, finish_reason: 'stop' },
          { index: 1, delta: {} },
        ],
      },
      { choices: [{ index: 1, delta: chatCall, finish_reason: 'tool_calls' }], usage: chatUsage },
    ],
  ],
  [
    'gemini',
    true,
    {
      candidates: [
        { content: { parts: [{ text: 'Hi' }] } },
        { index: 1, content: { parts: [{ functionCall: { name: 'f', args: { id: 7 } } }] } },
      ],
      usageMetadata: { promptTokenCount: 9, candidatesTokenCount: 3 },
    },
  ],
])('%s (%#)', ([name, hasTools, body]) => {
  const bytes = bytesOf(body)

  test('is read whole', () => {
    const reply = decode(name, bytes)
    expect(reply).toMatchObject({
      text: 'Hi',
      input_tokens: 9,
      output_tokens: 3,
      error: null,
      finished: true,
      pending: false,
      warnings: [],
    })
    expect(callsOf(reply)).toEqual(hasTools ? [`f${ARGS}`] : [])
  })

  test('is never finished when cut', () => {
    for (let cut = 0; cut < bytes.length - 2; cut++)
      expect(decode(name, bytes.subarray(0, cut)).finished, `${cut}`).toBe(false)
  })
})

test.for([
  ['openai-chat', Buffer.from('{"choices":[]}'), 'The reply has no choices.'],
  ['openai-chat', Buffer.from('data: {"choices":[]}\n\ndata: [DONE]\n\n'), 'The reply has no choices.'],
  ['gemini', Buffer.from('{"candidates":[]}'), 'The reply has no candidates.'],
  ['gemini', Buffer.from('{"promptFeedback":{"blockReason":"SAFETY"}}'), null],
])('%s without an answer (%#)', ([name, body, error]) => {
  expect(decode(name, body).error).toBe(error)
})

test('a body of an unknown maker is not taken for an empty answer', () => {
  expect(decode('bedrock-invoke', bytesOf({ answer: 'Hi' })).warnings).toHaveLength(1)
  expect(decode('bedrock-invoke', bytesOf([{ answer: 'Hi', ...metrics }])).warnings).toHaveLength(1)
})

test('a compaction repeats no tool call', () => {
  const output = [{ type: 'function_call', name: 'f', arguments: ARGS }, { type: 'compaction' }]
  const reply = decode('openai-compaction', bytesOf({ output, usage: { input_tokens: 9, output_tokens: 3 } }))
  expect([callsOf(reply), reply.input_tokens]).toEqual([[], 9])
})

const candidate = (fields) => ({ candidates: [{ ...fields, finishReason: 'STOP' }] })

test.for([
  [
    'anthropic-messages',
    {
      content: [
        { type: 'server_tool_use', id: 's', name: 'web_search', input: { query: 'q' } },
        { type: 'web_search_tool_result', tool_use_id: 's', content: { error_code: 'unavailable' } },
      ],
    },
    [['web_search', { query: 'q' }, 'unavailable']],
  ],
  [
    'openai-responses',
    {
      output: [
        { type: 'mcp_list_tools', id: 'l', tools: [] },
        { type: 'mcp_call', id: 'm', name: 'delete', arguments: '{}', error: 'No such account' },
        { type: 'code_interpreter_call', id: 'c', code: '1', status: 'completed' },
      ],
    },
    [
      ['delete', '{}', 'No such account'],
      ['code_interpreter', { code: '1' }, null],
    ],
  ],
  [
    'gemini',
    candidate({
      content: {
        parts: [1, 2].flatMap((code) => [
          { executableCode: { code } },
          { codeExecutionResult: { outcome: code === 1 ? 'OUTCOME_FAILED' : 'OUTCOME_OK', output: 'out' } },
        ]),
      },
      groundingMetadata: { webSearchQueries: ['q'] },
    }),
    [
      ['code_execution', { code: 1 }, 'out'],
      ['code_execution', { code: 2 }, null],
      ['google_search', { queries: ['q'] }, null],
    ],
  ],
  [
    'gemini-interactions',
    {
      status: 'completed',
      steps: [
        { type: 'mcp_server_tool_call', id: 'm', name: 'delete', arguments: {} },
        { type: 'mcp_server_tool_result', call_id: 'm', result: 'no', is_error: true },
      ],
    },
    [['delete', {}, 'no']],
  ],
  [
    'ai-gateway',
    {
      content: [
        { ...gatewayCall, providerExecuted: true },
        { type: 'tool-result', toolCallId: 'c', toolName: 'f', result: 'no', isError: true },
      ],
    },
    [['f', ARGS, 'no']],
  ],
])('%s gives the tools that the provider ran', ([name, body, expected]) => {
  const reply = decode(name, bytesOf(body))
  expect(
    [...hostedCalls(reply.blocks).values()].map((call) => [call.name, call.arguments, call.outcome.error]),
  ).toEqual(expected)
  expect(callsOf(reply)).toEqual([])
})

test.for(['https://api.cohere.com/v1/chat', 'http://localhost/model/cohere.command-r-v1:0/invoke'])(
  "Cohere's prompt, history, results and schemas are read at %s",
  (url) => {
    const parameter_definitions = { id: { type: 'int', required: true }, tags: { type: 'List[str]' } }
    const body = JSON.stringify({
      message: '',
      preamble: 'Be brief',
      chat_history: [{ role: 'USER', message: 'Hi' }],
      tools: [{ name: 'f', description: 'Finds', parameter_definitions }],
      tool_results: [{ call: { name: 'f', parameters: { id: 7 } }, outputs: [{ ok: true }] }],
    })
    const { protocol, request } = recognise({ method: 'POST', url: new URL(url), headers: [], body })
    expect(request).toMatchObject({ system: 'Be brief', messages: [{ role: 'USER' }, { role: 'TOOL' }] })
    expect(protocol.sentResults(request.messages, 0)).toMatchObject([{ name: 'f', content: [{ ok: true }] }])
    expect(offeredTools(request.tools)[0].schema).toEqual({
      type: 'object',
      properties: { id: { type: 'integer' }, tags: { type: 'array' } },
      required: ['id'],
    })
  },
)
