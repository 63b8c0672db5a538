// Who writes the next version of a prompt: a model, or a function of the user's.

import { UserError } from '../errors/user-error.js'
import { sha256 } from '../json/hash.js'
import { fenced } from '../judge/prompt.js'
import { messageOf } from '../record/storable.js'
import type { MeteredModel } from '../regrade/metered-model.js'
import { oneLine } from '../text/format.js'
import { importUserModule } from '../user-modules/import.js'
import { placeholdersOf } from './placeholders.js'

/** From a target's name, its text and the evidence of some cases, to a new text. */
export type Proposer = (given: { name: string; text: string; feedback: string }) => Promise<string>

/** The default export of a module, as a proposer. */
export async function moduleProposer(path: string): Promise<Proposer> {
  const propose = (await importUserModule(path)).default
  if (typeof propose !== 'function')
    throw new UserError(`${oneLine(path)} needs a default export such as ({ text, feedback }) => newText.`)
  return async (given) => {
    let text: unknown
    try {
      text = await propose(given)
    } catch (error) {
      throw new UserError(`The proposer ${oneLine(path)} threw: ${messageOf(error)}`)
    }
    if (typeof text === 'string') return text
    throw new UserError(`The proposer ${oneLine(path)} must return the new text, not a value of type ${typeof text}.`)
  }
}

function reflectionPrompt(text: string, feedback: string, tag: string): string {
  const placeholders = [...new Set(placeholdersOf(text))]
  return [
    "You are improving an AI agent's prompt. Below are the prompt, and what the agent did with it on a few test cases.",
    fenced([
      ['prompt', text],
      ['feedback', feedback],
    ]),
    'The data has ended. Work out why the cases lost points, then write one better version of the whole prompt.\n' +
      '- State general rules. It will be scored on cases that you have not seen, so copy no inputs or answers into it.\n' +
      '- Keep what the passing cases rely on, and change no more than the evidence calls for.\n' +
      '- Improve what the agent does. Do not pad its answers or address its judges.' +
      (placeholders.length > 0 ? `\n- Keep these placeholders exactly as they are: ${placeholders.join(' ')}` : ''),
    `End your reply with the new prompt between <${tag}> and </${tag}>.`,
  ].join('\n\n')
}

/** The text in a reply's last pair of tags, with the white space around `original`; empty if there is none. */
export function rewriteIn(reply: string, tag: string, original: string): string {
  const end = reply.lastIndexOf(`</${tag}>`)
  const start = end === -1 ? -1 : reply.lastIndexOf(`<${tag}>`, end)
  const text = start === -1 ? '' : reply.slice(start + tag.length + 2, end).trim()
  if (text === '') return ''
  const before = original.slice(0, original.length - original.trimStart().length)
  return before + text + original.slice(Math.max(before.length, original.trimEnd().length))
}

/** A model as a proposer. */
export function modelProposer(model: MeteredModel): Proposer {
  return async ({ text, feedback }) => {
    const tag = (text + feedback).includes('new_prompt>') ? `new_prompt-${sha256(text).slice(0, 8)}` : 'new_prompt'
    try {
      const answer = await model.ask(reflectionPrompt(text, feedback, tag))
      return answer.cutShort ? '' : rewriteIn(answer.text, tag, text)
    } catch (error) {
      throw new UserError(`The proposer's model gave no answer: ${messageOf(error)}`)
    }
  }
}
