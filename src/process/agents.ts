// What particular command-line agents need beyond their trace format.

import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { unwatched } from '../boundary/site.js'
import type { CodingAgent } from '../coding-agents/agent.js'
import { CODING_AGENTS, upstreamFor } from '../coding-agents/agents.js'
import type { Reported, RunRecord } from '../record/schema.js'
import type { Env } from './environment.js'
import type { Command } from './options.js'
import { spawnTree } from './spawn.js'

const VERSION_TIMEOUT_MS = 5000
const versions = new Map<string, Promise<string | null>>()

/** Why a run of Claude Code that exited with 0 did not do its work; undefined if it did. */
export function hiddenFailure(trace: RunRecord | undefined, stderr: string): string | undefined {
  if (/Background tasks still running after .*terminating/.test(stderr)) {
    return (
      'Claude Code killed background tasks at its wait ceiling, so their work is unfinished. ' +
      'Raise CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS, or set it to 0 to wait without limit.'
    )
  }
  const unknown =
    trace?.llm_calls.length === 0 && /^Unknown (?:slash )?(?:command|skill): .*/.exec(trace.final_message ?? '')
  return unknown ? `Claude Code ran nothing. ${unknown[0]}` : undefined
}

/** The totals that a trace states. Claude Code's own count of turns leaves out its sub-agents'. */
export function reportedOf({ source, reported, llm_calls }: RunRecord): Reported | null {
  if (source !== 'claude-code' || typeof reported?.num_turns !== 'number') return reported
  return { ...reported, num_turns: reported.num_turns + llm_calls.filter((call) => call.thread_id !== null).length }
}

const agentOf = (command: Command): CodingAgent | undefined => CODING_AGENTS.find(({ name }) => name === command.agent)

/** Whether a command's tool calls are those of its stream, even where the proxy sees them too. */
export function keepsStreamTools(command: Command): boolean {
  return !command.options.proxy && agentOf(command)?.renamesTools === true
}

/** The proxy that a preset's program gets unasked, and the environment that names its upstream. */
export function presetProxy(
  command: Command,
  place: { cwd: string; env: Env },
  isSealed: boolean,
): { proxy: Command['options']['proxy']; env: Env } {
  const agent = agentOf(command)
  const { proxy } = command.options
  const url = agent && upstreamFor(agent, { ...place, args: command.args }, isSealed)
  if (!agent || !url) return { proxy, env: place.env }
  const env = { ...place.env, [agent.variable]: url }
  if (isSealed) return { proxy: proxy || true, env }
  return proxy === false ? { proxy, env: place.env } : { proxy: proxy ?? { [agent.variable]: url }, env }
}

/** A command's arguments, and its further variables, where the proxy's are `proxied`. */
export function behindProxy(
  command: Command,
  place: { cwd: string; env: Env },
  proxied: Env,
  isSealed: boolean,
): { args: string[]; env: Env } {
  const agent = agentOf(command)
  const url = agent && proxied[agent.variable]
  const changed = url ? agent.behindProxy?.({ ...place, args: command.args }, url, isSealed) : undefined
  return { args: [...(changed?.args ?? command.args)], env: changed?.env ?? {} }
}

async function askVersion(command: string, args: string[], env: Env): Promise<string | null> {
  const cwd = mkdtempSync(join(tmpdir(), 'runrecord-'))
  let text = ''
  const stdout = (chunk: Buffer): void => {
    if (text.length < 1000) text += chunk
  }
  const options = { command, args, cwd, env, stdout, stderr() {}, timeout: VERSION_TIMEOUT_MS }
  await unwatched(() => spawnTree(options)).ended.catch(() => {})
  rmSync(cwd, { recursive: true, force: true })
  return /^(?:[\w-]+ )?v?(\d+\.\d+\S*)/.exec(text)?.[1] ?? null
}

/** What a preset's program prints for `--version`, where its stream names none. A worker asks each program once. */
export function versionOf({ agent, command, args }: Command, cwd: string, env: Env): Promise<string | null> {
  const program = /[\\/]/.test(command) ? resolve(cwd, command) : command
  const own = args.slice(0, args.indexOf(agent === 'codex' ? 'exec' : '--print'))
  // It is asked in an empty folder, so that nothing it writes counts as the agent's work.
  const asked = [
    ...own.map((arg) => (/[./]/.test(arg) && existsSync(resolve(cwd, arg)) ? resolve(cwd, arg) : arg)),
    '--version',
  ]
  const key = JSON.stringify([program, asked, env.PATH])
  const version = versions.get(key) ?? askVersion(program, asked, env)
  versions.set(key, version)
  return version
}
