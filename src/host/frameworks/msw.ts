import { isObject } from '../../json/raw.js'
import { hookFetchAfter } from '../../transports/fetch.js'
import type { Hook } from './hook.js'
import { afterCall } from './hook.js'

/** MSW's `listen()` puts its own `fetch` in place of ours, and answers without calling ours. */
export const msw: Hook = {
  package: 'msw',
  file: /^lib\/node\/index\.[cm]?js$/,
  names: ['setupServer'],
  loses: 'model calls that it mocks may be missing',
  wrap: afterCall((server) => {
    if (isObject(server)) hookFetchAfter(server, 'listen')
  }),
}
