// What differs between two executions of a case. `dataset_version` is not asked, since editing one row changes
// it for every case; nor is `harness_sha`, since every commit does.
import { hides } from '../../record/gaps.js'
import { type EditedFiles, unseenEdits } from './edited-files.js'
import { laterAgentEdits } from './handoffs.js'
import type { Pair } from './pairs.js'
import { type DiffSide, deciding, type GradedCase, readable, TEST, type Trial } from './side.js'
import { partingOf, resultDifference, stateChanges } from './trajectory.js'
import type { Difference, Factor, Flip, FlipSide } from './types.js'

type Read = (trial: Trial) => string | number | null | undefined
type ComparedField = { factor: Factor; name: string; read: Read }

const field = (factor: Factor, name: string, read: Read): ComparedField => ({ factor, name, read })

const AGENT_FIELDS: ComparedField[] = [
  field('dataset', 'input_sha256', (trial) => trial.input_sha256),
  field('dataset', 'reference_sha256', (trial) => trial.reference_sha256),
  field('prompt', 'prompt_sha256', (trial) => trial.generator.prompt_sha256),
  field('code', 'code_sha256', (trial) => trial.code_sha256),
  field('model', 'served_models', (trial) => trial.served_models?.join(', ') || trial.generator.model),
  field('temperature', 'temperature', (trial) => trial.generator.temperature),
  field('sampling', 'max_tokens', (trial) => trial.generator.max_tokens),
  field('sampling', 'seed', (trial) => trial.generator.seed),
  field('tool_schema', 'tool_schema_hash', (trial) => trial.tool_schema_hash),
]
const JUDGE_FIELDS: ComparedField[] = [
  field('judge', 'model', (trial) => trial.judge?.model),
  field('judge', 'prompt_sha256', (trial) => trial.judge?.prompt_sha256),
  field('judge', 'rubric_version', (trial) => trial.judge?.rubric_version),
  field('judge', 'temperature', (trial) => trial.judge?.temperature),
]
const DEFINITION: ComparedField[] = [field('judge', 'grader_sha256', (trial) => trial.grader_sha256)]
const ROLE: ComparedField[] = [
  field('judge', 'role', (trial) =>
    trial.advisory ? 'advisory' : trial.must_pass ? 'must pass' : `weight ${trial.weight}`,
  ),
]

/** A field over all of a case's trials; null if none knows it. */
function known({ trials }: GradedCase, read: Read): string | number | null {
  if (trials.length === 1) return read(trials[0]) ?? null
  const values = [...new Set(trials.flatMap((trial) => read(trial) ?? []))]
  return values.length > 1 ? values.sort().join(', ') : (values[0] ?? null)
}

function differing(fields: ComparedField[], old: GradedCase, current: GradedCase, owner?: string): Difference[] {
  const found: Difference[] = []
  for (const { factor, name, read } of fields) {
    const before = known(old, read)
    const after = known(current, read)
    if (before === null || after === null || before === after) continue
    found.push({ factor, field: owner ? `${owner}.${name}` : name, before: String(before), after: String(after) })
  }
  return found
}

function judgeDifferences(name: string, before: GradedCase, after: GradedCase): Difference[] {
  const found = differing(JUDGE_FIELDS, before, after, name)
  return found.length > 0 ? found : differing(DEFINITION, before, after, name)
}

/** Tells what differs in the cases of two runs. */
export class Differences {
  readonly #before: DiffSide
  readonly #after: DiffSide
  readonly #judges: string[]
  /** For each case, the edits to agents behind a handoff. */
  readonly ofLaterAgents: ReadonlyMap<string, Difference[]>
  readonly #ofAgent = new Map<string, Difference[]>()
  readonly #ofEvalFile = new Map<string | null, Difference[]>()

  /** `tests` are the pairs of the tests' own outcomes. */
  constructor(before: DiffSide, after: DiffSide, tests: readonly Pair[], edited: EditedFiles) {
    this.#before = before
    this.#after = after
    this.ofLaterAgents = laterAgentEdits(tests)
    this.#judges = [...new Set([...before.graders.keys(), ...after.graders.keys()])].filter((name) => name !== TEST)
    const suspect = [...edited].filter(([, edits]) => edits.some(({ as }) => as === 'read' || as === 'prompt'))
    const seen = new Map(suspect.map(([file]) => [file, new Set<Factor>()]))
    for (const pair of seen.size > 0 ? tests : []) {
      const factors = seen.get(pair.after.trials[0].file ?? '')
      if (factors) for (const { factor } of this.of(TEST, pair)) factors.add(factor)
    }
    for (const [file, edits] of suspect) this.#ofEvalFile.set(file, unseenEdits(edits, seen.get(file) ?? new Set()))
  }

  /** The agent's calls are on the `test` row. These are that row's trials behind a grader's verdicts. */
  #agentTrials({ id, before, after }: Pair): [Trial, Trial] | undefined {
    const find = (side: DiffSide, graded: GradedCase): Trial | undefined => {
      const { trial } = deciding(graded)
      const test = side.graders.get(TEST)?.get(id)
      return test?.trials.find((one) => one.trial === trial)
    }
    const old = find(this.#before, before)
    const current = find(this.#after, after)
    return old && current && [old, current]
  }

  /** A test's outcome follows its judges, so an edited judge counts against a flip only if it can have caused it. */
  #judgesOfTest({ id, flip }: Pair): Difference[] {
    return this.#judges.flatMap((name): Difference[] => {
      const [old, current] = [this.#before.graders.get(name), this.#after.graders.get(name)]
      const [before, after] = [old?.get(id), current?.get(id)]
      const objects = (graded?: GradedCase): boolean =>
        !!graded && !graded.trials[0].advisory && graded.verdict !== 'PASS'
      const objected = objects(flip === 'improved' ? before : after)
      if (!before || !after) {
        // A judge that misses only some cases was not reached, which is an effect and not a cause.
        const only = before ?? after
        if ((old && current) || !only || only.trials[0].advisory || (flip && !objected)) return []
        return [{ factor: 'judge', field: name, before: old ? 'present' : 'absent', after: old ? 'absent' : 'present' }]
      }
      if (before.trials[0].advisory && after.trials[0].advisory) return []
      const moved = before.verdict !== after.verdict || before.score !== after.score
      return [
        ...(!flip || moved ? judgeDifferences(name, before, after) : []),
        ...(!flip || objected ? differing(ROLE, before, after, name) : []),
      ]
    })
  }

  /** Everything that differs for one grader's verdicts on one case. */
  of(grader: string, pair: Pair): Difference[] {
    let agent = this.#ofAgent.get(pair.id)
    if (!agent) {
      agent = differing(AGENT_FIELDS, pair.before, pair.after)
      const own = agent.map(({ factor }) => factor)
      agent.push(...(this.ofLaterAgents.get(pair.id) ?? []).filter(({ factor }) => !own.includes(factor)))
      const trials =
        grader === TEST ? ([deciding(pair.before), deciding(pair.after)] as const) : this.#agentTrials(pair)
      const result = trials && resultDifference(trials[0], trials[1])
      if (result) agent.push(result)
      this.#ofAgent.set(pair.id, agent)
    }
    const judge = grader === TEST ? this.#judgesOfTest(pair) : judgeDifferences(grader, pair.before, pair.after)
    const files = this.#ofEvalFile.get(pair.after.trials[0].file)
    return judge.length === 0 && !files ? agent : [...agent, ...(files ?? []), ...judge]
  }

  /** A flip with its attribution. */
  flip(pair: Pair, direction: Flip['direction'], differences: Difference[]): Flip {
    const factors = [...new Set(differences.map((difference) => difference.factor))]
    const trials = this.#agentTrials(pair)
    const state = trials ? stateChanges(...trials) : []
    return {
      case_id: pair.id,
      direction,
      before: flipSide(pair.before),
      after: flipSide(pair.after),
      differences,
      attribution: factors.length > 1 ? 'confounded' : (factors[0] ?? 'noise'),
      parting: trials ? partingOf(...trials) : null,
      ...(trials?.some(({ gaps }) => gaps?.some((kind) => hides({ kind }, 'tool_calls'))) && { has_gaps: true }),
      ...(state.length > 0 && { state }),
    }
  }
}

function flipSide(graded: GradedCase): FlipSide {
  const { verdict, passes, scored, stopped_early } = graded
  const { trial, record, evidence } = deciding(graded)
  return {
    verdict,
    passes,
    scored,
    ...(stopped_early && { stopped_early }),
    trial,
    record,
    evidence: readable(evidence),
  }
}
