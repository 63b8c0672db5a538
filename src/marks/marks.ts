// What an agent's own code can say about itself. This file ships in production, so what it imports is small and needs no Node.
import { decodeText } from '../text/decode.js'
import { bridge, type DescribedCall, type WireCall } from './bridge.js'

/**
 * Wraps a tool's handler so that its first argument is recorded as `arguments_received`, with its result, error
 * and timing, and so that a policy or a mock can stand in for it. Wrap the function that runs after your own parsing.
 */
export function tool<Handler extends (...args: never[]) => unknown>(name: string, handler: Handler): Handler {
  if (typeof name !== 'string' || typeof handler !== 'function') {
    throw new TypeError("tool() takes the tool's name and its handler: tool('lookup_order', (args) => ...)")
  }
  bridge()?.toolWrapped?.(name)
  return new Proxy(handler, {
    apply(target, self, args) {
      const run = (): unknown => Reflect.apply(target, self, args)
      const recorder = bridge()
      return recorder ? recorder.tool(name, args, run, target) : run()
    },
  })
}

/** The folder of the module that called `prompt`. */
function callerFolder(): string | undefined {
  const frame = new Error().stack?.split('\n')[4] ?? ''
  const file = /(file:\/\/\/.*?|(?:[A-Za-z]:)?[\\/].*?):\d+:\d+\)?$/.exec(frame)?.[1]
  const path = file?.startsWith('file:') ? process.getBuiltinModule('node:url').fileURLToPath(file) : file
  return path && process.getBuiltinModule('node:path').dirname(path)
}

function findPrompt(path: string | URL): string {
  if (typeof path !== 'string') return process.getBuiltinModule('node:url').fileURLToPath(path)
  const { resolve } = process.getBuiltinModule('node:path')
  const { existsSync } = process.getBuiltinModule('node:fs')
  const folders = [process.cwd(), bridge()?.root, callerFolder()].filter((folder) => folder !== undefined)
  // `./` and `../` read as they do in an import.
  if (/^\.\.?[\\/]/.test(path)) folders.reverse()
  const tried = [...new Set(folders.map((folder) => resolve(folder, path)))]
  const found = tried.find((file) => existsSync(file))
  if (found) return found
  bridge()?.promptMissing(tried)
  throw new Error(`prompt(${JSON.stringify(path)}) found no such file. It tried ${tried.join(' and ')}.`)
}

/**
 * A prompt file's text. In an eval its hash becomes the record's `prompt_version`. A relative path is tried from
 * the working directory and from the calling module's folder, the latter first if it starts with `./` or `../`.
 */
export function prompt(path: string | URL): string {
  const file = findPrompt(path)
  const bytes = process.getBuiltinModule('node:fs').readFileSync(file)
  const text = decodeText(
    bytes,
    (problem, line) => new Error(`The prompt ${file}${line ? `:${line}:` : ''} ${problem}`),
  )
  return bridge()?.promptFile(file, text) ?? text
}

/** Marks a text in code as a prompt, which `runrecord optimize` may rewrite. It returns the text. */
export function optimizable(name: string, text: string): string {
  return bridge()?.promptText(name, text) ?? text
}

/** Runs `fn` as a sub-agent. The model and tool calls that it makes carry its thread. */
export function thread<Result>(label: string, fn: () => Result): Result {
  const recorder = bridge()
  return recorder ? recorder.thread(label, fn) : fn()
}

/** Records what the user asked, and returns it. */
export function evalValue<Value>(value: Value): Value {
  bridge()?.evalValue(value)
  return value
}

/** Records what the user saw, and returns it. The last one is the record's final message. */
export function evalOutput<Value>(value: Value): Value {
  bridge()?.evalOutput(value)
  return value
}

/** Records the ids of the source documents that the agent was given. */
export function retrieved(ids: string | Iterable<string | number>): void {
  bridge()?.retrieved(typeof ids === 'string' ? [ids] : Array.from(ids, String))
}

/** Adds a model call that came over a transport the recorder cannot see, such as gRPC or a WebSocket. */
export function recordModelCall(call: DescribedCall | WireCall): void {
  bridge()?.modelCall(call)
}
