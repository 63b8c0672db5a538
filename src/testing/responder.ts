import { UserError } from '../errors/user-error.js'
import { isObject, tryParse } from '../json/raw.js'
import { messageOf } from '../record/storable.js'
import { plural } from '../text/format.js'
import type { ReadMessage } from '../wire/messages.js'
import { checked } from './check-reply.js'
import { summarize } from './conversation.js'
import type { Asked } from './dialect.js'
import { anthropic } from './dialects/anthropic.js'
import { bedrock } from './dialects/bedrock.js'
import { gemini } from './dialects/gemini.js'
import { ollama } from './dialects/ollama.js'
import { openaiChat } from './dialects/openai-chat.js'
import { openaiResponses } from './dialects/openai-responses.js'
import { answerOf, delivered, type Rendered, render, renderError, renderRaw } from './render.js'
import type { Script, ScriptedRequest } from './types.js'

const DIALECTS = [anthropic, openaiChat, openaiResponses, gemini, bedrock, ollama]

/** Reads a request at once; `response` never rejects. */
export type Responder = (
  path: string,
  headers: Record<string, string>,
  text: string,
) => { request: ScriptedRequest; response: Promise<Rendered> }

function replyTo(script: Script, request: ScriptedRequest) {
  if (typeof script === 'function') return script(request)
  const reply = script[request.turn]
  if (reply !== undefined) return reply
  throw new UserError(
    `The script covers ${plural(script.length, 'turn')}, but this request needs a reply at index ${request.turn}. Add one.`,
  )
}

/** A request's whole history. A system prompt that is sent again replaces the stored one. */
function historyOf(asked: Asked, earlier: readonly ReadMessage[] = []): ReadMessage[] {
  const hasSystem = asked.messages.some(({ role, text }) => role === 'system' && text)
  return [...earlier.filter(({ role }) => !hasSystem || role !== 'system'), ...asked.messages]
}

/** Plays a script, and holds the history that providers keep on their side. */
export function responder(script: Script): Responder {
  const histories = new Map<string, ReadMessage[]>()
  let arrivals = 0

  return (path, headers, text) => {
    const [pathname = ''] = path.split('?', 1)
    const dialect = DIALECTS.find((each) => each.path.test(pathname))
    const parsed = tryParse(text)
    const body = isObject(parsed) ? parsed : {}
    const asked: Asked = dialect?.read(body, pathname) ?? { model: body.model, streamed: false, messages: [] }
    const previous = typeof asked.previous === 'string' ? asked.previous : null
    const earlier = previous === null ? [] : histories.get(previous.replace(/^(msg|resp)_/, ''))
    const history = historyOf(asked, earlier)
    const prompt: ReadMessage[] = [{ role: 'system', text: asked.instructions ?? '' }, ...history]
    const request: ScriptedRequest = {
      protocol: dialect?.protocol ?? null,
      path,
      headers,
      body,
      model: typeof asked.model === 'string' ? asked.model : '',
      streamed: asked.streamed,
      ...summarize(prompt),
      index: arrivals++,
      aborted: false,
    }

    async function respond(): Promise<Rendered> {
      const reply = checked(await replyTo(script, request))
      if ('raw' in reply) return delivered(renderRaw(dialect, reply, request), reply)
      if (!dialect)
        return renderError(
          dialect,
          404,
          `Scripted provider: no model API has the path ${pathname}. Check the base URL.`,
        )
      if (!isObject(parsed)) throw new UserError('The request body is not a JSON object.')
      if (!earlier) throw new UserError(`The request continues "${previous}", which this provider has not stored.`)
      const answer = answerOf(
        reply,
        request,
        prompt.reduce((sum, message) => sum + message.text.length, 0),
      )
      if (asked.stored) histories.set(answer.serial, [...history, { role: 'assistant', text: answer.text }])
      return delivered(render(dialect, reply, answer, request), reply)
    }
    // A 400, because SDKs would retry a 500 and hide the mistake behind their back-off.
    return {
      request,
      response: respond().catch((error) => renderError(dialect, 400, `Scripted provider: ${messageOf(error)}`)),
    }
  }
}
