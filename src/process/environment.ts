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
