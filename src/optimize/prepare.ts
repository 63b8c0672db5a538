// What comes before the search: which cases are held out, which prompts are targets, and the baseline's score.

import { UserError } from '../errors/user-error.js'
import { hashFile } from '../plugin/sources.js'
import { seededRandom, shuffled } from '../stats/random.js'
import { asStored } from '../store/write.js'
import { dollars, plural } from '../text/format.js'
import { placeOf } from '../text/read-file.js'
import type { Bench } from './bench.js'
import { checkSound, listCases, openSuite, type SearchSuite } from './candidate-run.js'
import { scoreRun } from './score.js'
import type { Evaluation } from './search.js'
import { type Search, type State, save } from './state.js'
import { checkNotRubric, checkUsed, fileTarget, namedTargets, pathIn } from './targets.js'

/** Holds out a share of the cases, and at least one. It depends on the ids and the seed, not on their order. */
export function splitCases(ids: readonly string[], ratio: number, seed: string): NonNullable<State['split']> {
  if (ids.length < 2)
    throw new UserError(`--validation-split needs at least 2 cases, and the suite has ${plural(ids.length, 'case')}.`)
  const order = shuffled(ids.toSorted(), seededRandom(`${seed}/split`))
  const held = Math.min(ids.length - 1, Math.max(1, Math.round(ids.length * ratio)))
  return { training: order.slice(held).sort(), held_out: order.slice(0, held).sort() }
}

/** The training cases and the held-out ones. No case runs to find them. */
export async function openSuites(
  { state }: Search,
  bench: Bench,
  runsDir: string,
): Promise<{ training: SearchSuite; heldOut: SearchSuite | undefined }> {
  const { source, prompts, validationInputs, validationSplit, seed } = state.options
  if (state.baseline === null) {
    const files = prompts.map(fileTarget)
    // The state is stored without credentials, and a text from it may be written back.
    const secret = files.find(({ text }) => asStored(text) !== text)
    if (secret) throw new UserError(`${secret.name} holds a credential. Put a placeholder in its place.`)
    state.targets = files.filter((file, at) => files.findIndex(({ path }) => path === file.path) === at)
  }
  const suite = await openSuite(source, runsDir)
  if (validationInputs !== undefined)
    return {
      training: suite,
      heldOut: await openSuite({ ...source, goal: undefined, inputs: validationInputs }, runsDir),
    }
  if (validationSplit === undefined) return { training: suite, heldOut: undefined }
  state.split ??= splitCases(await listCases(suite, bench.runs), validationSplit, seed)
  return { training: { ...suite, only: state.split.training }, heldOut: { ...suite, only: state.split.held_out } }
}

/** Scores from before a change would not compare with those after it. */
function checkUnchanged({ state }: Search, bench: Bench, baseline: Evaluation): void {
  const run = bench.runOf(baseline)
  const then = new Map([
    ...run.sources().flatMap(({ as, path, sha256 }) => (as === 'read' ? [] : [[pathIn(run, path), sha256] as const])),
    ...state.targets.flatMap((target) => (target.path === null ? [] : [[target.path, target.sha256] as const])),
  ])
  const changed = [...then].flatMap(([path, sha256]) => (hashFile(path) === sha256 ? [] : placeOf(path)))
  if (changed.length === 0) return
  throw new UserError(
    `These have changed since search ${state.id} began, so its scores no longer hold:\n  ${changed.slice(0, 20).join('\n  ')}\n` +
      'Restore them, or start a new search.',
  )
}

/** Scores the user's own prompts on the training cases, and settles the targets. A resumed search has done both. */
export async function scoreBaseline(search: Search, bench: Bench, training: SearchSuite): Promise<Evaluation> {
  const { state } = search
  if (state.baseline) {
    checkUnchanged(search, bench, state.baseline)
    return state.baseline
  }
  const { names, budgetUsd } = state.options
  const run = await bench.run(training, [])
  if (!run) {
    const limit = budgetUsd === undefined ? "The config's budgetUsd" : `The budget of ${dollars(budgetUsd)}`
    throw new UserError(`${limit} ran out before the baseline was scored. Raise --budget-usd.`)
  }
  checkSound(run)
  const cases = scoreRun(run)
  if (cases.length === 0) throw new UserError('No case ran, so there is nothing to score. Check the file filters.')
  for (const target of state.targets) if (target.path !== null) checkUsed(run, target)
  if (names.length > 0 || state.targets.length === 0) state.targets.push(...namedTargets(run, names))
  for (const target of state.targets) checkNotRubric(run, target)
  state.baseline = { run: run.id, cases }
  save(search)
  return state.baseline
}
