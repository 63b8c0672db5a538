import { traceReader } from '../../../src/traces/formats.js'

/** One record from OTLP/JSON exports, as a command's span receiver builds it. */
export function recordOfExports(exports) {
  const reader = traceReader('otlp')
  for (const one of exports) reader.push(one, '')
  return reader.record()
}
