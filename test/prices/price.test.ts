import { expect, test } from 'vitest'
import { costFields, costOfReply } from '../../src/prices/price.js'
import { recognise } from '../../src/wire/protocols.js'

/** The cost of one exchange, or the reason why it has none. */
function priced([path, request, answer], prices = {}) {
  const url = new URL(path, 'http://127.0.0.1:4000')
  const headers = [['ai-language-model-id', 'openai/gpt-5']]
  const found = recognise({ method: 'POST', url, headers, body: JSON.stringify(request) })
  const reply = found.protocol.decodeReply({
    status: 200,
    contentType: null,
    body: Buffer.from(JSON.stringify(answer)),
  })
  const call = { ...reply, url: url.href, requested_model: found.request.requested_model }
  const { cost_usd, unpriced } = costFields(
    costOfReply(call, { ...found.request.billing, ...reply.billing }, { prices, runsDir: '' }),
  )
  return cost_usd ?? unpriced.reason
}

const messages = [{ role: 'user', content: 'hi' }]
const counts = { input_tokens: 10_000, output_tokens: 1000 }
const claude = (usage, path = '/v1/messages', model = 'claude-haiku-4-5-20251001') => [
  path,
  { model: path === '/v1/messages' ? model : undefined, anthropic_version: 'v', messages },
  { model, content: [], usage: { ...counts, ...usage } },
]
const chat = (model, usage = {}, more = {}, host = '') => [
  `${host}/v1/chat/completions`,
  { model, messages },
  { model, choices: [{ message: {} }], usage: { prompt_tokens: 10_000, completion_tokens: 1000, ...usage }, ...more },
]
const responses = (...output) => ['/v1/responses', { model: 'gpt-5', input: 'hi' }, { output, usage: counts }]
const gemini = (model, usage, candidate = {}) => [
  `/v1beta/models/${model}:generateContent`,
  { contents: [] },
  { candidates: [candidate], usageMetadata: { promptTokenCount: 10_000, candidatesTokenCount: 1000, ...usage } },
]
const gateway = (more) => [
  '/v3/ai/language-model',
  { prompt: [] },
  { content: [], usage: { inputTokens: { total: 10_000 }, outputTokens: { total: 1000 } }, ...more },
]
const profile = (name) => `/model/${name}.anthropic.claude-haiku-4-5-20251001-v1%3A0/invoke`
const ollama = [
  '/api/chat',
  { model: 'mistral-nemo', messages },
  { message: {}, done: true, prompt_eval_count: 9, eval_count: 3 },
]
const image = ['/v1/images/generations', { model: 'dall-e-3', prompt: 'a mug' }, { data: [] }]
const search = { type: 'web_search_call', status: 'completed', action: { type: 'search' } }
const searching = (model, type) => [
  '/v1/responses',
  { model, input: 'hi' },
  { model, tools: [{ type }], output: [search], usage: counts },
]

test.for([
  ['a plain call', claude({ service_tier: 'standard', inference_geo: 'global' }), 0.015],
  [
    'the one-hour cache',
    claude({ cache_creation_input_tokens: 3000, cache_creation: { ephemeral_1h_input_tokens: 2000 } }),
    0.015 + 0.00125 + 0.004,
  ],
  [
    'a compaction',
    claude({
      iterations: [
        { type: 'compaction', ...counts },
        { type: 'message', ...counts },
      ],
    }),
    0.03,
  ],
  ['an advisor', claude({ iterations: [{ type: 'advisor_message', model: 'claude-sonnet-4-6', ...counts }] }), 0.06],
  ['a fallback', claude({ iterations: [{ type: 'fallback_message', ...counts }] }), /fallback/],
  ["Anthropic's searches", claude({ server_tool_use: { web_search_requests: 2 } }), 0.035],
  ['fast mode', claude({ speed: 'fast' }), /no rate for its model with speed "fast"/],
  ['inference in the US', claude({ inference_geo: 'us' }), /inference_geo "us"/],
  ["Vertex's global endpoint", claude({}, '/locations/global/models/claude-haiku-4-5:rawPredict'), 0.015],
  ['a region of Vertex', claude({}, '/locations/us-east5/models/claude-haiku-4-5:rawPredict'), /region "us-east5"/],
  [
    'two searches by Gemini 2.5',
    gemini('gemini-2.5-flash', {}, { groundingMetadata: { webSearchQueries: ['a', 'b'] } }),
    0.0405,
  ],
  ['a global profile', claude({}, profile('global')), 0.015],
  ['a regional profile', claude({}, profile('us')), 0.0165],
  ['the flex tier', chat('gpt-5', {}, { service_tier: 'flex' }), 0.01125],
  ['the priority tier', chat('gpt-5', {}, { service_tier: 'priority' }), 0.045],
  ['a tier without a rate', chat('gpt-5', {}, { service_tier: 'scale' }), /service_tier "scale"/],
  [
    'audio',
    chat('gpt-audio', {
      prompt_tokens_details: { audio_tokens: 10_000 },
      completion_tokens_details: { audio_tokens: 1000 },
    }),
    0.384,
  ],
  ['audio without a rate', chat('gpt-5', { prompt_tokens_details: { audio_tokens: 5 } }), /audio input/],
  ["OpenRouter's cost", chat('deepseek-r1', { cost: 0.04, cost_details: { upstream_inference_cost: 0.04 } }), 0.04],
  [
    'the same with your own key',
    chat('m', { cost: 0.002, is_byok: true, cost_details: { upstream_inference_cost: 0.04 } }),
    0.042,
  ],
  ["xAI's cost", chat('grok-4', { cost_in_usd_ticks: 4e8 }), 0.04],
  [
    'a seller that is not the maker',
    chat('deepseek-chat', {}, {}, 'https://api.deepinfra.com'),
    /not on the price list/,
  ],
  ['a cloud that resells', chat('deepseek-r1', {}, {}, 'https://dashscope.aliyuncs.com'), /not on the price list/],
  ['open weights on any other host', chat('deepseek-chat', {}, {}, 'https://llm.example'), /not on the price list/],
  ['a closed model behind a proxy', chat('gpt-5', {}, {}, 'https://llm.example'), 0.0225],
  ['a region of OpenAI', chat('gpt-5.4', {}, {}, 'https://eu.api.openai.com'), /OpenAI's regions/],
  ['an older model in that region', chat('gpt-5', {}, {}, 'https://eu.api.openai.com'), 0.0225],
  ['a search model that cites nothing', chat('gpt-4o-search-preview'), /web searches/],
  ['Ollama', ollama, /your own machine/],
  [
    'Ollama through Chat Completions',
    chat('mistral-nemo', {}, { system_fingerprint: 'fp_ollama' }),
    /your own machine/,
  ],
  ['weights of a size', chat('deepseek-r1:8b'), /your own machine/],
  ['no usage', chat('gpt-5', {}, { usage: null }), /no token counts/],
  ["OpenAI's searches", responses(search, { ...search, action: { type: 'open_page' } }), 0.0325],
  ["GPT-4.1's search", searching('gpt-4.1', 'web_search'), 0.038],
  ['its dearer preview', searching('gpt-4.1', 'web_search_preview'), /fee is not listed/],
  ["GPT-5's preview", searching('gpt-5', 'web_search_preview'), 0.0325],
  ['a container', responses({ type: 'code_interpreter_call' }), /fee is not listed/],
  [
    'a drawn image',
    gemini('gemini-2.5-flash-image', { candidatesTokensDetails: [{ modality: 'IMAGE', tokenCount: 1000 }] }),
    0.033,
  ],
  [
    'audio beside a cache',
    gemini('gemini-2.5-flash', {
      cachedContentTokenCount: 5000,
      promptTokensDetails: [{ modality: 'AUDIO', tokenCount: 5000 }],
    }),
    0.00765,
  ],
  ["Vertex's priority", gemini('gemini-2.5-flash', { trafficType: 'ON_DEMAND_PRIORITY' }), /"priority"/],
  ["the gateway's cost", gateway({ providerMetadata: { gateway: { cost: '0.04' } } }), 0.04],
  ['the gateway without one', gateway({}), 0.0225],
  [
    'embeddings',
    ['/v1/embeddings', { model: 'text-embedding-3-small', input: 'hi' }, { usage: { prompt_tokens: 1e6 } }],
    0.02,
  ],
  [
    'a minute of Whisper',
    ['/v1/audio/transcriptions', { model: 'whisper-1', file: '' }, { usage: { type: 'duration', seconds: 60 } }],
    0.006,
  ],
  [
    'speech that is billed by the token',
    ['/v1/audio/speech', { model: 'gpt-4o-mini-tts', input: 'hi' }, 'mp3'],
    /no token counts/,
  ],
  [
    'an image with usage',
    ['/v1/images/generations', { model: 'gpt-image-1.5', prompt: 'a' }, { usage: counts }],
    0.082,
  ],
  ['an image without', image, /no token counts/],
  ['a batch', ['/v1/batches', { input_file_id: 'f' }, {}], /billed later/],
  ['counting tokens', ['/v1/messages/count_tokens', { model: 'claude-haiku-4-5', messages }, counts], 0],
])('%s', ([, exchange, expected]) => {
  expect(priced(exchange)).toEqual(
    expected instanceof RegExp ? expect.stringMatching(expected) : expect.closeTo(expected, 9),
  )
})

test("the user's own price closes a reason", () => {
  const prices = {
    'mistral-nemo': { input: 0, output: 0 },
    'dall-e-3': { input: 0, output: 0, perCall: 0.04 },
    'gpt-5': { input: 1, output: 1 },
  }
  const exchanges = [ollama, image, chat('gpt-5', {}, { service_tier: 'scale' }), chat('gpt-5', {}, { usage: null })]
  expect(exchanges.map((exchange) => priced(exchange, prices))).toEqual([
    0,
    0.04,
    0.011,
    'its reply has no token counts',
  ])
})
