// Which policy holds for a tool, given all that was set around a case.
import { mapOf, type OptionRule, oneOf } from '../options/rules.js'

/** From the most lenient to the strictest. */
export const POLICIES = ['live', 'auto', 'replay', 'deny'] as const

/** Whether a tool's handler runs: always, only when there is no recording, or never, with a recording or an error in its place. */
export type ToolPolicy = (typeof POLICIES)[number]

/** Policies by a tool's name, or by a glob in which `*` stands for any text. */
export type ToolPolicies = Readonly<Record<string, ToolPolicy>>

/** The rule for a `tools` option. */
export const TOOL_POLICIES: OptionRule = mapOf(oneOf(POLICIES), "an object, such as { issue_refund: 'replay' }")

/** A name as frameworks may pass it on: they replace `-`, `.` and spaces. */
export const plainName = (name: string): string => name.replace(/[^\p{L}\p{N}_*]/gu, '_')

/** Whether a name or a glob stands for this tool. */
export function fitsTool(pattern: string, tool: string): boolean {
  const [[first = '', ...rest], name] = [plainName(pattern).split('*'), plainName(tool)]
  const last = rest.pop()
  if (last === undefined) return first === name
  if (!name.startsWith(first)) return false
  let at = first.length
  for (const part of rest) {
    at = name.indexOf(part, at)
    if (at === -1) return false
    at += part.length
  }
  return name.length - last.length >= at && name.endsWith(last)
}

const exactness = (pattern: string): number =>
  pattern.includes('*') ? pattern.replaceAll('*', '').length : Number.MAX_SAFE_INTEGER

/** The pattern that says most about a tool: its own name, or else the longest glob. The first of equals wins. */
export function bestPattern(patterns: readonly string[], tool: string): string | undefined {
  return patterns.filter((pattern) => fitsTool(pattern, tool)).sort((a, b) => exactness(b) - exactness(a))[0]
}

/** The setting that decides a tool, from `layers` that begin with the nearest. Among equal globs the strictest wins. */
export function settingOf(
  layers: readonly ToolPolicies[],
  tool: string,
): { pattern: string; policy: ToolPolicy } | undefined {
  for (const layer of layers) {
    const strictness = (pattern: string): number => POLICIES.indexOf(layer[pattern] as ToolPolicy)
    const pattern = bestPattern(
      Object.keys(layer).sort((a, b) => strictness(b) - strictness(a)),
      tool,
    )
    if (pattern !== undefined) return { pattern, policy: layer[pattern] as ToolPolicy }
  }
  return undefined
}

/** The patterns that keep a handler from running, without those that a nearer setting wholly overrides. */
export function strictPatterns(layers: readonly ToolPolicies[]): string[] {
  return layers.flatMap((layer, depth) =>
    Object.keys(layer).filter(
      (pattern) => layer[pattern] !== 'live' && settingOf(layers.slice(0, depth), pattern) === undefined,
    ),
  )
}
