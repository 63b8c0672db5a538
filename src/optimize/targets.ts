// The prompts that a command varies, and how their texts reach the cases.
import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { didYouMean, UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { rootOf } from '../launch/changed-sources.js'
import type { RunPlan } from '../plan/run-plan.js'
import { hashFile } from '../plugin/sources.js'
import type { RunReader } from '../store/open-run.js'
import { readPromptText } from '../store/prompt-texts.js'
import { oneLine } from '../text/format.js'
import { placeOf, readTextFile } from '../text/read-file.js'

const NAMED = 'optimizable:'

/** A prompt as it was when the command began: a file, or a text marked with `optimizable()`. */
export type Target = { name: string; text: string } & ({ path: string; sha256: string } | { path: null })

/** A prompt's text, from a file. */
export const readPrompt = (path: string): string => readTextFile(resolve(path), { maxBytes: 4 * 2 ** 20 })

/** A prompt file. Its `path` is the real one, and its hash is of its bytes. */
export function fileTarget(given: string): Target & { path: string } {
  const text = readPrompt(given)
  const path = realpathSync(given)
  return { name: placeOf(resolve(given)), text, path, sha256: hashFile(path) ?? '' }
}

/** What a run needs for `texts` to stand in for `targets`. */
export function overridesOf(targets: readonly Target[], texts: readonly string[]): RunPlan['promptOverrides'] {
  const pairs = targets.map((target, at) => ({ ...target, text: texts[at] ?? target.text }))
  return {
    files: Object.fromEntries(pairs.flatMap(({ path, text }) => (path === null ? [] : [[path, text]]))),
    named: Object.fromEntries(pairs.flatMap(({ path, name, text }) => (path === null ? [[name, text]] : []))),
  }
}

/** The real path of a file that a run names from Vitest's root. */
export function pathIn(run: RunReader, path: string): string {
  const whole = resolve(rootOf(run), path)
  return existsSync(whole) ? realpathSync(whole) : whole
}

/** Refuses a target that is a judge's rubric, since a better score would then mean only a kinder judge. */
export function checkNotRubric(run: RunReader, { name, text, path }: Target): void {
  const rubric = text.replaceAll('\r\n', '\n').trim()
  for (const attempts of run.cases()) {
    for (const { grader, judge, judge_prompt } of attempts.flatMap((record) => record.gradings)) {
      if (judge_prompt !== rubric && !(judge?.prompt_ref && pathIn(run, judge.prompt_ref) === path)) continue
      throw new UserError(
        `${oneLine(name)} is the rubric of judge "${oneLine(grader)}", not a prompt of the agent. To compare rubrics, use \`runrecord rescore\`.`,
      )
    }
  }
}

/** Refuses a prompt file that no case of the run was given, since every version of it would score alike. */
export function checkUsed(run: RunReader, { name, path }: { name: string; path: string }): void {
  const [files, prompts] = [new Set<string | null>(), new Set<string>()]
  for (const attempts of run.cases()) {
    for (const record of attempts.filter(({ status }) => status !== 'skipped')) {
      files.add(record.file)
      for (const { ref } of record.prompts) prompts.add(ref)
    }
  }
  for (const source of run.sources()) if (source.as === 'prompt' && files.has(source.file)) prompts.add(source.path)
  if (![...prompts].some((ref) => pathIn(run, ref) === path)) {
    throw new UserError(
      `No case used ${name}. Read it in a case or its imports, with prompt(), fs or a ?raw import. ` +
        'A command that a case starts reads the file on disk, so pass the text to it.',
    )
  }
}

/** The `optimizable()` texts that a run's cases used: those in `names`, or all if it is empty. */
export function namedTargets(run: RunReader, names: readonly string[]): Target[] {
  const seen = new Map<string, Set<string>>()
  for (const attempts of run.cases()) {
    for (const { ref, sha256 } of attempts.flatMap((record) => record.prompts)) {
      const name = ref.slice(NAMED.length)
      if (ref.startsWith(NAMED)) seen.set(name, (seen.get(name) ?? new Set<string>()).add(sha256))
    }
  }
  if (names.length + seen.size === 0)
    throw new UserError(
      'There is nothing to optimize. Give --prompt <file>, or mark a text with optimizable(name, text).',
    )
  return [...new Set(names.length > 0 ? names : [...seen.keys()].sort())].map((name) => {
    const call = `optimizable("${oneLine(name)}")`
    const [hash, ...others] = seen.get(name) ?? []
    if (hash === undefined) throw new UserError(`No case used ${call}.${didYouMean(name, seen.keys())}`)
    if (others.length > 0) {
      throw new UserError(
        `${call} was given ${others.length + 1} different texts. Mark the template, and fill in its placeholders afterwards.`,
      )
    }
    const text = readPromptText(run.dir, hash)
    if (text === undefined || sha256(text) !== hash)
      throw new UserError(`${call} holds a credential, so its text is not stored. Put a placeholder in its place.`)
    return { name, text, path: null }
  })
}
