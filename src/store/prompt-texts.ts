// A run keeps each prompt and rubric once, under its hash, so that `diff` can show what changed in it.

import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { copyIfThere, readStored, writeFailure } from './files.js'
import { IN_RUN } from './layout.js'
import { writeText } from './write.js'

const textPath = (runDir: string, sha256: string): string => join(runDir, IN_RUN.prompts, `${sha256}.txt`)
let kept = { runDir: '', hashes: new Set<string>() }

/** Stores a text under its hash, unless the run has it. */
export function keepPromptText(runDir: string, sha256: string, text: string): void {
  if (kept.runDir !== runDir) kept = { runDir, hashes: new Set() }
  if (kept.hashes.has(sha256)) return
  if (!existsSync(textPath(runDir, sha256))) writeText(textPath(runDir, sha256), text)
  kept.hashes.add(sha256)
}

/** Gives a run all the texts of another. */
export function copyPromptTexts(fromDir: string, runDir: string): void {
  const to = join(runDir, IN_RUN.prompts)
  try {
    copyIfThere(join(fromDir, IN_RUN.prompts), to)
  } catch (error) {
    throw writeFailure(to, error)
  }
}

/** The text that a run keeps under a `prompt_version` or `prompt_sha256`; undefined if it has none. */
export function readPromptText(runDir: string, sha256: string | null): string | undefined {
  return sha256 !== null && /^[0-9a-f]{64}$/.test(sha256) ? readStored(textPath(runDir, sha256))?.toString() : undefined
}
