import { UserError } from '../../errors/user-error.js'
import { isObject } from '../../json/raw.js'
import { checkOptions } from '../../options/check.js'
import { either, FLAG, type OptionRule, objectOf, TEXT, wholeBetween } from '../../options/rules.js'
import { EXEC_RULES } from '../options.js'

/** The options of `service`. Only `otlp` applies to an agent that is deployed already. */
export interface ServiceOptions {
  /** Variables to add to the test's own. `undefined` takes one away. `{port}` in a value stands for the port. */
  env?: Record<string, string | undefined>
  /** The folder to run in, from the project's root. */
  cwd?: string
  /** The port of a server that cannot be told one. By default it gets a free one as `PORT`. */
  port?: number
  /** A path that answers with a 2xx once it is ready, or a pattern that its log then matches. By default, an open port is enough. */
  ready?: string | RegExp
  /** Milliseconds that it may take to get ready; 60,000 by default. */
  timeout?: number
  /** As for `run.exec`, but on by default. Node processes are seen without it, and do not use it. */
  proxy?: boolean | Record<string, string>
  /** Reads its spans into the records. `port` and `host` say where to listen, and `timeout` how long a reply waits for them. */
  otlp?: boolean | { port?: number; host?: string; timeout?: number }
}

/** A server to start, or with a `url`, one that is running already. */
export interface ServiceSpec {
  /** What messages call it. */
  name: string
  command: string
  args: string[]
  url?: URL
  options: ServiceOptions
}

const PORT: OptionRule = ['a port from 1 to 65535', wholeBetween(1, 65535)]
const otlp = either(FLAG, objectOf({ port: PORT, host: TEXT, timeout: EXEC_RULES.timeout }))
const RULES: Record<keyof ServiceOptions, OptionRule> = {
  env: EXEC_RULES.env,
  cwd: EXEC_RULES.cwd,
  port: PORT,
  ready: [
    "a path such as '/health', or a regular expression",
    (value) => (typeof value === 'string' ? value.startsWith('/') : value instanceof RegExp),
  ],
  timeout: EXEC_RULES.timeout,
  proxy: EXEC_RULES.proxy,
  otlp,
}

/** The service that the arguments of `service` name. */
export function readService(first: unknown, second: unknown, third: unknown): ServiceSpec {
  const [args, given] = third === undefined && isObject(second) ? [[], second] : [second ?? [], third ?? {}]
  const command = first instanceof URL ? first.href : first
  if (typeof command !== 'string' || !command || !Array.isArray(args) || args.some((arg) => typeof arg !== 'string'))
    throw new UserError("service() takes a program and an array of strings, or a URL: service('python3', ['app.py']).")
  const url = (/^https?:\/\//i.test(command) && URL.parse(command)) || undefined
  checkOptions('service()', given, url ? { otlp } : RULES)
  const options = given as ServiceOptions
  if (url && options.otlp && !(isObject(options.otlp) && options.otlp.port))
    throw new UserError('service(): a deployed agent must know where to send its spans. Give otlp: { port: 4318 }.')
  return { name: url?.origin ?? [command, ...args].join(' '), command, args: [...args], url, options }
}
