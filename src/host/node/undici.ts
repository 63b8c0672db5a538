// undici hands a reply to a handler, which has one set of methods up to version 6 and another from version 7.
import { subscribe } from 'node:diagnostics_channel'

// biome-ignore lint/suspicious/noExplicitAny: the methods differ in what they take
type Methods = Record<string, ((...args: any[]) => unknown) | undefined>
type Headers = Record<string, string | string[] | undefined>

/** Is told what a handler is told, just before it. */
export interface HandlerListener {
  start?(abort: (reason: Error) => void): void
  respond(status: number, header: (name: string) => string | undefined): void
  /** True keeps the bytes coming even if the handler has enough for now. */
  chunk(bytes: Uint8Array): boolean | undefined
  end(error?: unknown): void
}

function rawHeader(raw: readonly unknown[], wanted: string): string | undefined {
  for (let at = 0; at < raw.length; at += 2) {
    const name = raw[at] as string | Buffer
    if (name.length === wanted.length && String(name).toLowerCase() === wanted) return String(raw[at + 1])
  }
  return undefined
}

/** Lets `listener` hear all that `handler` does. */
export function listenToHandler(handler: object, listener: HandlerListener): void {
  const methods = handler as Methods
  const before = <Args extends unknown[]>(name: string, hear: (...args: Args) => unknown): void => {
    const original = methods[name]
    methods[name] = function (this: unknown, ...args: Args) {
      const wantsMore = hear(...args) === true
      const result = original?.apply(this, args)
      return wantsMore || result
    }
  }
  const respond: HandlerListener['respond'] = (status, header) =>
    void (status >= 200 && listener.respond(status, header))
  if (methods.onRequestStart) {
    before('onRequestStart', (control: Methods) => listener.start?.((reason) => control.abort?.(reason)))
    before('onResponseStart', (_, status: number, all: Headers) => respond(status, (name) => all[name]?.toString()))
    before('onResponseData', (_, bytes: Uint8Array) => void listener.chunk(bytes))
    before('onResponseEnd', () => listener.end())
    before('onResponseError', (_, error) => listener.end(error))
  } else {
    before('onConnect', (abort: (reason: Error) => void) => listener.start?.(abort))
    before('onHeaders', (status: number, raw: unknown[]) => respond(status, (name) => rawHeader(raw, name)))
    before('onData', listener.chunk)
    before('onComplete', () => listener.end())
    before('onError', listener.end)
  }
}

/** Gives a handler a whole reply, as if a server had sent it. */
export function answerHandler(handler: object, status: number, headers: Record<string, string>, body: Buffer): void {
  const methods = handler as Methods
  const rawHeaders = Object.entries(headers).flatMap((pair) => pair.map((text) => Buffer.from(text)))
  const control = { aborted: false, paused: false, rawHeaders, rawTrailers: [], pause() {}, resume() {}, abort }
  function abort(reason: unknown): void {
    if (!control.aborted) failHandler(handler, reason)
    control.aborted = true
  }
  const steps: [string, ...unknown[]][] = methods.onRequestStart
    ? [
        ['onRequestStart', control, {}],
        ['onResponseStart', control, status, headers, ''],
        ['onResponseData', control, body],
        ['onResponseEnd', control, {}],
      ]
    : [
        ['onConnect', abort],
        ['onHeaders', status, rawHeaders, () => {}, ''],
        ['onData', body],
        ['onComplete', []],
      ]
  for (const [name, ...args] of steps) if (!control.aborted) methods[name]?.(...args)
}

/** Ends a handler's request, or one of undici's own request objects, with an error. */
export function failHandler(handler: object, error: unknown): void {
  const methods = handler as Methods
  if (methods.onError) methods.onError(error)
  else methods.onResponseError?.(...(methods.onResponseError.length > 1 ? [null, error] : [error]))
}

/** The prototype that has the `dispatch` of Node's own undici, or of the copy that took its place. */
export function globalDispatcherClass(): object | undefined {
  const [older, newer] = [1, 2].map((version) =>
    Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`)),
  )
  let owner: object | null = (newer ?? older ?? null) && Object.getPrototypeOf(newer ?? older)
  while (owner && !Object.hasOwn(owner, 'dispatch')) owner = Object.getPrototypeOf(owner)
  return owner ?? undefined
}

/** A request as any copy of undici announces it, just before it is queued. */
export interface AnnouncedRequest {
  origin: string | URL
  path: string
  method: string
  upgrade?: string | null
}

/** Calls `listener` for each request of each copy of undici, bundled ones too. */
export function onUndiciRequest(listener: (request: AnnouncedRequest) => void): void {
  subscribe('undici:request:create', (message) => listener((message as { request: AnnouncedRequest }).request))
}
