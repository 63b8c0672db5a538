// Comparing and writing paths. Vite gives them with forward slashes also on Windows, so they are never compared as text.
import { existsSync, realpathSync } from 'node:fs'
import native, { basename, dirname, join, type PlatformPath, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { orUndefined } from '../errors/or-undefined.js'

/** Whether `path` is `folder` or lies in it, going by their names alone. */
export function isInside(folder: string, path: string, system: PlatformPath = native): boolean {
  const way = system.relative(folder, path)
  return way !== '..' && !way.startsWith(`..${system.sep}`) && !system.isAbsolute(way)
}

/** Whether `path` exists and, with every link followed, is `folder` or lies in it. */
export function isReallyInside(folder: string, path: string): boolean {
  return orUndefined(() => isInside(realpathSync.native(folder), realpathSync.native(path))) === true
}

/** The absolute path with every link followed, as far as the path exists. */
export function realPath(given: string): string {
  const path = resolve(given)
  return existsSync(path) || path === dirname(path) ? realpathSync(path) : join(realPath(dirname(path)), basename(path))
}

/** A path with forward slashes, as globs and Vite want it. Outside Windows a backslash is part of a name, and stays. */
export function withSlashes(path: string, system: PlatformPath = native): string {
  return path.replaceAll(system.sep, '/')
}

/** A path as stored: from the project's root, with forward slashes on every system. */
export function fromRoot(root: string, path: string, system: PlatformPath = native): string {
  return withSlashes(system.relative(root, path), system)
}

/** A path as the user would type it: from the working folder if it lies in that, or else whole. */
export function nearPath(path: string): string {
  return (isInside('.', path) && native.relative('.', path)) || path
}

/** The folder of this package's built files. */
export const OWN_FOLDER: string = dirname(fileURLToPath(import.meta.url))

/** The path of one of this package's built files, with forward slashes. */
export function ownFile(name: string): string {
  return withSlashes(join(OWN_FOLDER, name))
}
