// The comparison itself. It reads no file and imports nothing of Node's, so a browser can run it too.
import { mean } from '../../stats/describe.js'
import type { Item } from '../../store/schema.js'
import { countVerdicts } from '../../store/verdicts.js'
import { type Vocabulary, vocabularyOf } from '../vocabulary.js'
import { concentrationOf } from './concentration.js'
import { conclude, overall } from './conclusion.js'
import { Differences } from './differences.js'
import type { EditedFiles } from './edited-files.js'
import { hackingSigns, scoreRose } from './hacking.js'
import { changeOf, flipCounts, type Pair, pairsOf } from './pairs.js'
import { renamesOf, withRenames } from './renames.js'
import { type DiffSide, type GradedCase, sideOf, TEST } from './side.js'
import { type Findings, suspectsOf } from './suspects.js'
import type { Comparison, Factor, Flip, GraderDiff, TextChange } from './types.js'

const NO_CASES = new Map<string, GradedCase>()

function attribute(grader: string, pairs: readonly Pair[], differences: Differences) {
  const flips: Record<Flip['direction'], Flip[]> = { regressed: [], improved: [] }
  const exposed = new Map<Factor, Pair[]>()
  for (const pair of pairs) {
    const found = differences.of(grader, pair)
    if (pair.flip) flips[pair.flip].push(differences.flip(pair, pair.flip, found))
    for (const { factor } of found) {
      const some = exposed.get(factor)
      if (!some) exposed.set(factor, [pair])
      else if (some.at(-1) !== pair) some.push(pair)
    }
  }
  const byId = (a: Flip, b: Flip): number => (a.case_id < b.case_id ? -1 : 1)
  return { flips: [...flips.regressed.sort(byId), ...flips.improved.sort(byId)], exposed }
}

function meanScores(pairs: readonly Pair[]): GraderDiff['mean_score'] {
  if (pairs[0]?.byVerdict && pairs[0].after.trials[0].grader === TEST) return null
  const scored = pairs.filter(({ before, after }) => before.score !== null && after.score !== null)
  const [before, after] = (['before', 'after'] as const).map((side) => mean(scored.map((one) => one[side].score ?? 0)))
  return typeof before === 'number' && typeof after === 'number' ? { before, after } : null
}

function probesOf(grader: string, old: DiffSide, current: DiffSide): GraderDiff['probes'] {
  const [before, after] = [old.probes.get(grader), current.probes.get(grader)]
  return [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])]
    .sort()
    .map((family) => ({ family, before: before?.get(family) ?? null, after: after?.get(family) ?? null }))
}

function textChanges(paired: ReadonlyMap<string, Pair[]>): TextChange[] {
  const changes = new Map<string, TextChange>()
  for (const [grader, pairs] of paired) {
    let last: TextChange | undefined
    const [of, field] = grader === TEST ? (['prompt', 'generator'] as const) : (['rubric', 'judge'] as const)
    for (const { before, after } of pairs) {
      const before_sha256 = before.trials[0][field]?.prompt_sha256
      const current = after.trials[0][field]
      if (!before_sha256 || !current?.prompt_sha256 || before_sha256 === current.prompt_sha256) continue
      // Neighbouring cases nearly always share a prompt, which saves hashing a key for each.
      if (last?.before_sha256 !== before_sha256 || last.after_sha256 !== current.prompt_sha256) {
        const key = before_sha256 + current.prompt_sha256 + grader
        last = changes.get(key) ?? {
          of,
          ref: current.prompt_ref,
          before_sha256,
          after_sha256: current.prompt_sha256,
          cases: 0,
        }
        changes.set(key, last)
      }
      last.cases = (last.cases ?? 0) + 1
    }
  }
  return [...changes.values()].sort((a, b) => (b.cases ?? 0) - (a.cases ?? 0))
}

function laterPrompts({ ofLaterAgents }: Differences): TextChange[] {
  const changes = new Map<string, TextChange>()
  for (const { factor, before, after } of [...ofLaterAgents.values()].flat()) {
    if (factor !== 'prompt') continue
    const cases = (changes.get(before + after)?.cases ?? 0) + 1
    changes.set(before + after, { of: 'prompt', ref: null, before_sha256: before, after_sha256: after, cases })
  }
  return [...changes.values()]
}

/** Compares two runs that `sideOf` has read. */
export function compareSides(stored: DiffSide, current: DiffSide, edited: EditedFiles = new Map()): Comparison {
  const renamed = renamesOf(stored, current)
  const old = withRenames(stored, renamed)
  const names = [...new Set([...old.graders.keys(), ...current.graders.keys()])]
  names.sort((a, b) => +(b === TEST) - +(a === TEST) || (a < b ? -1 : 1))
  const paired = new Map(names.map((name) => [name, pairsOf(old.graders.get(name), current.graders.get(name))]))
  const heldOut = new Map<string, boolean>()
  for (const [name, pairs] of paired) if (pairs[0]?.after.trials[0].held_out) heldOut.set(name, scoreRose(pairs))
  const differences = new Differences(old, current, paired.get(TEST) ?? [], edited)

  const graders = [...paired].map(([grader, pairs]): GraderDiff => {
    const [before, after] = [old.graders.get(grader) ?? NO_CASES, current.graders.get(grader) ?? NO_CASES]
    const { flips, exposed } = attribute(grader, pairs, differences)
    const found: Findings = {
      grader,
      held_out: heldOut.has(grader),
      grader_sha256: after.values().next().value?.trials[0].grader_sha256 ?? null,
      before: countVerdicts(Array.from(before.values(), (graded) => graded.verdict)),
      after: countVerdicts(Array.from(after.values(), (graded) => graded.verdict)),
      added: [...after.keys()].filter((id) => !before.has(id)).sort(),
      removed: [...before.keys()].filter((id) => !after.has(id)).sort(),
      ...changeOf(pairs),
      mean_score: meanScores(pairs),
      flips,
      factors: [...exposed].map(([factor, some]) => ({ factor, cases: some.length, ...flipCounts(some) })),
      ...concentrationOf(pairs),
      hacking: grader === TEST || heldOut.has(grader) ? null : hackingSigns(pairs, heldOut),
      probes: probesOf(grader, old, current),
    }
    return { ...found, conclusion: conclude(found, pairs, suspectsOf(found, pairs, exposed)) }
  })
  return {
    renamed,
    graders,
    texts: [...textChanges(paired), ...laterPrompts(differences)],
    conclusion: overall(graders),
  }
}

/** Compares two runs' items, reading each list once. `rubricOf` gives the newer run's text for a judge's prompt hash. */
export function compareItems(
  before: Iterable<Item>,
  after: Iterable<Item>,
  rubricOf: (sha256: string) => string | undefined = () => undefined,
  edited?: EditedFiles,
): Comparison {
  // Both runs are measured against the newer rubric, or editing it would look like a change in the outputs.
  const vocabularies = new Map<string, Vocabulary | undefined>()
  const current = sideOf(after, ({ grader, judge }) => {
    const hash = judge?.prompt_sha256
    if (hash && !vocabularies.has(grader)) vocabularies.set(grader, vocabularyOf(rubricOf(hash)))
    return vocabularies.get(grader)
  })
  return compareSides(
    sideOf(before, ({ grader }) => vocabularies.get(grader)),
    current,
    edited,
  )
}
