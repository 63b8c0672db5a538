import { isObject } from '../../json/raw.js'
import type { Block } from '../../record/schema.js'
import { HOSTED_TOOL_FEE, setModalities, setTerm, setUnit } from '../billing.js'
import { errorText, type ReplyReader, replyDecoder, warn } from '../body/decode.js'
import { parsePruned, prune, rawAt, rawElements } from '../body/json.js'
import { asCount, asFields, asList, asNumber, asString, asWord, type Fields, oneOrMany } from '../fields.js'
import type { DecodedReply, ModelProtocol } from '../protocol.js'
import { setTokens } from '../reply-parts.js'
import { resultFinder, userMessage, usualSettings } from '../request-parts.js'

const CONTENT = /^(?:text|image|audio|video|document)$/

/** Gemini's Interactions API. */
export const geminiInteractions: ModelProtocol = {
  name: 'gemini-interactions',
  path: /\/interactions$/,

  decodeRequest(url, body, to) {
    const { model, input, system_instruction: system = null, tools = null, ...settings } = body
    const requested_model = asWord(model ?? body.agent)
    // Many customer databases have an /interactions too.
    const isGoogle =
      to.isProvider || /\/v1(?:alpha|beta)/.test(url.pathname) || /\bgem(?:ini|ma)-/.test(asString(model))
    if (!isGoogle || requested_model === null || input === undefined) return undefined
    const items = oneOrMany(input)
    const config = asFields(body.generation_config)
    return {
      requested_model,
      system,
      tools,
      messages: items.every((item) => CONTENT.test(asString(asFields(item).type))) ? [userMessage(input)] : [...items],
      settings,
      ...usualSettings(body, config),
      max_tokens: asNumber(config.max_output_tokens),
      continues: asWord(body.previous_interaction_id),
    }
  },

  decodeReply: replyDecoder(readInteraction),

  sentResults: resultFinder((message) =>
    [message, ...asList(message.content).map(asFields)]
      .filter((step) => step.type === 'function_result')
      .map((step) => ({
        call_id: asWord(step.call_id),
        name: asWord(step.name),
        content: step.result ?? null,
        is_error: step.is_error === true,
      })),
  ),
}

/** A step as far as it has come, with the exact text of its arguments. */
interface InteractionStep {
  fields: Record<string, unknown>
  whole: string
  fragments: string
}

/** Earlier revisions of the API say `outputs` and `content.*` for `steps` and `step.*`. */
function readInteraction(reply: DecodedReply): ReplyReader {
  const steps = new Map<unknown, InteractionStep>()
  // A resumed stream may repeat events.
  const seen = new Set<unknown>()

  function readState(interaction: Fields, json: string, path: string[]): void {
    reply.response_id = asWord(interaction.id) ?? reply.response_id
    reply.model = asWord(interaction.model) ?? reply.model
    if (interaction.status === 'failed') reply.error ??= errorText(interaction.error ?? 'The interaction failed.')
    readUsage(reply, asFields(interaction.usage))
    setTerm(reply.billing, 'service_tier', interaction.service_tier)
    const key = interaction.steps ? 'steps' : 'outputs'
    const all = asList(interaction[key]).map(asFields)
    // A stored interaction starts with the steps that were sent.
    const from = all.findLastIndex(({ type }) => type === 'user_input' || type === 'function_result') + 1
    const raw = rawElements(json, [...path, key])
    if (all.length > from) steps.clear()
    for (let at = from; at < all.length; at++) {
      steps.set(at, { fields: { ...all[at] }, whole: raw(at, 'arguments'), fragments: '' })
    }
  }

  function finish(status: unknown): void {
    reply.finished = true
    reply.pending = status === 'in_progress' || status === 'queued'
    reply.stop_reason = reply.pending ? null : asWord(status)
  }

  return {
    body(interaction, json) {
      if (typeof interaction.status !== 'string') return false
      readState(interaction, json, [])
      finish(interaction.status)
      return true
    },

    event(event, json, name) {
      if (event.event_id && seen.size === seen.add(event.event_id).size) return false
      const type = asString(event.event_type ?? name)
      if (isObject(event.interaction)) {
        readState(event.interaction, json, ['interaction'])
        // The server goes on with any interaction whose stream was left.
        reply.pending = reply.response_id !== null && !reply.finished
        if (/\.completed?$/.test(type)) finish(event.interaction.status ?? 'completed')
      } else if (type.endsWith('.start')) {
        const key = event.step ? 'step' : 'content'
        const fields = { ...asFields(event[key]) }
        steps.set(event.index, { fields, whole: rawAt(json, [key, 'arguments']), fragments: '' })
        return asString(fields.type).endsWith('_call')
      } else if (type.endsWith('.delta')) {
        const step = steps.get(event.index)
        if (step) applyDelta(step, asFields(event.delta), json)
        else warn(reply, 'The reply continues a step that it never started.')
        return true
      }
      return false
    },

    end() {
      for (const step of steps.values()) {
        if (step.fragments) step.fields.arguments = parsePruned(prune(step.fragments)) ?? step.fragments
        reply.blocks.push(...toBlocks(step))
        reply.history.push(step.fields)
      }
    },
  }
}

function applyDelta(step: InteractionStep, delta: Fields, json: string): void {
  const { fields } = step
  const { type, ...rest } = delta
  if (type === 'arguments_delta') step.fragments += asString(delta.arguments)
  else if (type === 'thought_summary') fields.summary = [...asList(fields.summary), delta.content]
  else if (type === 'text' && fields.type === 'text') fields.text = asString(fields.text) + asString(delta.text)
  else if (fields.type === 'model_output') {
    const content = [...asList(fields.content)]
    const last = asFields(content.at(-1))
    if (type === 'text' && last.type === 'text')
      content.splice(-1, 1, { ...last, text: asString(last.text) + asString(delta.text) })
    else content.push(delta)
    fields.content = content
  } else {
    step.fields = { ...fields, ...rest }
    if (delta.arguments) step.whole = rawAt(json, ['delta', 'arguments'])
  }
}

function toBlocks({ fields, whole, fragments }: InteractionStep): Block[] {
  const type = asString(fields.type)
  if (type === 'model_output') return asList(fields.content).map((part) => contentBlock(asFields(part)))
  if (type === 'thought') {
    const text = asList(fields.summary).map((part) => asString(asFields(part).text))
    return [{ type: 'reasoning', text: text.join('') || null, raw: { signature: fields.signature ?? null } }]
  }
  if (type === 'function_call') {
    const arguments_raw = fragments || whole
    return [{ type: 'tool_call', call_id: asWord(fields.id), name: asString(fields.name), arguments_raw }]
  }
  const tool = type.replace(/_(?:call|result)$/, '')
  return [
    tool === type ? contentBlock(fields) : { type: 'server_tool', name: asWord(fields.name) ?? tool, raw: fields },
  ]
}

const contentBlock = (part: Fields): Block =>
  part.type === 'text' ? { type: 'text', text: asString(part.text) } : { type: 'other', raw: part }

function readUsage(reply: DecodedReply, usage: Fields): void {
  if (asCount(usage.total_input_tokens ?? usage.total_output_tokens) === null) return
  const count = (kind: string): number => asCount(usage[`total_${kind}_tokens`]) ?? 0
  setTokens(reply, {
    input: Math.max(0, count('input') - count('cached')) + count('tool_use'),
    output: count('output') + count('thought'),
    cacheRead: count('cached'),
  })
  setModalities(reply.billing, {
    input: usage.input_tokens_by_modality,
    cached: usage.cached_tokens_by_modality,
    tools: usage.tool_use_tokens_by_modality,
    output: usage.output_tokens_by_modality,
  })
  for (const { type, count: uses } of asList(usage.grounding_tool_count).map(asFields)) {
    if (type === 'google_search') setUnit(reply.billing, 'web_searches', uses)
    else if (uses) reply.billing.unlisted = HOSTED_TOOL_FEE
  }
}
