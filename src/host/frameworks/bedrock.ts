import { isObject } from '../../json/raw.js'
import { recordRequestsOf } from '../../transports/aws.js'
import { intercept } from '../../transports/intercept.js'
import type { Hook } from './hook.js'

/** The AWS SDK does not use `fetch`. Each client sends through its `requestHandler`, HTTP/2 unless told otherwise. */
export const bedrock: Hook = {
  package: '@aws-sdk/client-bedrock-runtime',
  file: /^dist-cjs\/index\.js$|^dist-es\/BedrockRuntimeClient\.js$/,
  names: ['BedrockRuntimeClient.send'],
  loses: 'its model calls are neither recorded nor replayed',
  wrap: (original) =>
    intercept(original, (call, args, client) => {
      if (isObject(client) && isObject(client.config)) recordRequestsOf(client.config.requestHandler)
      return call(args)
    }),
}
