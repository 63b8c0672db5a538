import fs from 'node:fs'
import { dirname, join, relative, resolve } from 'node:path'
import type { Attempt } from '../attempt/attempt.js'
import { noteUse } from '../attempt/eval-file.js'
import { UserError } from '../errors/user-error.js'
import { isInside } from '../paths/paths.js'
import { messageOf } from '../record/storable.js'
import { entriesUnder, hashOfFile } from './tree-files.js'

/** A file or a link as it was before the agent started. */
export type Original = { link: string } | { link?: undefined; sha256: string; bytes: number; executable: boolean }

/** Whether a file's owner may run it, which is all that git keeps of its mode. */
export const isExecutable = (stats: fs.Stats): boolean => (stats.mode & 0o100) !== 0

/** The target for a link's copy; undefined if the link leads out of the fixture. */
function targetWithin(fixture: string, link: string): string | undefined {
  const target = resolve(dirname(link), fs.readlinkSync(link))
  const real = fs.existsSync(link) ? fs.realpathSync(link) : target
  if (!isInside(fixture, real)) return undefined
  return relative(dirname(link), isInside(fixture, target) ? target : real) || '.'
}

/** Copies a fixture into the empty folder `dir`, and gives what each file was. */
export function copyFixture(attempt: Attempt, fixture: string, dir: string): Map<string, Original> {
  const fail = (path: string, error: unknown): never => {
    throw new UserError(`Cannot copy ${join(fixture, path)} for the agent to work on: ${messageOf(error)}`)
  }
  const isOurs = (path: string): boolean => [attempt.plan.runsDir, dirname(dir)].includes(join(fixture, path))
  const originals = new Map<string, Original>()
  for (const [path, stats] of entriesUnder(fixture, fail, isOurs)) {
    const [from, to] = [join(fixture, path), join(dir, path)]
    try {
      if (stats.isDirectory()) {
        fs.mkdirSync(to)
      } else if (stats.isFile()) {
        fs.copyFileSync(from, to, fs.constants.COPYFILE_FICLONE)
        fs.chmodSync(to, stats.mode | 0o600)
        originals.set(path, { sha256: hashOfFile(to), bytes: stats.size, executable: isExecutable(stats) })
        if (!path.split('/').includes('node_modules')) noteUse(from, 'read')
      } else {
        // Writing through a link that leads out would change the user's own files.
        const link = targetWithin(fixture, from)
        if (link === undefined) attempt.warn(`The link ${path} leads out of the fixture, so it was not copied.`)
        else fs.symlinkSync(link, to)
        if (link !== undefined) originals.set(path, { link })
      }
    } catch (error) {
      fail(path, error)
    }
  }
  return originals
}
