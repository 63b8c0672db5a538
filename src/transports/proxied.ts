// A service's providers' variables lead to our proxy in every process of it but those of Node, which are seen directly.

/** Is set for a command whose providers' variables lead to our proxy. */
export const PROXIED = 'RUNRECORD_PROXIED'

/** Holds each such variable's two values. */
const SWITCH = 'RUNRECORD_PROXY_SWITCH'

type ProxiedVariables = Record<string, { proxy?: string; direct?: string }>

/** The variables that send a service to the proxy, and let its Node processes go back to `direct`. */
export function proxiedUnlessNode(proxied: Record<string, string>, direct: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const values = Object.entries(proxied).map(([name, proxy]) => [name, { proxy, direct: direct[name] }])
  return { ...proxied, [PROXIED]: '1', [SWITCH]: JSON.stringify(Object.fromEntries(values)) }
}

/** Switches the variables in `env`, apart from those that the service has set itself. */
export function switchProxy<Given extends NodeJS.ProcessEnv>(env: Given, to: 'proxy' | 'direct'): Given {
  for (const [name, values] of Object.entries<ProxiedVariables[string]>(JSON.parse(env[SWITCH] ?? '{}'))) {
    if (env[name] !== values[to === 'proxy' ? 'direct' : 'proxy']) continue
    if (values[to] === undefined) delete env[name]
    else Object.assign(env, { [name]: values[to] })
  }
  return env
}
