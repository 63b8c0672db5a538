import type { Row } from './types.js'

/** Failures first: failed, errored, then cases with a gap, or a trial or judge against them, passed and skipped. */
export function rankOf({ test, judges, has_gaps }: Row): number {
  if (test.verdict === 'FAIL') return 0
  if (test.verdict === 'ERROR') return 1
  if (test.verdict === 'SKIP') return 4
  return has_gaps ||
    test.passes < test.scored ||
    judges.some(({ verdict }) => verdict === 'FAIL' || verdict === 'ERROR')
    ? 2
    : 3
}
