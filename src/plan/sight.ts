// What the user has declared of hosts and programs, and how the processes of one run find each other.

/** `model` is a provider, `agent` the user's own service that calls one, and `no-model` anything else. */
export type HostKind = 'model' | 'agent' | 'no-model'

/** Whether a program reaches a model. */
export type ProgramKind = 'model' | 'no-model'

/** What a transport must know of the run, in whatever process it is. */
export interface SightRules {
  /** A private folder for the run's sockets, and for notes on which servers are in sight. Empty outside a run. */
  folder: string
  /** Whether no request may reach a provider. */
  sealed: boolean
  /** By `host:port`, `host` or `*.domain`. */
  hosts: Record<string, HostKind>
  /** By the name of the program's file. */
  programs: Record<string, ProgramKind>
}

/** What the user has declared a URL's host to be. The most exact name wins. */
export function declaredHost({ hosts }: SightRules, { host, hostname, port }: URL): HostKind | undefined {
  if (Object.keys(hosts).length === 0) return undefined
  const aliases = isLoopback(hostname) ? ['localhost', '127.0.0.1'] : []
  const names = [host, ...aliases.map((alias) => `${alias}:${port}`), hostname, ...aliases]
  const name =
    names.find((one) => Object.hasOwn(hosts, one)) ??
    Object.keys(hosts).find((one) => one.startsWith('*.') && hostname.endsWith(one.slice(1)))
  return name === undefined ? undefined : hosts[name]
}

/** Whether a host name means this machine. */
export function isLoopback(hostname: string): boolean {
  return /^(?:127\.\d+\.\d+\.\d+|(?:.+\.)?localhost|0\.0\.0\.0|\[::1?\])$/.test(hostname)
}
