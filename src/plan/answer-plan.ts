// The one place where a mode, or a re-score, is turned into where answers come from.
import { MODEL_KEYS, STAND_IN_KEY } from '../wire/destination.js'
import type { ToolPolicies, ToolPolicy } from './tool-policies.js'

/** Whether model calls go out: always, only when there is no recording, or never. */
export type Mode = 'live' | 'auto' | 'replay'

/** One answer source. A recording that is `required` refuses what it cannot answer. */
export type SourceSpec =
  | { kind: 'live' }
  | { kind: 'recording'; required: boolean }
  | { kind: 'start'; folder: string }
  | { kind: 'stored'; run: string }
  | { kind: 'refusal'; reason: string }

/** One source of a tool's answer. */
export type ToolSourceSpec = Exclude<SourceSpec, { kind: 'start' | 'stored' }> | { kind: 'denial' }

/** Where tools' answers come from. */
export interface ToolPlan {
  /** The `tools` options, from the nearest to the suite's. */
  policies: ToolPolicies[]
  /** A row's `tool_results`, as stored. */
  results: Record<string, unknown>
  /** What each policy means in this run, for the agent's calls and for the test's own. */
  sources: Record<'agent' | 'test', Record<ToolPolicy, ToolSourceSpec[]>>
}

/** Where recordings are looked for, and how requests are compared with them. */
export interface RecordingPlan {
  /** Stored runs, newest first. */
  runs: { dir: string; started_at: string }[]
  caches: string[]
  /** The `replay.dir`, which is asked first. */
  committed: string | null
  /** Where `runrecord promote` left tools' answers, for a suite that has no `replay.dir`. */
  promoted?: string
  /** The folder of the suite's runs, in any of which a tool's recording may be; null if only `runs` may answer. */
  suiteFolder: string | null
  /** Request fields (dotted paths) and text (patterns) that are not compared. */
  ignore: (string | RegExp)[]
}

/** Where a run's answers come from. */
export interface AnswerPlan {
  /** The sources of each actor's model calls, in the order in which they are asked. */
  models: Record<'agent' | 'judge' | 'test', SourceSpec[]>
  tools: ToolPlan
  /** Why a model call outside any case may not go out; null if it may. */
  refusalOutsideCase: string | null
  recordings: RecordingPlan
  /** The stored run whose records answer `run.agent` and `run.exec`; null if the agent runs. */
  storedRun: string | null
  /** Variables that get a stand-in if they are unset, since SDKs refuse to start without a key. */
  standInKeys: string[]
}

const LIVE = { kind: 'live' } as const
const BY_MODE: Record<Mode, (SourceSpec & ToolSourceSpec)[]> = {
  live: [LIVE],
  auto: [{ kind: 'recording', required: false }, LIVE],
  replay: [{ kind: 'recording', required: true }],
}
const NO_AGENT: SourceSpec = {
  kind: 'refusal',
  reason:
    "A re-score makes no model calls but a judge's. Move this call inside run.agent(), whose stored result is used.",
}
const NO_TOOL: ToolSourceSpec[] = [
  {
    kind: 'refusal',
    reason: 'A re-score runs no tool. Move this call inside run.agent(), whose stored result is used.',
  },
]
const NO_TEST: SourceSpec = {
  kind: 'refusal',
  reason: 'The stored run has no answer for this call in run.aside(). Run the case live once, and re-score that run.',
}
/** Only Bedrock's clients read it. A stand-in for the access key would also replace that of a tool's AWS client. */
const BEDROCK_KEY = 'AWS_BEARER_TOKEN_BEDROCK'
const OUTSIDE_CASE =
  'A model call was made outside a test, where nothing is recorded, so it cannot be replayed. Move it into a test.'

function toolSources(isRescore: boolean, isUpdating: boolean): ToolPlan['sources'] {
  const deny: ToolSourceSpec[] = [{ kind: 'denial' }]
  const { auto, replay } = BY_MODE
  if (isRescore) {
    return {
      agent: { live: NO_TOOL, auto: NO_TOOL, replay: NO_TOOL, deny: NO_TOOL },
      test: { live: replay, auto: replay, replay, deny },
    }
  }
  const both = { ...BY_MODE, ...(isUpdating && { replay: auto }), deny }
  return { agent: both, test: both }
}

/**
 * The answers of a run in this mode. With a `storedRun`, it is a re-score of that run. A run that `isUpdating` the
 * committed recordings runs a replayed tool that has none.
 */
export function planAnswers({
  mode,
  storedRun = null,
  recordings = { runs: [], caches: [], committed: null, suiteFolder: null, ignore: [] },
  tools,
  isUpdating = false,
}: { mode: Mode; tools?: ToolPolicies; isUpdating?: boolean } & Partial<
  Pick<AnswerPlan, 'storedRun' | 'recordings'>
>): AnswerPlan {
  const isSealed = mode === 'replay' || storedRun !== null
  return {
    tools: { policies: tools ? [tools] : [], results: {}, sources: toolSources(storedRun !== null, isUpdating) },
    models: {
      agent: storedRun === null ? BY_MODE[mode] : [NO_AGENT],
      judge: BY_MODE[mode],
      test: storedRun === null ? BY_MODE[mode] : [{ kind: 'stored', run: storedRun }, NO_TEST],
    },
    refusalOutsideCase: isSealed ? OUTSIDE_CASE : null,
    recordings,
    storedRun,
    // A re-score's judges are live, and Bedrock's may find their credentials in a profile.
    standInKeys: mode === 'replay' ? [...MODEL_KEYS, BEDROCK_KEY] : isSealed ? MODEL_KEYS : [],
  }
}

/** Whether a model call of this actor's can reach a provider. */
export function mayGoOut({ models }: AnswerPlan, actor: keyof AnswerPlan['models']): boolean {
  return models[actor].some(({ kind }) => kind === 'live')
}

/** The stand-ins for the keys that `env` lacks. */
export function standInsFor({ standInKeys }: AnswerPlan, env: NodeJS.ProcessEnv): Record<string, string> {
  return Object.fromEntries(standInKeys.filter((name) => !env[name]).map((name) => [name, STAND_IN_KEY]))
}

/** The plan with a case's own policies, nearest first, and its row's results. */
export function withCaseTools<Plan extends { answers: AnswerPlan }>(
  plan: Plan,
  { policies = [], results = {} }: Partial<Pick<ToolPlan, 'policies' | 'results'>>,
): Plan {
  if (policies.length === 0 && Object.keys(results).length === 0) return plan
  const { answers } = plan
  const tools = { ...answers.tools, policies: [...policies, ...answers.tools.policies], results }
  return { ...plan, answers: { ...answers, tools } }
}
