import { dirname } from 'node:path'
import { addSecretsOfEnv } from '../store/credentials.js'

/** Environment variables. */
export type Env = Record<string, string | undefined>

/** Git sets these for its hooks. They would aim the agent's git at the user's repository. */
const REPOSITORY = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|(?:ALTERNATE_)?OBJECT_DIRECTOR\w+)$/

/** A command's environment. The credentials in it are kept out of all that is written from now on. */
export function environmentFor(given: Env | undefined, cwd: string, workspace: string | undefined): Env {
  const inherited = Object.entries(process.env).filter(([name]) => !workspace || !REPOSITORY.test(name))
  const env: Env = {
    ...Object.fromEntries(inherited),
    PWD: cwd,
    ...(workspace && { GIT_CEILING_DIRECTORIES: dirname(workspace) }),
    ...given,
  }
  addSecretsOfEnv(env)
  return env
}

/** The variables that keep a command's requests to our servers away from the user's own HTTP proxy. */
export function directToLoopback(env: Env): Env {
  if (!Object.keys(env).some((name) => /^(?:https?|all)_proxy$/i.test(name) && env[name])) return {}
  const listed = env.no_proxy || env.NO_PROXY
  const hosts = listed === '*' ? listed : `${listed ? `${listed},` : ''}127.0.0.1`
  return { no_proxy: hosts, NO_PROXY: hosts }
}
