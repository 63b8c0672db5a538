// Git, run so that none of the user's configuration, hooks, templates or GIT_* variables has a say.
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa, execaSync } from 'execa'
import { UserError } from '../errors/user-error.js'

// A fixed date gives the same commit on every run, which keeps the agent's prompts replayable.
const DATE = '2000-01-01T00:00:00Z'
const CONFIG = `[user]
	name = runrecord
	email = runrecord@example.invalid
[commit]
	gpgsign = false
[core]
	hooksPath = .git/hooks
[gc]
	auto = 0
[maintenance]
	auto = false
`

function optionsFor(cwd: string) {
  const { PATH, SystemRoot } = process.env
  const own = { GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1', GIT_AUTHOR_DATE: DATE, GIT_COMMITTER_DATE: DATE }
  // Without HOME, git finds no global configuration, ignore file or attributes.
  return { cwd, env: { PATH, SystemRoot, ...own }, extendEnv: false, reject: false, stripFinalNewline: false } as const
}

function failure(result: { code?: string; stderr?: string; shortMessage?: string }): UserError {
  return new UserError(
    result.code === 'ENOENT'
      ? 'run.workspace() needs git, which is not on the PATH. Install it.'
      : `git failed in the workspace: ${result.stderr?.trim() || result.shortMessage}`,
  )
}

async function git(cwd: string, ...args: string[]): Promise<void> {
  const result = await execa('git', args, { ...optionsFor(cwd), stdin: 'ignore' })
  if (result.failed) throw failure(result)
}

/** Makes a folder an empty repository. */
export function initRepository(dir: string): Promise<void> {
  return git(dir, '-c', 'init.defaultBranch=main', 'init', '--quiet', '--template=')
}

/** Makes a folder a repository with one commit, in which an agent can commit too. */
export async function commitFixture(dir: string): Promise<void> {
  await initRepository(dir)
  appendFileSync(join(dir, '.git', 'config'), CONFIG)
  await git(dir, 'add', '--all')
  await git(dir, 'commit', '--quiet', '--allow-empty', '--message=Initial commit')
}

/** Those of `paths` that the `.gitignore` files in the repository `rules` leave out. */
export function ignoredBy(rules: string, paths: readonly string[]): Set<string> {
  if (paths.length === 0) return new Set()
  // `./` keeps a name that starts with a colon from being read as a pathspec's magic.
  const input = paths.map((path) => `./${path}\0`).join('')
  const result = execaSync('git', ['check-ignore', '--no-index', '--stdin', '-z'], { ...optionsFor(rules), input })
  if (result.exitCode !== 0 && result.exitCode !== 1) throw failure(result)
  return new Set(result.stdout.split('\0').map((path) => path.slice(2)))
}
