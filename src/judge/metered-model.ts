// A model that a command asks itself, outside any case, with an account of what that costs.
import { existsSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { hookFetch } from '../capture/fetch.js'
import { type PriceOverrides, priceOf } from '../capture/price.js'
import { Recorder } from '../capture/recorder.js'
import { inScope, rootScope } from '../capture/scope.js'
import { isUnpriced, sumKnown } from '../record/metrics.js'
import { duration, oneLine } from '../record/text.js'
import { UserError } from '../record/user-error.js'
import { type Answer, askModel, isModel, MODEL_FORMS } from './model.js'
import type { JudgeModel } from './types.js'
import { importUserModule } from './user-module.js'

/** The model that `--model` names: `anthropic:<id>`, `openai:<id>`, or a module whose default export is a model. */
export async function loadModel(ref: string): Promise<JudgeModel> {
  // A client that a module builds keeps the `fetch` that it sees then.
  hookFetch()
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
  async ask(prompt: string): Promise<Answer> {
    const { timeout, maxTokens, prices = {}, runsDir } = this.#options
    // The call is captured into a record that nobody keeps.
    const scratch = mkdtempSync(join(tmpdir(), 'runrecord-ask-'))
    const recorder = new Recorder(join(scratch, 'call'), {})
    const { signal } = recorder
    const timer = setTimeout(() => recorder.stop(new Error(`No answer within ${duration(timeout)}.`)), timeout)
    const late = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)))
    try {
      const scope = { ...rootScope(recorder), judge: 'model' }
      const answer = await Promise.race([
        late,
        inScope(scope, () => askModel(this.#model, prompt, { maxTokens, signal })),
      ])
      if (answer.model !== null) this.served.add(answer.model)
      if (recorder.draft.judge_calls.length === 0) this.unpriced++
      return answer
    } finally {
      clearTimeout(timer)
      for (const work of recorder.open) work.stop()
      const { judge_calls } = recorder.close({ status: 'passed', error: null })
      const calls = judge_calls.map((call) => ({
        ...call,
        cost_usd: priceOf(call, { prices, runsDir }) ?? call.cost_usd,
      }))
      this.costUsd = sumKnown([this.costUsd, ...calls.map((call) => call.cost_usd)])
      this.unpriced += calls.filter(isUnpriced).length
      rmSync(scratch, { recursive: true, force: true })
    }
  }
}
