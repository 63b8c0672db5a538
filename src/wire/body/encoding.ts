/**
 * A body without its `Content-Encoding`, as far as it has come. Undefined if the encoding is unknown here, the bytes
 * are damaged, or they come to more than `limit`.
 */
export function decompress(bytes: Uint8Array, encoding: string | null | undefined, limit: number): Buffer | undefined {
  const name = encoding?.trim().toLowerCase() || 'identity'
  if (name === 'identity') return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)
  const { constants, unzipSync, brotliDecompressSync, zstdDecompressSync } = process.getBuiltinModule('node:zlib')
  const maxOutputLength = limit
  try {
    if (name === 'br')
      return brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH })
    if (name === 'zstd') return zstdDecompressSync(bytes, { maxOutputLength })
    return unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH })
  } catch {
    return undefined
  }
}
