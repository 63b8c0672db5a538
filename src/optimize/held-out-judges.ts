// A held-out judge is advisory, so it fails no test. A test can still read its verdict and throw it.
import type { RunRecord } from '../record/schema.js'
import { wholeName } from '../text/escapes.js'

/** Shorter evidence, such as "ok", would match text that has nothing to do with it. */
const SHORTEST_EVIDENCE = 8

function heldOutOf({ gradings }: RunRecord): { names: RegExp[]; evidence: string[] } {
  const held = gradings.filter((grading) => grading.held_out)
  return {
    names: held.map(({ grader }) => wholeName(grader)),
    evidence: held
      .flatMap(({ evidence, raw_reply, sample_rationales }) => [evidence, raw_reply, ...(sample_rationales ?? [])])
      .flatMap((text) => text?.split('\n').map((line) => line.trim()) ?? [])
      .filter((line) => line.length >= SHORTEST_EVIDENCE),
  }
}

/** Whether a failure's message reports a held-out judge's verdict, so that the failure is that judge's. */
export function isHeldOutVerdict(record: RunRecord, message: string): boolean {
  const { names, evidence } = heldOutOf(record)
  // Evidence may quote the output, and so may any assertion.
  const quotes = evidence.some((line) => message.includes(line) && !record.final_message?.includes(line))
  return quotes || (names.some((name) => name.test(message)) && /[Jj]udge|[Vv]erdict|PASS|FAIL/.test(message))
}

/** A message without the lines that name a held-out judge or quote one. */
export function withoutHeldOut(record: RunRecord, message: string): string {
  const { names, evidence } = heldOutOf(record)
  const tells = (line: string): boolean =>
    names.some((name) => name.test(line)) || evidence.some((quoted) => line.includes(quoted))
  return message
    .split('\n')
    .filter((line) => !tells(line))
    .join('\n')
}
