// A provider's endpoints that are no step of the agent. The first that fits a request takes it.
import { asList, asString, type Fields } from '../fields.js'

/** One kind of auxiliary call. */
export interface Endpoint {
  /** The stored call's `protocol`. */
  name: string
  path: RegExp
  /** Whether a POST to it is billed. No other method is. */
  paid: boolean
  /** The paths that only a provider has, on any host and from any client; true for all of them. */
  certain?: RegExp | true
  /** Whether the body of a POST shows it to be a provider's. */
  fits?(body: Fields, path: string): boolean
}

const modelAnd =
  (...keys: string[]) =>
  (body: Fields, path: string): boolean =>
    (typeof body.model === 'string' || path.includes('/deployments/')) && keys.some((key) => key in body)
const bedrock = (models: string): RegExp => new RegExp(`/model/[^/]+\\.[^/]*(?:${models})[^/]*/invoke$`)

/** The endpoints whose calls are understood. */
export const ENDPOINTS: Endpoint[] = [
  {
    name: 'embeddings',
    path: /\/(?:\w*embeddings|embed|embedding-model)$/,
    paid: true,
    fits: modelAnd('input', 'inputs', 'texts', 'images', 'prompt'),
  },
  {
    name: 'embeddings',
    path: /:(?:embedContent|batchEmbedContents)$|embedding[^/]*:predict$/,
    paid: true,
    certain: true,
  },
  { name: 'embeddings', path: bedrock('embed'), paid: true, certain: true },
  { name: 'reranking', path: /\/(?:rerank|reranking-model)$/, paid: true, fits: modelAnd('documents') },
  { name: 'reranking', path: bedrock('rerank'), paid: true, certain: true },
  { name: 'speech', path: /\/(?:audio\/speech|speech-model)$/, paid: true, fits: modelAnd('input') },
  {
    name: 'transcription',
    path: /\/(?:audio\/trans(?:criptions|lations)|transcription-model)$/,
    paid: true,
    fits: modelAnd('file', 'url', 'file_url'),
  },
  {
    name: 'images',
    path: /\/(?:images\/(?:generations|edits|variations)|image-model)$/,
    paid: true,
    fits: (body) => 'prompt' in body || 'model' in body,
  },
  { name: 'images', path: /\/imagen[^/]*:predict$/, paid: true, certain: true },
  { name: 'images', path: bedrock('image|canvas|stable|sd3'), paid: true, certain: true },
  {
    name: 'video',
    path: /\/(?:videos(?:\/(?:edits|extensions|generations|[^/]+\/remix))?|video-model(?:\/start)?)$|:predictLongRunning$/,
    paid: true,
  },
  { name: 'ocr', path: /\/v1\/ocr$/, paid: true, fits: modelAnd('document') },
  { name: 'moderation', path: /\/moderations$/, paid: false, fits: modelAnd('input') },
  {
    name: 'token-count',
    path: /\/(?:messages\/count_tokens|responses\/input_tokens|v1\/(?:de)?tokenize)$/,
    paid: false,
    fits: modelAnd('messages', 'input', 'text'),
  },
  {
    name: 'token-count',
    path: /:(?:count|compute)Tokens$|\/model\/.+\/count-tokens$|\/count-tokens:rawPredict$/,
    paid: false,
    certain: true,
  },
  {
    name: 'batches',
    path: /\/(?:batches|batch\/(?:jobs|start)|batchPredictionJobs)$|:(?:batchGenerateContent|asyncBatchEmbedContent)$/,
    paid: true,
    certain: /:\w+$/,
    fits: (body) => 'input_file_id' in body || asList(body.requests).some((one) => 'custom_id' in Object(one)),
  },
  {
    name: 'batches',
    path: /\/batch(?:es)?\//,
    paid: false,
    certain: /\/msgbatch_\w|\/batch_[\da-f]{32}/,
  },
  { name: 'search', path: /\/vector_stores\/[^/]+\/search$/, paid: true, certain: /\/vs_/ },
  {
    name: 'files',
    path: /\/v1\/files$/,
    paid: false,
    // Stripe's files have a purpose too, but none of these.
    fits: (body) => /^(?:assistants|batch|fine-tune|vision|user_data)$/.test(asString(body.purpose)),
  },
  {
    name: 'files',
    path: /\/(?:files|uploads|vector_stores|fileSearchStores)(?:[/:]|$)/,
    paid: false,
    certain: /\/files\/file-[A-Za-z\d]{22,24}\b/,
  },
  {
    name: 'conversations',
    path: /\/conversations(?:\/[^/]+(?:\/items(?:\/[^/]+)?)?)?$/,
    paid: false,
    certain: /\/conv_[\da-f]{32}/,
  },
  { name: 'storage', path: /\/(?:cachedContents|containers|fine_tuning\/jobs)$/, paid: true },
  {
    name: 'other',
    path: /\/(?:models|assistants(?:\/asst_\w+)?|skills|traces\/ingest|api\/(?:tags|show|pull|ps))$|\/threads(?:\/thread_\w+(?:\/messages)?)?$|:fetchPredictOperation$|\/video-model\/status$/,
    paid: false,
  },
]
