// The user's modules are checked in a subprocess, since loading one may start a server, print, or exit.

import { cpSync, lstatSync, mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { didYouMean, UserError } from '../errors/user-error.js'
import { planAnswers, standInsFor } from '../plan/answer-plan.js'
import { oneLine } from '../text/format.js'
import type { Inputs } from './inputs.js'
import { startAgentProcess } from './subprocess.js'
import type { SuiteSpec } from './suite-spec.js'

const LOAD_LIMIT_MS = 120_000

async function exportsOf(spec: SuiteSpec, cwd: string): Promise<{ agents: string[]; judges: string[] }> {
  const { RUNRECORD_MODE: mode, RUNRECORD_REPLAY_FROM: from } = process.env
  const standIns = (mode ? mode === 'replay' : from) ? standInsFor(planAnswers({ mode: 'replay' }), process.env) : {}
  const { ended, stop } = startAgentProcess(
    { probe: { agent: resolve(spec.agent.file), graders: spec.graders && resolve(spec.graders), cwd } },
    { cwd: process.cwd(), env: standIns },
  )
  const timer = setTimeout(stop, LOAD_LIMIT_MS)
  const ending = await ended
  clearTimeout(timer)
  if ('output' in ending) return ending.output as never
  const { name, message } = ending.error
  const modules = [spec.agent.file, spec.graders ?? []].flat().join(' or ')
  throw new UserError(
    name === 'RunrecordError'
      ? message
      : `Cannot load ${modules}. Importing a module must only define its exports. ${message}`,
  )
}

/** Loads the agent and the graders once, and refuses a suite that calls an export which is not there. */
export async function checkModules(spec: SuiteSpec, { list, places }: Inputs): Promise<void> {
  // An agent that only ever runs in a copy may read or write its working folder as it loads.
  const fixture = list.every((input) => input.working_dir !== null) ? list[0]?.working_dir : undefined
  const copy = fixture ? mkdtempSync(join(tmpdir(), 'runrecord-probe-')) : undefined
  const isCopied = (path: string): boolean => {
    const stats = lstatSync(path)
    return stats.isFile() || (stats.isDirectory() && path !== resolve(spec.runsDir))
  }
  try {
    if (fixture && copy) cpSync(realpathSync(fixture), copy, { recursive: true, filter: isCopied })
    const { agents, judges } = await exportsOf(spec, copy ?? process.cwd())
    for (const [at, { node }] of list.entries()) {
      const name = node ?? spec.agent.node
      if (agents.includes(name)) continue
      const hint = didYouMean(name, agents) || (agents.length > 0 ? ` It has ${oneLine(agents.join(', '), 300)}.` : '')
      const [place, fix] = node === null ? ['--agent', ' Name one as <file>:<export>.'] : [`${places[at]}: node`, '']
      throw new UserError(`${place}: ${spec.agent.file} exports no function named "${oneLine(name)}".${hint}${fix}`)
    }
    if (spec.model !== null && judges.includes('goal_met'))
      throw new UserError(`${spec.graders} has a judge named "goal_met", as --judge-model does. Use one of them.`)
  } finally {
    if (copy) rmSync(copy, { recursive: true, force: true })
  }
}
