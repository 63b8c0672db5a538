// The matchers' logic without Vitest, for `expect` and for rules files alike.
import type { RunRecord } from '../src/record/schema.js'
import { plural } from '../src/record/text.js'
import { didYouMean, isUserError, UserError } from '../src/record/user-error.js'
import { type Check, type Finding, messageFor } from './shared/finding.js'
import { toHaveCalledToolAfter } from './to-have-called-tool-after.js'
import { toHaveCalledToolBefore } from './to-have-called-tool-before.js'
import { toHaveReceivedRawArg } from './to-have-received-raw-arg.js'

/** Every matcher that needs only a record, by name. */
export const CHECKS = {
  toHaveCalledToolAfter,
  toHaveCalledToolBefore,
  toHaveReceivedRawArg,
} satisfies Record<string, Check>

/** Runs a check. Bad arguments throw a `UserError` that names the matcher, whatever the record holds. */
export function runCheck(name: string, record: RunRecord, args: readonly unknown[]): Finding {
  if (!Object.hasOwn(CHECKS, name)) {
    throw new UserError(`Unknown matcher ${JSON.stringify(name)}.${didYouMean(name, Object.keys(CHECKS))}`)
  }
  const check: Check = CHECKS[name as keyof typeof CHECKS]
  const most = check.length - 1
  try {
    if (args.length > most)
      throw new UserError(
        `It takes ${most === 0 ? 'no arguments' : `at most ${plural(most, 'argument')}`}, not ${args.length}.`,
      )
    return check(record, ...args)
  } catch (error) {
    throw isUserError(error) ? new UserError(`${name}: ${error.message}`) : error
  }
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
