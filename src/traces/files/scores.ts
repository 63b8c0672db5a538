import { isObject } from '../../json/raw.js'
import type { Grading } from '../../record/schema.js'
import { num } from '../fields.js'

/** Inspect's words for correct, partly correct, incorrect and no answer, and those that it reads as they are. */
const WORDS = new Map(Object.entries({ c: 1, p: 0.5, i: 0, n: 0, yes: 1, no: 0, true: 1, false: 0 }))

/** Another tool's score as gradings, one for each key of an object. A number other than 0 or 1 has no verdict. */
export function gradingsOf(grader: string, value: unknown, about: Partial<Grading>): Grading[] {
  if (isObject(value)) return Object.entries(value).flatMap(([key, one]) => gradingsOf(`${grader}/${key}`, one, about))
  const word = WORDS.get(String(value).toLowerCase())
  const score = word ?? num(value)
  return [
    {
      grader,
      judge_type: 'code',
      graded_at: new Date(0).toISOString(),
      verdict: score === 1 ? 'PASS' : score === 0 || word !== undefined ? 'FAIL' : 'SKIP',
      score,
      evidence: null,
      judge: null,
      judge_prompt: null,
      grader_sha256: null,
      raw_reply: score === null ? (JSON.stringify(value) ?? null) : null,
      stability: null,
      sample_rationales: null,
      weight: 1,
      must_pass: false,
      advisory: true,
      held_out: false,
      injection_probe: null,
      probe_output: null,
      ...about,
    },
  ]
}
