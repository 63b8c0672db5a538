// Where a case's failing tries first leave the path that its passing tries take.
import { canonicalJson } from '../json/hash.js'
import { isObject } from '../json/raw.js'
import type { RunRecord, ToolCall } from '../record/schema.js'
import { oneLine } from '../text/format.js'

type Steps = Pick<RunRecord, 'final_message'> & { tool_calls: Pick<ToolCall, 'name' | 'arguments_parsed'>[] }

/** One failing try of a case, and tries of it that passed. */
export interface TriesOfCase {
  failing: Steps
  passing: [Steps, ...Steps[]]
}

/** Steps of one `kind` are the same mistake, whatever the values. */
interface WrongStep {
  kind: string
  text: string
}

const shown = (value: unknown): string => (value === undefined ? 'nothing' : oneLine(JSON.stringify(value), 60))

function wrongStep({ failing, passing }: TriesOfCase): WrongStep | undefined {
  // What passing tries do in different ways is no mistake.
  const isWrong = (read: (steps: Steps) => unknown): boolean => {
    const [own, right, ...others] = [failing, ...passing].map((steps) => canonicalJson([read(steps)]))
    return own !== right && others.every((other) => other === right)
  }
  const [right] = passing
  for (let at = 0; at < Math.max(failing.tool_calls.length, right.tool_calls.length); at++) {
    const [made, wanted] = [failing.tool_calls[at]?.name, right.tool_calls[at]?.name]
    if (isWrong((steps) => steps.tool_calls[at]?.name)) {
      const text = !made
        ? `${wanted} is not called`
        : `${made} is called, ${wanted ? `not ${wanted}` : 'which a passing try never does'}`
      return { kind: text, text }
    }
    if (made !== wanted) continue
    const argumentsOf = (steps: Steps): Record<string, unknown> => {
      const parsed = steps.tool_calls[at]?.arguments_parsed
      return isObject(parsed) ? parsed : { 'its input': parsed }
    }
    const [given, needed] = [argumentsOf(failing), argumentsOf(right)]
    const key = Object.keys({ ...needed, ...given }).find((name) => isWrong((steps) => argumentsOf(steps)[name]))
    if (key !== undefined)
      return { kind: `${made} ${key}`, text: `${made} gets ${shown(given[key])}, not ${shown(needed[key])}, as ${key}` }
  }
  if (passing.some(({ final_message }) => final_message === failing.final_message)) return undefined
  return { kind: 'answer', text: `the answer is ${shown(failing.final_message)}, not ${shown(right.final_message)}` }
}

/** The commonest first wrong step of some cases, in words; null if their failing tries did what the passing ones did. */
export function firstWrongStep(cases: readonly TriesOfCase[]): string | null {
  const steps = cases.flatMap((one) => wrongStep(one) ?? [])
  const count = ({ kind }: WrongStep): number => steps.filter((other) => other.kind === kind).length
  return steps.toSorted((a, b) => count(b) - count(a))[0]?.text ?? null
}
