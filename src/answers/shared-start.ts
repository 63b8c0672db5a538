// Lets an attempt begin as a stored one did. From the first request that differs, nothing more is replayed.

import { dirname } from 'node:path'
import type { AnswerSource, RecordedReply } from '../attempt/answer.js'
import { canonicalJson } from '../json/hash.js'
import { recordPath } from '../record/location.js'
import type { LlmCall } from '../record/schema.js'
import { readRecord } from '../store/record-file.js'
import { answeredCalls } from '../store/replay-cache.js'
import { readReplies } from '../store/replies.js'
import { movedReply } from './moved-reply.js'
import { requestText } from './request-view.js'
import { storedCase } from './stored-agent.js'

/** The stored answers that an attempt has not used yet. */
class UnusedAnswers {
  list: { request: string; answer: RecordedReply }[] | undefined
}

function answersIn(folder: string): RecordedReply[] {
  const replies = readReplies(folder)
  const record = readRecord(folder)
  // A simulated user and a search by embeddings must repeat too, or the agent's first request would differ already.
  const lists = ['llm_calls', 'auxiliary_calls', 'test_calls'] as const
  return record ? lists.flatMap((list) => answeredCalls({ record, replies }, list)) : []
}

/** The answers of the attempt that is stored in `folder`, as a source. */
export function startSource({ folder }: { folder: string }): AnswerSource {
  return ({ attempt, entry }) => {
    // An edit that puts a field back puts it last, so the order of keys must not count.
    const textOf = (call: LlmCall): string =>
      canonicalJson(JSON.parse(requestText(call, attempt.plan.answers.recordings.ignore)))
    const unused = attempt.part(UnusedAnswers)
    unused.list ??= answersIn(folder).map((answer) => ({ request: textOf(answer.call), answer }))
    const sent = unused.list.length > 0 && textOf(entry)
    const at = unused.list.findIndex(({ request }) => request === sent)
    const [found] = at === -1 ? [] : unused.list.splice(at, 1)
    if (!found) unused.list = []
    return found && { from: 'recording', ...movedReply(found.answer, entry) }
  }
}

/** The answers that the same trial got in the `run` that is being re-scored, as a source. */
export function storedSource({ run }: { run: string }): AnswerSource {
  return (question) => {
    const { case_id, trial } = question.attempt.draft
    const stored = storedCase(run, case_id).trials[trial - 1]
    return stored && startSource({ folder: dirname(recordPath(stored) ?? '') })(question)
  }
}
