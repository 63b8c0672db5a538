// The versions that `runrecord compare` runs: each combination of a prompt, a model and the values of variables.
import { UserError } from '../errors/user-error.js'
import type { RunPlan } from '../plan/run-plan.js'
import { addSecretsOfEnv, looksRandom } from '../store/credentials.js'
import { asStored } from '../store/write.js'
import { oneLine } from '../text/format.js'

/** One way to run the suite. Only its `name` is ever shown or stored. */
export interface Version {
  name: string
  overrides?: RunPlan['promptOverrides']
  model?: { to: string; from?: string }
  env?: Record<string, string>
}

/** Each version costs a whole suite, so more than these are likelier a slip than a wish. */
const MOST_COMBINATIONS = 64

/** A single choice is compared with what the agent does by itself. */
const orAsItIs = (choices: Version[], asItIs: Version): Version[] =>
  choices.length === 1 ? [asItIs, ...choices] : choices

/** The choices of `--model`: `<model>`, or `<old>=<new>` to replace one model of several. */
export function modelChoices(given: readonly string[]): Version[] {
  const choices = [...new Set(given)].map((name): Version => {
    const [, from, to] = /^(?:([^\s=,]+)=)?([^\s=,]+)$/.exec(name) ?? []
    if (to === undefined)
      throw new UserError(`"${oneLine(name)}" is no model. Put spaces between models: --model a b, or --model old=new.`)
    return { name, model: { to, ...(from !== undefined && { from }) } }
  })
  return orAsItIs(choices, { name: 'own model' })
}

/** Whether a value may be a credential, whatever its variable is called. */
function mayBeSecret(name: string, value: string): boolean {
  addSecretsOfEnv({ [name]: value })
  return looksRandom(value) || asStored(value) !== value || /:\/\/.*[@?]/.test(value)
}

/** The choices of `--env`, one list for each variable. */
export function envChoices(given: readonly string[]): Version[][] {
  const variables = new Map<string, Set<string>>()
  for (const [at, setting] of given.entries()) {
    const [, name, value = ''] = /^([A-Za-z_]\w*)=(.*)$/s.exec(setting) ?? []
    // The text is not repeated, since it may be a key.
    if (name === undefined) throw new UserError(`Value ${at + 1} of --env is not NAME=value. Write --env A=1 A=2.`)
    variables.set(name, (variables.get(name) ?? new Set<string>()).add(value))
  }
  return Array.from(variables, ([name, values]) =>
    orAsItIs(
      [...values].map((value, at) => ({
        name: `${name}=${mayBeSecret(name, value) ? `[value ${at + 1}]` : value}`,
        env: { [name]: value },
      })),
      { name: `${name} as it is`, env: {} },
    ),
  )
}

/** Every combination of one choice from each list. The first choices together are the baseline, and come first. */
export function combine(lists: readonly Version[][]): Version[] {
  const [first = [], ...rest] = lists.filter((list) => list.length > 0)
  const count = rest.reduce((product, list) => product * list.length, first.length)
  if (rest.length > 0 && count > MOST_COMBINATIONS)
    throw new UserError(`These flags make ${count} versions, and ${MOST_COMBINATIONS} is the most. Give fewer values.`)
  const both = (a: Version, b: Version): Version => ({
    ...a,
    ...b,
    name: `${a.name}, ${b.name}`,
    ...(b.env && { env: { ...a.env, ...b.env } }),
  })
  return rest.reduce((versions, list) => versions.flatMap((a) => list.map((b) => both(a, b))), first)
}
