// A model that a command asks itself, outside any case, with an account of what that costs.

import { existsSync } from 'node:fs'
import { judgeActor } from '../attempt/actor.js'
import { Attempt } from '../attempt/attempt.js'
import { inScope, rootScope } from '../attempt/scope.js'
import { localSite } from '../boundary/local-site.js'
import { UserError } from '../errors/user-error.js'
import { askModel, isModel, type JudgeAnswer, MODEL_FORMS } from '../judge/model.js'
import type { JudgeModel } from '../judge/types.js'
import { runPlan } from '../plan/run-plan.js'
import type { PriceOverrides } from '../prices/price.js'
import { isUnpriced, sumKnown } from '../record/metrics.js'
import { duration, oneLine } from '../text/format.js'
import { hookTransports } from '../transports/install.js'
import { importUserModule } from '../user-modules/import.js'

/** The model that `--model` names: `anthropic:<id>`, `openai:<id>`, or a module whose default export is a model. */
export async function loadModel(ref: string): Promise<JudgeModel> {
  // A client that a module builds keeps the `fetch` that it sees then.
  hookTransports(localSite(runPlan()))
  if (!existsSync(ref) && isModel(ref as unknown)) return ref
  if (!/\.[cm]?[jt]sx?$/.test(ref))
    throw new UserError(`--model needs anthropic:<id>, openai:<id> or a module, not "${oneLine(ref)}".`)
  const model = (await importUserModule(ref)).default
  if (isModel(model)) return model
  throw new UserError(`The default export of ${oneLine(ref)} must be ${MODEL_FORMS}.`)
}

/** The limits of each call, and what prices it: the user's own list, and the rates kept in `runsDir`. */
export interface MeterOptions {
  timeout: number
  maxTokens?: number
  prices?: PriceOverrides
  runsDir: string
}

/** Asks one model, and keeps count. */
export class MeteredModel {
  /** What the priced calls have cost; null until there is one. */
  costUsd: number | null = null
  /** Calls whose cost is unknown. */
  unpriced = 0
  /** The models that answered. */
  readonly served = new Set<string>()
  readonly #model: JudgeModel
  readonly #options: MeterOptions

  constructor(model: JudgeModel, options: MeterOptions) {
    this.#model = model
    this.#options = options
  }

  /** The model's answer. It rejects with the SDK's error, or when the timeout has passed. */
  async ask(prompt: string): Promise<JudgeAnswer> {
    const { timeout, maxTokens, prices = {}, runsDir } = this.#options
    // The call is captured into a record that nobody keeps.
    const attempt = new Attempt({}, { plan: runPlan({ prices, runsDir }) })
    const { signal } = attempt
    const timer = setTimeout(() => attempt.stop(new Error(`No answer within ${duration(timeout)}.`)), timeout)
    const late = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
    try {
      const scope = rootScope(attempt, judgeActor('model'))
      const answer = await Promise.race([
        late,
        inScope(scope, () => askModel(this.#model, prompt, { maxTokens, signal })),
      ])
      if (answer.model !== null) this.served.add(answer.model)
      if (attempt.draft.judge_calls.length === 0) this.unpriced++
      return answer
    } finally {
      clearTimeout(timer)
      const calls = attempt.close({ status: 'passed', error: null }).judge_calls
      this.costUsd = sumKnown([this.costUsd, ...calls.map((call) => call.cost_usd)])
      this.unpriced += calls.filter(isUnpriced).length
    }
  }
}
