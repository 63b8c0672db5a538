import { hookGlobalDispatcher, recordingDispatch } from '../../transports/undici.js'
import type { Hook } from './hook.js'

/** The `undici` package. Its agents, pools and clients all inherit one `dispatch`. */
export const undici: Hook = {
  package: 'undici',
  file: /^lib\/(?:dispatcher\/)?dispatcher-base\.js$/,
  entry: /^index\.js$/,
  names: ['DispatcherBase.dispatch'],
  loses: 'model calls through its own dispatchers are gaps',
  wrap(original) {
    hookGlobalDispatcher()
    return recordingDispatch(original)
  },
}
