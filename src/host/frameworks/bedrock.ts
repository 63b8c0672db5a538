import { evalFile } from '../../attempt/eval-file.js'
import { isObject } from '../../json/raw.js'
import { mayGoOut } from '../../plan/answer-plan.js'
import { recordRequestsOf, type Sign } from '../../transports/aws.js'
import type { Hook } from './hook.js'
import { beforeCall } from './hook.js'

const STAND_IN = { accessKeyId: 'replay', secretAccessKey: 'replay' }

/** The AWS SDK does not use `fetch`. Each client sends through its `requestHandler`, HTTP/2 unless told otherwise. */
export const bedrock: Hook = {
  package: '@aws-sdk/client-bedrock-runtime',
  file: /^dist-cjs\/index\.js$|^dist-es\/BedrockRuntimeClient\.js$/,
  names: ['BedrockRuntimeClient.send'],
  loses: 'its model calls are neither recorded nor replayed',
  wrap: beforeCall((_, client) => {
    const config = isObject(client) && isObject(client.config) ? client.config : {}
    const answers = evalFile()?.plan.answers
    const signer = config.signer as () => Promise<{ sign: Sign }>
    recordRequestsOf(config.requestHandler, async (request) => (await signer()).sign(request))
    // Older releases know no API key, and would look for credentials that a replay does not need.
    if (answers && !mayGoOut(answers, 'judge')) config.credentials = async () => STAND_IN
  }),
}
