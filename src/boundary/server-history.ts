// A request may hold only what is new, and name the rest, which the provider keeps on its server.
import type { Attempt } from '../attempt/attempt.js'
import type { LlmCall } from '../record/schema.js'
import type { DecodedReply, DecodedRequest, Protocol } from '../wire/protocol.js'

type WholeRequest = Pick<LlmCall, 'system' | 'tools' | 'request_messages'>

let lastPrompt = ''

/** Most calls of a suite send one prompt. Comparing it with the last is far cheaper than hashing and keeping each copy. */
function oneCopyOf(system: unknown): unknown {
  if (typeof system !== 'string') return system
  if (system !== lastPrompt) lastPrompt = system
  return lastPrompt
}

/** What an attempt has left on providers' servers, by the id of a conversation or of the reply that ends it. */
export class ServerHistories {
  readonly #byId = new Map<string, WholeRequest>()
  readonly #attempt: Attempt
  /** The conversations that were made or added to by a recording, and so never by this run. */
  readonly #replayed = new Set<string>()

  constructor(attempt: Attempt) {
    this.#attempt = attempt
  }

  /** A request with the history that the server puts before it. */
  whole(protocol: Protocol, request: DecodedRequest): WholeRequest {
    const { shared } = this.#attempt
    const earlier = this.#byId.get(request.continues ?? request.conversation ?? '')
    if (request.continues !== null && !earlier) {
      this.#attempt.warn(
        `A request continues ${request.continues}, which this case did not make, so its history is partial.`,
      )
    }
    // Anthropic's threads keep the system prompt and tools too. The others keep only the messages.
    const kept = protocol.name === 'anthropic-messages' ? earlier : undefined
    return {
      system: shared.intern(oneCopyOf(request.system ?? kept?.system)),
      tools: shared.intern(request.tools ?? kept?.tools),
      request_messages: [...(earlier?.request_messages ?? []), ...request.messages].map((one) => shared.intern(one)),
    }
  }

  /** Notes what a call that has been answered leaves on the server. */
  add(call: LlmCall, request: DecodedRequest, reply: DecodedReply): void {
    const makesOne = call.protocol === 'conversations'
    const conversation = call.error === null ? (request.conversation ?? (makesOne ? reply.response_id : null)) : null
    if (conversation === null && reply.history.length === 0) return
    const { system, tools } = call
    const whole = { system, tools, request_messages: [...(call.request_messages ?? []), ...reply.history] }
    if (reply.response_id !== null && !makesOne) this.#byId.set(reply.response_id, whole)
    if (conversation === null) return
    this.#byId.set(conversation, whole)
    if (call.replayed) this.#replayed.add(conversation)
    else if (this.#replayed.has(conversation)) {
      this.#attempt.warn(
        `A live call went to the conversation ${conversation}, whose earlier calls were replayed. The provider ` +
          'answered from all that an earlier run left in it. Run this case with RUNRECORD_MODE=live.',
      )
    }
  }
}
