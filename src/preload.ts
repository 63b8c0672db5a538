// The first code of each Node process and worker thread that a case starts.
import { getEnvironmentData, isMainThread } from 'node:worker_threads'
import { type Introduction, remoteSite } from './boundary/remote-site.js'
import { hookFrameworks } from './host/frameworks/install.js'
import { hookImportsByFile } from './host/frameworks/loaders.js'
import { hookTransports } from './transports/install.js'
import { INTRODUCTION } from './transports/processes.js'
import { switchProxy } from './transports/proxied.js'

// The plugin takes these from here, which spares the package another copy of every hook.
export { footerFor, withFooter } from './host/frameworks/footer.js'

/** Brings this process into the sight of a run. */
export function join(introduction: Introduction): void {
  if (isMainThread) switchProxy(process.env, 'direct')
  const site = remoteSite(introduction)
  hookTransports(site)
  site.work?.openBridge()
  hookFrameworks()
}

const given = isMainThread ? process.env[INTRODUCTION] : getEnvironmentData(INTRODUCTION)
// A Node that is older than this package needs lacks this, and must run all the same.
if (typeof given === 'string' && 'getBuiltinModule' in process && 'parse' in URL) join(JSON.parse(given))
// After `module.register`, which tsx calls, a thread of Node's own reads the ES modules. It loads this file too.
else if (!isMainThread && process.env[INTRODUCTION]) hookImportsByFile()
