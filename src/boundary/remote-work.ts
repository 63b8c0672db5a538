// Tool handlers, threads and prompts in a process that is no worker. The worker keeps the record and gives the answers.
import { randomBytes } from 'node:crypto'
import { playBack, recordError } from '../answers/tool-values.js'
import { UserError } from '../errors/user-error.js'
import { BRIDGE, type Bridge } from '../marks/bridge.js'
import type { SightRules } from '../plan/sight.js'
import { messageOf, toRestorable, toStorable } from '../record/storable.js'
import { oneLine } from '../text/format.js'
import { type Briefing, readBriefing } from './briefings.js'
import type { HandlerStart } from './handlers.js'
import type { Link } from './link-client.js'
import type { Mark, SentOutcome, SentWork } from './link-messages.js'
import { toolMarks } from './marks.js'
import { denial, failure, replayed, standIn } from './stand-ins.js'
import { controlOf } from './tool-controls.js'
import { withReach } from './tool-reach.js'
import { type CallOutcome, whenDone } from './when-done.js'

/** What the site of such a process knows of the running code. */
export interface Surroundings {
  rules: SightRules
  /** Those that it may be working for. */
  tokens(): string[]
  /** Undefined if the worker cannot listen. */
  linkOf(token: string): Link | undefined
  within<Result>(token: string, fn: () => Result): Result
}

const PROCESS = randomBytes(4).toString('hex')
const sendable = (value: unknown): unknown => toRestorable(value).value

/** The work of one process, as it is told to the worker. */
export class RemoteWork {
  readonly #around: Surroundings
  #frames = 0

  constructor(around: Surroundings) {
    this.#around = around
  }

  controlsTools(): boolean {
    return this.#briefings().some(({ controls }) => controls.length > 0)
  }

  /** A tool that nothing controls runs at once, as it would without us. For any other, the worker is asked first. */
  runHandler(start: HandlerStart, fn: () => unknown): unknown {
    const control = this.#briefings()
      .flatMap(({ controls }) => controls)
      .map((controls) => controlOf(controls, start.name))
      .find(Boolean)
    const refused = (): UserError =>
      new UserError(
        `The tool "${oneLine(start.name)}" ${control?.words}, and was called where no one running test could answer it, so it did not run.`,
      )
    const owner = this.#owner()
    if (!owner) return control ? failure(refused(), start) : fn()
    const { name, callId, by, moreArguments } = start
    const tool = { name, callId, by, arguments: sendable(start.arguments), moreArguments: moreArguments?.map(sendable) }
    const { opening, run } = this.#frame(owner, { tool, hasRun: !control }, () => withReach([], fn), start.errorOf)
    if (!control) {
      owner.link.send(opening)
      return run()
    }
    const answered = async (): Promise<unknown> => {
      const answer = await owner.link.ask(opening)
      if (answer && 'run' in answer) return run()
      if (!answer || !('outcome' in answer)) throw refused()
      const given = { name, arguments: null, sync: true as const, ...answer.outcome }
      if (answer.by === 'recording') return replayed(given, start)
      if (answer.by === 'mock') return standIn(() => playBack(given), start)
      return denial(messageOf(answer.outcome.error), start, () => {})
    }
    return standIn(answered, { returns: start.returns })
  }

  /** Has the worker note something for the case that the running code works for. */
  tell(...mark: Mark): void {
    const owner = this.#owner()
    owner?.link.send({ token: owner.token, mark })
  }

  /** Lets `vitest-runrecord/agent` reach the worker. */
  openBridge(): void {
    const mark = this.tell.bind(this)
    const prompt = (kind: 'files' | 'named', key: string, text: string): string => {
      mark(kind === 'files' ? 'promptFile' : 'promptText', key, text)
      const texts = this.#briefings()[0]?.prompts[kind] ?? {}
      return Object.hasOwn(texts, key) ? (texts[key] as string) : text
    }
    const bridge: Bridge = {
      root: process.cwd(),
      ...toolMarks,
      promptFile: (path, text) => prompt('files', path, text),
      promptText: (name, text) => prompt('named', name, text),
      promptMissing: (paths) => mark('promptMissing', paths),
      thread: (label, fn) => {
        const owner = this.#owner()
        if (!owner) return fn()
        const { opening, run } = this.#frame(owner, { thread: String(label) }, fn)
        owner.link.send(opening)
        return run()
      },
      evalValue: (value) => mark('evalValue', toStorable(value)),
      evalOutput: (value) => mark('evalOutput', toStorable(value)),
      retrieved: (ids) => mark('retrieved', ids),
      modelCall: (call) => mark('modelCall', sendable('url' in call ? { ...call, url: String(call.url) } : call)),
    }
    Object.assign(globalThis, { [BRIDGE]: bridge })
  }

  #briefings(): Briefing[] {
    return this.#around.tokens().map((token) => readBriefing(this.#around.rules, token))
  }

  #owner(): { token: string; link: Link } | undefined {
    const [token, other] = this.#around.tokens()
    const link = token !== undefined && other === undefined ? this.#around.linkOf(token) : undefined
    return link && { token: token as string, link }
  }

  /** Work gets a token of its own, so that the calls made inside it are known to be. */
  #frame<Result>(
    { token, link }: { token: string; link: Link },
    work: SentWork,
    fn: () => Result,
    errorOf?: HandlerStart['errorOf'],
  ) {
    const [id, inner] = [link.nextId(), `${token.split('.')[0]}.${PROCESS}.${++this.#frames}`]
    const isTool = 'tool' in work
    const yields: unknown[] = []
    const outcomeOf = (ending: CallOutcome): SentOutcome => ({
      ...(ending.stream && { yields }),
      ...('error' in ending
        ? { error: recordError(ending.error) }
        : { result: sendable(ending.stream ? ending.stream.returned : ending.result) }),
    })
    const end = (ending: CallOutcome): void => {
      const problem = 'result' in ending ? errorOf?.(ending.result) : undefined
      link.send({ id, left: isTool ? outcomeOf(ending) : {}, problem })
    }
    return {
      opening: { id, token, enter: work, inner },
      run: () => this.#around.within(inner, () => whenDone(fn, end, (value) => isTool && yields.push(sendable(value)))),
    }
  }
}
