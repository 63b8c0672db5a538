import { crc32 } from 'node:zlib'
import { PROTOCOLS } from '../../src/wire/protocols.js'

const json = (value) => (typeof value === 'string' ? value : JSON.stringify(value))

/** Server-sent events. A string is sent as it is. */
export const sse = (...events) => events.map((event) => `data: ${json(event)}\n\n`).join('')

/** One frame of AWS's event stream. */
export function frame(headers, payload, extraHeaderBytes = []) {
  const head = Buffer.from([
    ...extraHeaderBytes,
    ...Object.entries(headers).flatMap(([name, value]) => [
      name.length,
      ...Buffer.from(name),
      7,
      0,
      value.length,
      ...Buffer.from(value),
    ]),
  ])
  const bytes = Buffer.concat([Buffer.alloc(12), head, Buffer.from(json(payload)), Buffer.alloc(4)])
  bytes.writeUInt32BE(bytes.length, 0)
  bytes.writeUInt32BE(head.length, 4)
  bytes.writeUInt32BE(crc32(bytes.subarray(0, 8)), 8)
  bytes.writeUInt32BE(crc32(bytes.subarray(0, -4)), bytes.length - 4)
  return bytes
}

/** An AWS event stream, from pairs of name and payload. */
export const awsEvents = (...events) =>
  Buffer.concat(events.map(([name, payload]) => frame({ ':event-type': name, ':message-type': 'event' }, payload)))

/** Decodes bytes, text or a JSON value as a reply. */
export const decode = (protocol, body, status = 200) =>
  protocolNamed(protocol).decodeReply({
    status,
    contentType: null,
    body: body instanceof Uint8Array ? body : Buffer.from(json(body)),
  })

/** A reply's tool calls as `[id, name, raw arguments]`. */
export const calls = (reply) =>
  reply.blocks
    .filter((block) => block.type === 'tool_call')
    .map((call) => [call.call_id, call.name, call.arguments_raw])

/** A Chat Completions chunk. */
export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] })

/** The events of one Anthropic content block. */
export const anthropicBlock = (index, content_block, ...deltas) => [
  { type: 'content_block_start', index, content_block },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
]

/** The events of an Anthropic reply. */
export const anthropicEvents = (...events) => [
  {
    type: 'message_start',
    message: { id: 'msg_1', model: 'm', content: [], usage: { input_tokens: 9, output_tokens: 1 } },
  },
  ...events,
  { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { input_tokens: null, output_tokens: 5 } },
  { type: 'message_stop' },
]

/** For each protocol and framing, a reply that says `text` and then calls `refund` with exactly `args`. */
export function replies(text, args) {
  const inline = (value) => JSON.stringify(value).replace('"ARGS"', () => args)
  const halves = [args.slice(0, 5), args.slice(5)]
  const anthropic = anthropicEvents(
    ...anthropicBlock(0, { type: 'text', text: '' }, { type: 'text_delta', text }),
    ...anthropicBlock(
      1,
      { type: 'tool_use', id: 'c', name: 'refund', input: {} },
      ...halves.map((partial_json) => ({ type: 'input_json_delta', partial_json })),
    ),
  )
  const call = { type: 'function_call', call_id: 'c', name: 'refund', arguments: args }
  const response = {
    status: 'completed',
    output: [{ type: 'message', content: [{ type: 'output_text', text }] }, call],
  }
  const gemini = (parts, finishReason) => inline({ candidates: [{ content: { parts }, finishReason }] })
  const functionCall = { id: 'c', name: 'refund', args: 'ARGS' }
  const geminiChunks = [gemini([{ text }]), gemini([{ functionCall }], 'STOP')]
  const tool_calls = [{ id: 'c', function: { name: 'refund', arguments: 'ARGS' } }]
  return [
    [
      'anthropic-messages',
      'JSON',
      inline({
        content: [
          { type: 'text', text },
          { type: 'tool_use', id: 'c', name: 'refund', input: 'ARGS' },
        ],
      }),
    ],
    ['anthropic-messages', 'SSE', sse(...anthropic)],
    [
      'anthropic-messages',
      'frames',
      awsEvents(...anthropic.map((event) => ['chunk', { bytes: Buffer.from(json(event)).toString('base64') }])),
    ],
    ['openai-chat', 'JSON', inline({ choices: [{ message: { content: text, tool_calls } }] })],
    [
      'openai-chat',
      'SSE',
      sse(
        chunk({ content: text }),
        chunk({ tool_calls: [{ index: 0, id: 'c', function: { name: 'refund' } }] }),
        ...halves.map((half) => chunk({ tool_calls: [{ index: 0, function: { arguments: half } }] })),
        '[DONE]',
      ),
    ],
    ['openai-responses', 'JSON', json(response)],
    [
      'openai-responses',
      'SSE',
      sse(
        { type: 'response.output_text.delta', output_index: 0, content_index: 0, delta: text },
        { type: 'response.output_item.added', output_index: 1, item: { ...call, arguments: '' } },
        ...halves.map((delta) => ({ type: 'response.function_call_arguments.delta', output_index: 1, delta })),
        { type: 'response.completed', response },
      ),
    ],
    ['gemini', 'JSON', gemini([{ text }, { functionCall }], 'STOP')],
    ['gemini', 'SSE', sse(...geminiChunks).replaceAll('\n', '\r\n')],
    ['gemini', 'array', `[${geminiChunks.join(',\r\n')}]`],
    [
      'bedrock-converse',
      'JSON',
      inline({
        output: { message: { content: [{ text }, { toolUse: { toolUseId: 'c', name: 'refund', input: 'ARGS' } }] } },
      }),
    ],
    [
      'bedrock-converse',
      'frames',
      awsEvents(
        ['contentBlockDelta', { contentBlockIndex: 0, delta: { text } }],
        ['contentBlockStart', { contentBlockIndex: 1, start: { toolUse: { toolUseId: 'c', name: 'refund' } } }],
        ...halves.map((input) => ['contentBlockDelta', { contentBlockIndex: 1, delta: { toolUse: { input } } }]),
        ['messageStop', { stopReason: 'tool_use' }],
      ),
    ],
    ['ollama-chat', 'JSON', inline({ message: { content: text, tool_calls }, done: true })],
    [
      'ollama-chat',
      'lines',
      `${json({ message: { content: text } })}\n${inline({ message: { tool_calls }, done: true })}\n`,
    ],
  ].map(([protocol, framing, body]) => ({ protocol, framing, body: Buffer.from(body) }))
}

/** The protocol that a record names. */
export const protocolNamed = (name) => PROTOCOLS.find((protocol) => protocol.name === name)
