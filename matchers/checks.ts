// The matchers' logic without Vitest, for `expect` and for rules files alike.

import { didYouMean, explained, UserError } from '../src/errors/user-error.js'
import type { RunRecord } from '../src/record/schema.js'
import { plural } from '../src/text/format.js'
import { type Check, type Finding, messageFor } from './shared/finding.js'
import { toBeServedBy } from './to-be-served-by.js'
import { toHaveArtifact } from './to-have-artifact.js'
import { toHaveCalledTool } from './to-have-called-tool.js'
import { toHaveCalledToolAfter } from './to-have-called-tool-after.js'
import { toHaveCalledToolBefore } from './to-have-called-tool-before.js'
import { toHaveCalledToolTimes } from './to-have-called-tool-times.js'
import { toHaveCalledTools } from './to-have-called-tools.js'
import { toHaveExecutedTool } from './to-have-executed-tool.js'
import { toHaveExitedWith } from './to-have-exited-with.js'
import { toHaveFinalMessage } from './to-have-final-message.js'
import { toHaveGroundedArg } from './to-have-grounded-arg.js'
import { toHaveHandedOffTo } from './to-have-handed-off-to.js'
import { toHaveModifiedFile } from './to-have-modified-file.js'
import { toHaveNoCoercedArgs } from './to-have-no-coerced-args.js'
import { toHaveNoPermissionDenials } from './to-have-no-permission-denials.js'
import { toHaveNoRepeatedCalls } from './to-have-no-repeated-calls.js'
import { toHaveNoToolErrors } from './to-have-no-tool-errors.js'
import { toHaveReceivedArg } from './to-have-received-arg.js'
import { toHaveReceivedRawArg } from './to-have-received-raw-arg.js'
import { toHaveRetrieved } from './to-have-retrieved.js'
import { toHaveSaid } from './to-have-said.js'
import { toHaveStoppedWith } from './to-have-stopped-with.js'
import { toHaveToolResult } from './to-have-tool-result.js'
import { toHaveUsedThread } from './to-have-used-thread.js'
import { toHaveValidToolArgs } from './to-have-valid-tool-args.js'
import { toStayWithinBudget } from './to-stay-within-budget.js'

/** Every matcher that needs only a record, by name. */
export const CHECKS = {
  toBeServedBy,
  toHaveArtifact,
  toHaveCalledToolAfter,
  toHaveCalledToolBefore,
  toHaveCalledToolTimes,
  toHaveCalledTool,
  toHaveCalledTools,
  toHaveExecutedTool,
  toHaveExitedWith,
  toHaveFinalMessage,
  toHaveGroundedArg,
  toHaveHandedOffTo,
  toHaveModifiedFile,
  toHaveNoCoercedArgs,
  toHaveNoPermissionDenials,
  toHaveNoRepeatedCalls,
  toHaveNoToolErrors,
  toHaveReceivedArg,
  toHaveReceivedRawArg,
  toHaveRetrieved,
  toHaveSaid,
  toHaveStoppedWith,
  toHaveToolResult,
  toHaveUsedThread,
  toHaveValidToolArgs,
  toStayWithinBudget,
} satisfies Record<string, Check>

/** Runs a check. Bad arguments throw a `UserError` that names the matcher, whatever the record holds. */
export function runCheck(name: string, record: RunRecord, args: readonly unknown[]): Finding {
  if (!Object.hasOwn(CHECKS, name)) {
    throw new UserError(`Unknown matcher ${JSON.stringify(name)}.${didYouMean(name, Object.keys(CHECKS))}`)
  }
  const check: Check = CHECKS[name as keyof typeof CHECKS]
  const most = check.length - 1
  return explained(`${name}: `, () => {
    if (args.length <= most) return check(record, ...args)
    throw new UserError(
      `It takes ${most === 0 ? 'no arguments' : `at most ${plural(most, 'argument')}`}, not ${args.length}.`,
    )
  })
}

/** A check's verdict with `not` applied. Missing evidence fails either way; only a failure has a message. */
export function applyCheck(
  record: RunRecord,
  rule: { expect: string; args?: readonly unknown[]; not?: boolean },
): { pass: boolean; message: string | null } {
  const negated = rule.not === true
  const finding = runCheck(rule.expect, record, rule.args ?? [])
  const pass = finding.pass === !negated
  return { pass, message: pass ? null : messageFor(finding, negated) }
}
