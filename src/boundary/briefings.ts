import { join } from 'node:path'
import type { RunPlan } from '../plan/run-plan.js'
import type { SightRules } from '../plan/sight.js'
import { readIfThere, writeAtomic } from '../store/files.js'
import type { ToolControls } from './tool-controls.js'

/** Which tools must not simply run for a token's holder, and which prompts it must replace. */
export interface Briefing {
  controls: Omit<ToolControls, 'attempt'>[]
  prompts: RunPlan['promptOverrides']
}

const NOTHING = JSON.stringify({ controls: [], prompts: { files: {}, named: {} } } satisfies Briefing)

/** A token that another process made, for a handler or a thread, is the worker's with a suffix. */
const pathOf = ({ folder }: SightRules, token: string): string => join(folder, `briefing-${token.split('.')[0]}`)

const textAt = (path: string): string => readIfThere(path)?.toString() ?? NOTHING

/** Leaves a token's briefing. It outlasts the case, so that work which does too is still held to it. */
export function writeBriefing({ sight, promptOverrides }: RunPlan, token: string, controls: ToolControls[]): void {
  const plain = controls.map(({ policies, mocked }) => ({ policies, mocked }))
  const text = JSON.stringify({ controls: plain, prompts: promptOverrides } satisfies Briefing)
  const path = pathOf(sight, token)
  if (text !== NOTHING && text !== textAt(path)) writeAtomic(path, text)
}

/** A token's briefing. */
export function readBriefing(rules: SightRules, token: string): Briefing {
  return JSON.parse(textAt(pathOf(rules, token)))
}
