/** The lists of a record that hold model calls. */
export const CALL_LISTS = ['llm_calls', 'auxiliary_calls', 'judge_calls', 'test_calls'] as const

/** One of the lists that hold model calls. */
export type CallList = (typeof CALL_LISTS)[number]
