// The one test that a claim rests on. Its cases and its size are fixed before its first try is run.
import { fisherGreater } from '../../stats/fisher.js'
import type { SequentialTest } from './evidence.js'
import { inTurn, type PassCount, passCount } from './tries.js'

/** Fresh tries of the same cases, with a suspect undone and as they are. */
export interface Confirmation {
  undone: PassCount
  as_is: PassCount
  /** Fisher's exact test, one-sided, corrected for the confirmations that the search has tried. */
  p: number
}

/** Runs the `nth` confirmation of a search, counted from 1. `effort` multiplies its size. */
export async function confirm(
  { log, rates }: SequentialTest,
  cases: readonly string[],
  undo: readonly number[],
  { nth, effort }: { nth: number; effort: number },
): Promise<Confirmation> {
  const needed = Math.min(40, Math.ceil(6 / (rates.hurt - rates.healthy) ** 2))
  const controls = inTurn(cases, effort * Math.max(needed, Math.min(cases.length, 12))).map((id) => log.add(id, []))
  // Each pair shares the steps that no edit touches, whichever way they went, so that neither side is favoured.
  const treated = controls.map((control) => log.add(control.caseId, undo, control.nth))
  await log.run([...controls, ...treated], 'Confirming on fresh tries')
  const whole = (_: unknown, at: number): boolean => controls[at]?.passed !== null && treated[at]?.passed !== null
  const [undone, as_is] = [passCount(treated.filter(whole)), passCount(controls.filter(whole))]
  const p = fisherGreater([undone, as_is].map(({ passes, tries }) => [passes, tries - passes]))
  // The shares 1/2, 1/6, 1/12, ... add up to 1, so any number of confirmations together keep to the level.
  return { undone, as_is, p: Math.min(1, p * nth * (nth + 1)) }
}
