// An OTLP/HTTP endpoint, as in https://opentelemetry.io/docs/specs/otlp/#otlphttp.

import { isTooDeep } from '../json/raw.js'
import { messageOf } from '../record/storable.js'
import { decodeOtlpProtobuf } from '../traces/otlp/protobuf.js'
import { listen, readAll, refuse } from '../transports/loopback.js'
import { decompress } from '../wire/body/encoding.js'
import { type LiveTrace, MAX_EVENT_BYTES } from './live-trace.js'

/** Where one command sends its spans. */
export interface Receiver {
  /** The variables that send the command's exporter here. */
  env: Record<string, string>
  close(): void
}

/** Feeds `trace` with the spans that arrive. `onExport` is told of each export, with why it was refused if it was. */
export async function receiveSpans(
  trace: Pick<LiveTrace, 'push' | 'lose'>,
  onExport: (problem?: string) => void,
  at?: { port?: number; host?: string },
): Promise<Receiver> {
  const { port, close } = await listen(async (request, response) => {
    const isJson = /json/i.test(request.headers['content-type'] ?? '')
    const signal = request.method === 'POST' && /^\/v1\/(traces|metrics|logs)\/?(?:\?|$)/.exec(request.url ?? '')?.[1]
    if (!signal) return refuse(response, 404, 'Send spans with POST to /v1/traces.')
    const sent = await readAll(request, MAX_EVENT_BYTES)
    // Metrics are accepted and dropped, so that their exporters do not retry.
    if (signal !== 'metrics') {
      try {
        const body = sent && decompress(sent, request.headers['content-encoding'], MAX_EVENT_BYTES)
        if (!body) throw new Error(`it is over ${MAX_EVENT_BYTES / 2 ** 20} MiB, or cannot be decompressed`)
        const text = isJson ? body.toString() : ''
        if (isTooDeep(text)) throw new Error('it nests too deeply')
        // Of logs, only those with a call's content matter.
        if (signal === 'traces' || body.includes('gen_ai.'))
          trace.push(isJson ? JSON.parse(text) : decodeOtlpProtobuf(body, signal === 'logs'), text, body.length)
      } catch (error) {
        const problem = `An export of ${signal === 'logs' ? 'logs' : 'spans'} was refused: ${messageOf(error)}`
        trace.lose()
        onExport(problem)
        return refuse(response, 400, problem)
      }
      if (signal === 'traces') onExport()
    }
    response.writeHead(200, { 'content-type': isJson ? 'application/json' : 'application/x-protobuf' })
    response.end(isJson ? '{}' : '')
  }, at)
  const url = `http://127.0.0.1:${port}`
  const env = {
    OTEL_TRACES_EXPORTER: 'otlp',
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/v1/traces`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'http/protobuf',
    // The usual five seconds would lose most spans of a command that is killed.
    OTEL_BSP_SCHEDULE_DELAY: '200',
    OTEL_BLRP_SCHEDULE_DELAY: '200',
  }
  return { env, close }
}
