import { constants } from 'node:fs'
import { chmod, copyFile, mkdir, readdir, readlink, realpath, stat, symlink } from 'node:fs/promises'
import { dirname, join, relative, resolve, sep } from 'node:path'

/** Copies an input's `working_dir`, without the folder of runs, which may be inside it. */
export async function copyWorkingDir(source: string, target: string, runsDir: string): Promise<void> {
  await mkdir(target, { recursive: true })
  const [root, ...leftOut] = await Promise.all([
    realpath(source),
    realpath(target),
    realpath(runsDir).catch(() => runsDir),
  ])

  async function copy(from: string, to: string): Promise<void> {
    for (const entry of await readdir(from, { withFileTypes: true })) {
      const [path, twin] = [join(from, entry.name), join(to, entry.name)]
      if (entry.isSymbolicLink()) {
        // A link into the original must lead into the copy, or the agent would edit the original through it.
        const end = await realpath(path).catch(async () => resolve(from, await readlink(path)))
        const isInside = `${end}${sep}`.startsWith(`${root}${sep}`)
        await symlink(isInside ? relative(dirname(path), end) || '.' : end, twin)
      } else if (entry.isDirectory() && !leftOut.includes(path)) {
        await mkdir(twin)
        await copy(path, twin)
        // A `.git` file points at the repository of the original, so it is left behind.
      } else if (entry.isFile() && entry.name !== '.git') {
        await copyFile(path, twin, constants.COPYFILE_FICLONE)
        await chmod(twin, (await stat(path)).mode | 0o200)
      }
    }
  }
  await copy(root, target)
}
