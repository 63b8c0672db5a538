// One conversation as each protocol sends it, and as a record stores it.
import { blankLlmCall } from '../../src/record/blank.js'
import { recognise } from '../../src/wire/protocols.js'

const defined = (object) => JSON.parse(JSON.stringify(object))
const some = (list) => (list.length > 0 ? list : undefined)

const chatMessages = ({ system, users, steps }, result) => [
  ...(system === undefined ? [] : [{ role: 'system', content: system }]),
  ...users.map((content) => ({ role: 'user', content })),
  ...steps.flatMap(result),
]
const chatTools = (tools) =>
  some(tools.map(({ schema, ...tool }) => ({ type: 'function', function: { ...tool, parameters: schema } })))

export const PROTOCOLS = {
  anthropic: ({ model, system, users, steps, tools, temperature }) => [
    '/v1/messages',
    {
      model,
      max_tokens: 99,
      temperature,
      system,
      tools: some(tools.map(({ schema, ...tool }) => ({ ...tool, input_schema: schema }))),
      messages: [
        ...users.map((text) => ({ role: 'user', content: [{ type: 'text', text }] })),
        ...steps.flatMap(({ id, name, args, result }) => [
          { role: 'assistant', content: [{ type: 'tool_use', id, name, input: args }] },
          { role: 'user', content: [{ type: 'tool_result', tool_use_id: id, content: result }] },
        ]),
      ],
    },
  ],
  chat: ({ model, tools, temperature, ...rest }) => [
    '/v1/chat/completions',
    {
      model,
      temperature,
      tools: chatTools(tools),
      messages: chatMessages(rest, ({ id, name, args, result }) => [
        {
          role: 'assistant',
          tool_calls: [{ id, type: 'function', function: { name, arguments: JSON.stringify(args) } }],
        },
        { role: 'tool', tool_call_id: id, content: result },
      ]),
    },
  ],
  azure: (request) => [
    `/openai/deployments/${request.model}/chat/completions`,
    { ...PROTOCOLS.chat(request)[1], model: undefined },
  ],
  responses: ({ model, system, users, steps, tools, temperature }) => [
    '/v1/responses',
    {
      model,
      temperature,
      instructions: system,
      tools: some(tools.map(({ schema, ...tool }) => ({ type: 'function', ...tool, parameters: schema }))),
      input: [
        ...users.map((text) => ({ role: 'user', content: [{ type: 'input_text', text }] })),
        ...steps.flatMap(({ id, name, args, result }) => [
          { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: JSON.stringify(args) },
          { type: 'function_call_output', call_id: id, output: result },
        ]),
      ],
    },
  ],
  gemini: ({ model, system, users, steps, tools, temperature }) => [
    `/v1beta/models/${model}:generateContent`,
    {
      generationConfig: temperature === undefined ? undefined : { temperature },
      systemInstruction: system && { role: 'user', parts: [{ text: system }] },
      tools: some(tools) && [
        { functionDeclarations: tools.map(({ schema, ...tool }) => ({ ...tool, parameters: schema })) },
      ],
      contents: [
        ...users.map((text) => ({ role: 'user', parts: [{ text }] })),
        ...steps.flatMap(({ name, args, result }) => [
          { role: 'model', parts: [{ functionCall: { name, args } }] },
          { role: 'user', parts: [{ functionResponse: { name, response: { result } } }] },
        ]),
      ],
    },
  ],
  bedrock: ({ model, system, users, steps, tools, temperature }) => [
    `/model/${encodeURIComponent(`${model}:0`)}/converse`,
    {
      inferenceConfig: temperature === undefined ? undefined : { temperature },
      system: system && [{ text: system }],
      toolConfig: some(tools) && {
        tools: tools.map(({ schema, ...tool }) => ({ toolSpec: { ...tool, inputSchema: { json: schema } } })),
      },
      messages: [
        ...users.map((text) => ({ role: 'user', content: [{ text }] })),
        ...steps.flatMap(({ id, name, args, result }) => [
          { role: 'assistant', content: [{ toolUse: { toolUseId: id, name, input: args } }] },
          { role: 'user', content: [{ toolResult: { toolUseId: id, content: [{ text: result }] } }] },
        ]),
      ],
    },
  ],
  gateway: ({ model, tools, temperature, ...rest }) => [
    '/v3/ai/language-model',
    {
      temperature,
      tools: some(tools.map(({ schema, ...tool }) => ({ type: 'function', ...tool, inputSchema: schema }))),
      prompt: chatMessages(rest, ({ id, name, args, result }) => [
        { role: 'assistant', content: [{ type: 'tool-call', toolCallId: id, toolName: name, input: args }] },
        {
          role: 'tool',
          content: [{ type: 'tool-result', toolCallId: id, toolName: name, output: { type: 'text', value: result } }],
        },
      ]),
    },
    { 'ai-language-model-id': model },
  ],
  interactions: ({ model, system, users, steps, tools, temperature }) => [
    '/v1beta/interactions',
    {
      model,
      generation_config: temperature === undefined ? undefined : { temperature },
      system_instruction: system,
      tools: some(tools.map(({ schema, ...tool }) => ({ type: 'function', ...tool, parameters: schema }))),
      input: [
        ...users.map((text) => ({ type: 'user_input', content: [{ type: 'text', text }] })),
        ...steps.flatMap(({ id, name, args, result }) => [
          { type: 'function_call', id, name, arguments: args },
          { type: 'function_result', call_id: id, name, result },
        ]),
      ],
    },
  ],
  ollama: ({ model, tools, temperature, ...rest }) => [
    '/api/chat',
    {
      model,
      options: temperature === undefined ? undefined : { temperature },
      tools: chatTools(tools),
      messages: chatMessages(rest, ({ name, args, result }) => [
        { role: 'assistant', content: '', tool_calls: [{ function: { name, arguments: args } }] },
        { role: 'tool', tool_name: name, content: result },
      ]),
    },
  ],
}

/** Protocols that take a prompt and no tools. */
const PLAIN = {
  completions: ({ model, system, users }) => ['/v1/completions', { model, prompt: `${system}\n${users}` }],
  generate: ({ model, system, users }) => ['/api/generate', { model, system, prompt: users[0] }],
  titan: ({ model, system, users }) => [
    `/model/amazon.titan-text-${model}/invoke`,
    { inputText: `${system}\n${users}` },
  ],
  cohere: ({ model, system, users }) => [
    '/v1/chat',
    { model: `command-${model}`, preamble: system, chat_history: [], message: users[0] },
  ],
}
export const PLAIN_PROTOCOLS = Object.keys(PLAIN)

/** A request on the wire. */
export function requestOf(given, protocol = 'anthropic') {
  const [path, body, headers = {}] = (PROTOCOLS[protocol] ?? PLAIN[protocol])({
    model: 'small',
    users: ['Hello'],
    steps: [],
    tools: [],
    ...given,
  })
  return {
    method: 'POST',
    headers: Object.entries(headers),
    url: new URL(path, 'http://localhost'),
    body: JSON.stringify(defined(body)),
  }
}

/** A record of these requests. Each may say what the model answered: `says` a text, or `calls` a tool. */
export function recordOf(requests, { protocol = 'anthropic', input = null } = {}) {
  const llm_calls = requests.map(({ says, calls, ...given }) => {
    const known = recognise(requestOf(given, protocol))
    const { requested_model, system, tools, settings, messages } = known.request
    const response_blocks = [
      says && { type: 'text', text: says },
      calls && { type: 'tool_call', name: calls, arguments_raw: '{}' },
    ]
    const reply = { text: says ?? '', response_blocks: response_blocks.filter(Boolean) }
    return blankLlmCall({
      protocol: known.protocol.name,
      requested_model,
      system,
      tools,
      settings,
      request_messages: messages,
      ...reply,
    })
  })
  return { llm_calls, input, turns: [] }
}
