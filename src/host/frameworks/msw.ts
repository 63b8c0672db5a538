import { isObject } from '../../json/raw.js'
import { hookFetchAfter } from '../../transports/fetch.js'
import { intercept } from '../../transports/intercept.js'
import type { Hook } from './hook.js'

/** MSW's `listen()` puts its own `fetch` in place of ours, and answers without calling ours. */
export const msw: Hook = {
  package: 'msw',
  file: /^lib\/node\/index\.[cm]?js$/,
  names: ['setupServer'],
  loses: 'model calls that it mocks may be missing',
  wrap: (original) =>
    intercept(original, (call, args) => {
      const server = call(args)
      if (isObject(server)) hookFetchAfter(server, 'listen')
      return server
    }),
}
