import type { LlmCall } from '../record/schema.js'

/** Why a model stopped, in one vocabulary for all providers. */
export type StopKind = 'end' | 'tool_use' | 'max_tokens' | 'stop_sequence' | 'refusal' | 'other'

const WORDS: [StopKind, string[]][] = [
  ['end', ['end', 'end_turn', 'stop', 'completed', 'complete', 'eos', 'eos_token', 'finish', 'finished']],
  ['tool_use', ['tool_use', 'tool_call', 'tool_calls', 'function_call', 'requires_action']],
  [
    'max_tokens',
    ['max_tokens', 'max_output_tokens', 'length', 'model_length', 'model_context_window_exceeded', 'error_limit'],
  ],
  ['stop_sequence', ['stop_sequence', 'stop_criteria_met']],
  [
    'refusal',
    [
      'refusal',
      'content_filter',
      'content_filtered',
      'guardrail_intervened',
      'safety',
      'recitation',
      'blocklist',
      'prohibited_content',
      'spii',
      'image_safety',
      'image_prohibited_content',
      'image_recitation',
      'model_armor',
      'jailbreak',
      'error_toxic',
    ],
  ],
]
const KIND_OF_WORD = new Map(WORDS.flatMap(([kind, words]) => words.map((word) => [word, kind] as const)))

/** The kind of any provider's stop reason, or of a kind's own name. A word that is not known is `other`. */
export function stopKindOfWord(word: string): StopKind {
  return KIND_OF_WORD.get(word.toLowerCase().replaceAll('-', '_')) ?? 'other'
}

/** Why a call stopped; null if the provider did not say. */
export function stopKind(call: LlmCall): StopKind | null {
  if (call.stop_reason === null) return null
  const kind = stopKindOfWord(call.stop_reason)
  if (kind !== 'end') return kind
  // Gemini, Ollama and Responses use one word for every ordinary ending, as Chat does for a forced tool.
  if (call.response_blocks.some((block) => block.type === 'tool_call')) return 'tool_use'
  return call.response_blocks.some((block) => block.type === 'refusal') ? 'refusal' : 'end'
}
