// Who keeps which tools from running. Code that no one case owns must respect every case that it may be working for.
import { ToolMocks } from '../answers/tool-mocks.js'
import type { Attempt } from '../attempt/attempt.js'
import { evalFile } from '../attempt/eval-file.js'
import { type Context, runningAttempts } from '../attempt/scope.js'
import { bestPattern, settingOf, strictPatterns, type ToolPolicies } from '../plan/tool-policies.js'

/** The settings of one case, or those of an eval file outside its cases. */
export interface ToolControls {
  attempt?: Attempt
  policies: readonly ToolPolicies[]
  /** The names and globs of its mocks and of its row's `tool_results`. */
  mocked: string[]
}

function ownControls(attempt: Attempt): ToolControls {
  const { policies, results } = attempt.plan.answers.tools
  return { attempt, policies, mocked: [...attempt.part(ToolMocks).byPattern.keys(), ...Object.keys(results)] }
}

/** Each name and glob that an attempt has a policy or a mock for. */
export function patternsOf(attempt: Attempt): string[] {
  const { policies, mocked } = ownControls(attempt)
  return [...new Set([...policies.flatMap(Object.keys), ...mocked])]
}

/** The names and globs of the tools that these settings keep from running. */
export function controlledPatterns({ policies, mocked }: ToolControls): string[] {
  return [...strictPatterns(policies), ...mocked]
}

/** The settings that code in this context must respect, without those that let every tool run. */
export function controlsFor(context: Context): ToolControls[] {
  const owners = [context ?? []].flat().map(({ attempt }) => attempt)
  const all = owners.map(ownControls)
  if (owners.length === 0 || owners.some(({ closed }) => closed)) {
    const file = evalFile()
    const layers = [...(file?.plan.answers.tools.policies ?? []), ...(file?.toolPolicies ?? [])]
    all.push(...[...runningAttempts].map(ownControls), ...layers.map((layer) => ({ policies: [layer], mocked: [] })))
  }
  return all.filter((controls) => controlledPatterns(controls).length > 0)
}

/** The setting that keeps a tool from running, and its words in a message; undefined if the tool is live. */
export function controlOf(
  { policies, mocked }: ToolControls,
  tool: string,
): { pattern: string; words: string } | undefined {
  const mock = bestPattern(mocked, tool)
  if (mock !== undefined) return { pattern: mock, words: 'is mocked' }
  const setting = settingOf(policies, tool)
  return setting && setting.policy !== 'live'
    ? { pattern: setting.pattern, words: `has the policy '${setting.policy}'` }
    : undefined
}
