import { mkdtempSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { inject } from 'vitest'
import { Attempt } from '../../src/attempt/attempt.js'
import { localSite } from '../../src/boundary/local-site.js'
import { runPlan } from '../../src/plan/run-plan.js'
import { Journal } from '../../src/store/journal.js'
import { openRecordSink } from '../../src/store/record-sink.js'
import { hookTransports } from '../../src/transports/install.js'

/** An attempt that is stored as it goes, in a run's folder or in one of its own. */
export function storedAttempt(fields = {}, runDir = mkdtempSync(join(inject('scratch'), 'attempt-')), plan?) {
  const key = { case_id: 'a', trial: 1, attempt: 1, ...fields }
  return new Attempt(key, { plan, sink: openRecordSink(new Journal(runDir), key) })
}

/** The path of the one journal in a run's folder. */
export const journalIn = (runDir) => join(runDir, 'journals', readdirSync(join(runDir, 'journals'))[0])

/** Records what this process sends in an attempt's scope. */
export const watchTransports = () => hookTransports(localSite(runPlan()))
