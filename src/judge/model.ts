import { createRequire } from 'node:module'
import { join } from 'node:path'
import { currentFile, projectRoot } from '../attempt/eval-file.js'
import { currentScope } from '../attempt/scope.js'
import { orUndefined } from '../errors/or-undefined.js'
import { UserError } from '../errors/user-error.js'
import { isObject } from '../json/raw.js'
import { stopKindOfWord } from '../wire/stop-reason.js'
import type { JudgeModel, ModelFunction } from './types.js'

/** The ways to name a model, for messages. */
export const MODEL_FORMS = '"anthropic:<id>", "openai:<id>", a Vercel AI SDK model, or a function from prompt to text'

/** How to ask. */
export interface AskOptions {
  temperature?: number
  maxTokens?: number
  signal?: AbortSignal
}

/** What a model said. */
export interface JudgeAnswer {
  text: string
  /** The model as served, and as requested; null where a function's call was not captured. */
  model: string | null
  requested: string | null
  /** Whether it stopped at a token limit or a filter, so that the text is not all it had to say. */
  cutShort: boolean
}

type ProviderAnswer = Omit<JudgeAnswer, 'cutShort'> & { stop: string | null }

/** Whether a value is one of `MODEL_FORMS`. */
export function isModel(value: unknown): value is JudgeModel {
  if (typeof value === 'string') return /^(?:anthropic|openai):\S+$/.test(value)
  return typeof value === 'function' || (isObject(value) && typeof value.doGenerate === 'function')
}

/** An optional peer, from the user's project. */
function sdk<Module>(name: string): Module {
  for (const from of [currentFile() ?? [], join(projectRoot(), 'package.json'), import.meta.url].flat()) {
    const require = createRequire(from)
    if (orUndefined(() => require.resolve(name))) return require(name)
  }
  throw new UserError(`This model needs the package ${name}. Install it: npm install --save-dev ${name}`)
}

async function askAnthropic(
  id: string,
  prompt: string,
  { temperature, maxTokens, signal }: AskOptions,
): Promise<ProviderAnswer> {
  const { Anthropic } = sdk<typeof import('@anthropic-ai/sdk')>('@anthropic-ai/sdk')
  // Newer releases of the SDK have no type for `temperature`, but send it on.
  const sampling = { max_tokens: maxTokens ?? 4096, temperature }
  const request = { model: id, ...sampling, messages: [{ role: 'user' as const, content: prompt }] }
  const { messages } = new Anthropic()
  const start = () => {
    try {
      return messages.create(request, { signal })
    } catch {
      // Before it sends anything, the SDK throws if the token limit is too high for this model without streaming.
      return messages.stream(request, { signal }).finalMessage()
    }
  }
  const message = await start()
  const text = message.content.map((block) => (block.type === 'text' ? block.text : '')).join('')
  return { text, model: message.model ?? null, requested: id, stop: message.stop_reason }
}

// Chat Completions, since gateways and local servers behind OPENAI_BASE_URL all speak it.
async function askOpenAi(
  id: string,
  prompt: string,
  { temperature, maxTokens, signal }: AskOptions,
): Promise<ProviderAnswer> {
  const { OpenAI } = sdk<typeof import('openai')>('openai')
  const { choices, model } = await new OpenAI().chat.completions.create(
    { model: id, max_completion_tokens: maxTokens, temperature, messages: [{ role: 'user', content: prompt }] },
    { signal },
  )
  const { message, finish_reason } = choices?.[0] ?? {}
  const text = textOfParts(message?.content ?? message?.refusal ?? '')
  return { text, model: model ?? null, requested: id, stop: finish_reason ?? null }
}

/** Some servers, such as Mistral's, give content as a list in which the reasoning is a part of its own. */
function textOfParts(content: string | { type?: string; text?: string }[]): string {
  return Array.isArray(content) ? content.map((part) => (part.type === 'text' ? part.text : '')).join('') : content
}

async function askVercel(model: { modelId: string }, prompt: string, options: AskOptions): Promise<ProviderAnswer> {
  const { text, response, finishReason } = await sdk<typeof import('ai')>('ai').generateText({
    model: model as import('ai').LanguageModel,
    prompt,
    temperature: options.temperature,
    maxOutputTokens: options.maxTokens,
    abortSignal: options.signal,
  })
  return { text, model: response.modelId, requested: model.modelId, stop: finishReason }
}

/** A function gives only text. The rest is known if the call that it made was captured. */
async function askFunction(ask: ModelFunction, prompt: string, signal: AbortSignal): Promise<ProviderAnswer> {
  const scope = currentScope()
  const list = scope?.actor.list ?? 'judge_calls'
  const before = scope?.attempt.draft[list].length
  const text: unknown = await ask(prompt, { signal })
  if (typeof text !== 'string')
    throw new UserError(`The model function must return text, not a value of type ${typeof text}.`)
  const calls = scope?.attempt.draft[list].slice(before).filter((call) => call.judge === scope.actor.name) ?? []
  const call = calls.findLast((one) => one.text === text) ?? calls.findLast((one) => one.model !== null)
  return { text, model: call?.model ?? null, requested: call?.requested_model ?? null, stop: call?.stop_reason ?? null }
}

function send(model: JudgeModel, prompt: string, options: AskOptions): Promise<ProviderAnswer> {
  if (typeof model === 'function') return askFunction(model, prompt, options.signal ?? new AbortController().signal)
  if (typeof model !== 'string') return askVercel(model, prompt, options)
  return (model.startsWith('anthropic:') ? askAnthropic : askOpenAi)(model.replace(/^\w+:/, ''), prompt, options)
}

/** Sends one prompt to a model. The SDK's errors, after its own retries, are thrown as they are. */
export async function askModel(model: JudgeModel, prompt: string, options: AskOptions = {}): Promise<JudgeAnswer> {
  if (!isModel(model)) throw new UserError(`The model must be ${MODEL_FORMS}, not ${JSON.stringify(model)}.`)
  const { stop, ...answer } = await send(model, prompt, options)
  return { ...answer, cutShort: ['max_tokens', 'refusal'].includes(stopKindOfWord(stop ?? '')) }
}
