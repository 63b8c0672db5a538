import { oneLine, printable } from '../src/text/format.js'
import { refuse } from './shared/arguments.js'
import { equals, isAsymmetric } from './shared/equals.js'
import { lacks } from './shared/evidence.js'
import { type Check, cannotTell } from './shared/finding.js'
import { show } from './shared/show.js'

/** The last command ended with this exit code, or by this signal. */
export const toHaveExitedWith: Check = (record, code) => {
  if (!Number.isInteger(code) && !isAsymmetric(code) && !(typeof code === 'string' && /^SIG[A-Z\d]+$/.test(code))) {
    refuse('The exit code', 'a whole number or a signal such as "SIGTERM"', code)
  }
  const claim = (): string => `exit with ${show(code)}`
  const step = record.steps.at(-1)
  const ending = step?.exit_code ?? step?.signal ?? null
  if (!step || ending === null) {
    return { ...cannotTell(lacks(record, 'exit_code') ?? 'the last command has no exit code. Await run.exec()'), claim }
  }
  const when = step.timed_out ? ' at its timeout' : ''
  const stderr = step.stderr?.trim()
  return {
    pass: equals(ending, code),
    claim,
    found: () =>
      `${oneLine(step.command)} ${typeof ending === 'number' ? 'exited with' : 'was ended by'} ${ending}${when}`,
    details: () => (stderr ? `End of stderr:\n${printable(stderr.slice(-800)).replace(/^/gm, '  ')}` : ''),
  }
}
