import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { DraftChange } from '../record/draft.js'
import type { RunRecord } from '../record/schema.js'
import type { SharedValues } from '../record/shared-values.js'
import { addSecretsOfEnv } from './credentials.js'
import { writeFailure } from './files.js'
import { attemptFolder } from './folders.js'
import type { Journal } from './journal.js'
import { IN_ATTEMPT } from './layout.js'
import { writeRecord } from './record-file.js'
import { redactReply } from './redact-reply.js'
import type { AttemptKey } from './replay-cache.js'
import { frame, type StoredReply } from './replies.js'
import { GrowingFile } from './write.js'

/** Where an attempt's changes and replies go as they happen. `shared` holds the values that its calls repeat. */
export interface RecordSink {
  /** The attempt's folder, and the file that its finished record will be in. */
  folder: string
  path: string
  write(changes: readonly DraftChange[], shared: SharedValues): void
  writeReply(reply: StoredReply): void
  /** Stores the finished record. It throws if this, or anything before it, could not be stored. */
  finish(record: RunRecord, shared: SharedValues): void
}

/** Makes the folder of an attempt in the journal's run, and gives the sink that stores the attempt there. */
export function openRecordSink(journal: Journal, key: AttemptKey): RecordSink {
  const folder = join(journal.runDir, attemptFolder(key))
  let failure: Error | undefined
  const replies = new GrowingFile(join(folder, IN_ATTEMPT.replies))
  // A full disk must not change what the agent does, so the failure waits for `finish`.
  function write<Result>(step: () => Result): Result | undefined {
    try {
      return failure ? undefined : step()
    } catch (error) {
      failure = writeFailure(folder, error)
      return undefined
    }
  }
  const entry = write(() => {
    mkdirSync(folder, { recursive: true })
    return journal.begin(attemptFolder(key))
  })
  if (!entry) throw failure
  return {
    folder,
    path: join(folder, IN_ATTEMPT.record),
    write: (changes, shared) => write(() => entry.write(changes, shared)),
    writeReply: ({ body, ...head }) =>
      write(() => replies.appendStored(frame(head, redactReply(body, head.content_type)))),
    finish(record, shared) {
      replies.close()
      // The record stays, so for it the environment is not taken on trust.
      addSecretsOfEnv(process.env)
      writeRecord(folder, record, { shared })
      write(entry.end)
      if (failure) throw failure
    },
  }
}
