// A commit's files in a temporary folder. A private index keeps the working tree and the real index untouched.

import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, parse, relative } from 'node:path'
import { UserError } from '../errors/user-error.js'
import { fromRoot } from '../paths/paths.js'
import { codeOf } from '../store/files.js'
import { oneLine } from '../text/format.js'
import { placeOf } from '../text/read-file.js'

function git(cwd: string, args: string[], problem: string, env: object = {}): string {
  try {
    return execFileSync('git', args, { cwd, env: { ...process.env, ...env }, stdio: 'pipe' })
      .toString()
      .trim()
  } catch (error) {
    throw new UserError(
      codeOf(error) === 'ENOENT' ? 'A judge at a git ref needs git, which is not on the PATH.' : problem,
    )
  }
}

/**
 * Copies a file as it was at `ref`, with the whole tree if `whole`, until the process exits. `copyOf` gives the
 * place in the copy of any path. Packages resolve there as they do in the working tree.
 */
export function copyAtRef(file: string, ref: string, whole: boolean): { commit: string; copyOf(path: string): string } {
  let near = dirname(file)
  while (!existsSync(near)) near = dirname(near)
  const outside = `${placeOf(file)} is not in a git repository, so it has no version "${oneLine(ref)}".`
  const top = join(near, git(near, ['rev-parse', '--show-cdup'], outside))
  const unknown = `"${oneLine(ref)}" is not a commit of ${placeOf(top)}. In a shallow clone, fetch it first.`
  const commit = git(top, ['rev-parse', '--verify', '--end-of-options', `${ref}^{commit}`], unknown)
  const path = fromRoot(top, file)
  git(top, ['cat-file', '-e', `${commit}:${path}`], `${placeOf(file)} does not exist at ${oneLine(ref)}.`)

  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'runrecord-ref-')))
  process.once('exit', () => rmSync(scratch, { recursive: true, force: true }))
  const copyOf = (place: string): string => join(scratch, 'tree', relative(parse(place).root, place))
  const env = { GIT_INDEX_FILE: join(scratch, 'index'), GIT_LFS_SKIP_SMUDGE: '1' }
  const failure = `Cannot copy the files of ${oneLine(ref)} to ${scratch}.`
  git(top, ['read-tree', commit], failure, env)
  git(
    top,
    ['checkout-index', `--prefix=${join(copyOf(top), '/')}`, ...(whole ? ['--all'] : ['--', path])],
    failure,
    env,
  )
  mkdirSync(copyOf(process.cwd()), { recursive: true })
  for (let folder = file; folder !== dirname(folder); folder = dirname(folder)) {
    const packages = join(dirname(folder), 'node_modules')
    if (existsSync(packages) && !existsSync(copyOf(packages))) symlinkSync(packages, copyOf(packages), 'junction')
  }
  return { commit, copyOf }
}
