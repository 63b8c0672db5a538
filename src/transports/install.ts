import { syncBuiltinESMExports } from 'node:module'
import { type Site, setSite } from '../boundary/site.js'
import { hookFetch } from './fetch.js'
import { hookHttp, hookHttp2 } from './http.js'
import { hookProcesses } from './processes.js'
import { hookServers } from './servers.js'
import { hookUndici } from './undici.js'

/** Sends this process's crossings to `site` from now on. Call it before any of the user's code, which may keep `fetch`. */
export function hookTransports(site: Site): void {
  if (setSite(site)) {
    for (const hook of [hookUndici, hookHttp, hookHttp2, hookServers, hookProcesses]) hook()
    syncBuiltinESMExports()
  }
  hookFetch()
}
