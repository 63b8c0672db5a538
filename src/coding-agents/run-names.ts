// A coding agent tells its model about folders and ids that are new in every run, and the model says them back.

import type { CodingAgent, RequestParts } from './agent.js'
import { textsIn } from './texts.js'

/** Each such folder or id of one run, by a label that is the same in every run. */
export type RunNames = Map<string, string>

/** The folder of `run.workspace`: at the start of a path, and anywhere in a text. */
const IN_WORKSPACE = /^.*[\\/]runrecord-\w{6}[\\/]workspace(?![^\\/])/
const WORKSPACE = /(?:\/[\w.-]+){1,12}\/runrecord-\w{6}\/workspace\b/

function firstMatch(texts: string[], pattern: RegExp): RegExpExecArray | undefined {
  for (const text of texts) {
    const match = pattern.exec(text)
    if (match) return match
  }
  return undefined
}

/** The names in a request. */
export function namesIn(agent: CodingAgent, { system, request_messages }: RequestParts): RunNames {
  const texts = textsIn([system, request_messages])
  const cwd = firstMatch(texts, agent.cwd)?.[1]
  // Which folder of a workspace it works in is a real difference. Calls on the side state no folder.
  const mentions = (): string[] => texts.filter((text) => text.includes('/runrecord-'))
  const root = cwd ? (IN_WORKSPACE.exec(cwd)?.[0] ?? cwd) : firstMatch(mentions(), WORKSPACE)?.[0]
  const names: RunNames = new Map()
  if (root && root.length > 3) {
    names.set('<workspace>', root)
    // Inside JSON text, and as the name of a folder of the agent's own.
    names.set('<workspace as JSON>', JSON.stringify(root).slice(1, -1))
    names.set('<workspace as a name>', root.replace(/[^a-zA-Z0-9]/g, '-'))
  }
  for (const [label, pattern] of Object.entries(agent.names)) {
    const found = new Set(texts.flatMap((text) => [...text.matchAll(pattern)].map((match) => match[1] as string)))
    for (const [at, name] of [...found].entries()) names.set(`<${label} ${at + 1}>`, name)
  }
  return names
}

/** A function that replaces each name in a text with what `to` gives for its label, if it gives anything. */
export function renamer(names: RunNames, to: (label: string) => string | undefined): (text: string) => string {
  const labels = new Map([...names].reverse().map(([label, name]) => [name, label]))
  if (labels.size === 0) return (text) => text
  const choices = [...labels.keys()]
    .sort((a, b) => b.length - a.length)
    // `/app` is also the end of `src/app`, and `-app` of `my-app`.
    .map((name) => (/^\W\w+$/.test(name) ? '(?<![\\w.])' : '') + name.replace(/\W/g, '\\$&'))
  const pattern = new RegExp(`(?:${choices.join('|')})(?![\\w-])`, 'g')
  return (text) => text.replace(pattern, (name) => to(labels.get(name) as string) ?? name)
}
