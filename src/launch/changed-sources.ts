import { resolve } from 'node:path'
import { hashFile } from '../plugin/sources.js'
import type { RunReader } from '../store/open-run.js'
import { sourcesByPath } from '../store/open-run.js'
import type { SourceFile } from '../store/schema.js'

/** Vitest's root in a run, from the working folder. */
export function rootOf({ config }: RunReader): string {
  return config.vitest_args.find((arg) => arg.startsWith('--root='))?.slice('--root='.length) ?? '.'
}

/** The files that a run used and that are now different. */
export function changedSources(run: RunReader): SourceFile[] {
  return [...sourcesByPath(run.sources()).values()].filter(
    ({ path, sha256 }) => hashFile(resolve(rootOf(run), path)) !== sha256,
  )
}
