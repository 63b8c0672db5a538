import { createReadStream } from 'node:fs'
import { isUserError, UserError } from '../errors/user-error.js'
import { messageOf } from '../record/storable.js'
import { firstBadLine, unicodeEncodingOf } from '../text/decode.js'
import { byteSize, placeOf, refuserOf } from '../text/read-file.js'

/** The most characters in one line of a trace, or in one JSON value that spans lines. */
export const MAX_TRACE_LINE = 128 * 2 ** 20

/** The refusal of a line or value over `MAX_TRACE_LINE`. */
export function tooLong(file: string, line: number): UserError {
  return new UserError(
    `${placeOf(file, line)}: one event is over the limit of ${byteSize(MAX_TRACE_LINE)}. ` +
      'Write the trace as JSON Lines, with one event or one small export a line.',
  )
}

/** Codex packs its older rollouts with zstd, which Node 20's zlib lacks. */
async function* unpacked(file: string): AsyncGenerator<Buffer> {
  const { Decompress } = await import('fzstd')
  const ready: Buffer[] = []
  const stream = new Decompress((chunk) => void (chunk.length > 0 && ready.push(Buffer.from(chunk))))
  const push = (packed: Uint8Array, isLast: boolean): Buffer[] => {
    try {
      stream.push(packed, isLast)
    } catch (error) {
      throw new UserError(`${placeOf(file)} is cut or damaged (${messageOf(error)}). Copy the file again.`)
    }
    return ready.splice(0)
  }
  // Small steps, since a few bytes can unpack to very many.
  for await (const packed of createReadStream(file, { highWaterMark: 2 ** 12 })) yield* push(packed, false)
  yield* push(new Uint8Array(), true)
}

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    // Each read allocates a whole chunk. With large ones, a folder of small files keeps the garbage collector busy.
    yield* /\.zst$/i.test(file) ? unpacked(file) : createReadStream(file)
  } catch (error) {
    if (isUserError(error)) throw error
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ENOENT') throw new UserError(`${placeOf(file)} does not exist. Check the path.`)
    if (code === 'EISDIR') throw new UserError(`${placeOf(file)} is a folder. Name a trace file in it.`)
    throw new UserError(`${placeOf(file)} cannot be read (${code}).`)
  }
}

/** A UTF-8 or UTF-16 file's lines, a batch for each chunk read. A character cut off by the file's end is dropped. */
export async function* linesOf(file: string): AsyncGenerator<string[]> {
  let decoder: TextDecoder | undefined
  let rest = ''
  let count = 0
  let afterReturn = false
  for await (const chunk of chunksOf(file)) {
    decoder ??= new TextDecoder(unicodeEncodingOf(chunk, refuserOf(file)), { fatal: true })
    let text: string
    try {
      text = decoder.decode(chunk, { stream: true })
    } catch {
      const line = count + firstBadLine(chunk, decoder.encoding)
      throw new UserError(`${placeOf(file, line)}: the text is not UTF-8 or UTF-16. Save the trace as UTF-8 JSON.`)
    }
    const lines = (afterReturn ? text.replace(/^\n/, '') : text).split(text.includes('\r') ? /\r\n|\r|\n/ : '\n')
    afterReturn = text.endsWith('\r')
    lines[0] = rest + lines[0]
    if (lines[0].length > MAX_TRACE_LINE) throw tooLong(file, count + 1)
    rest = lines.pop() ?? ''
    count += lines.length
    yield lines
  }
  yield [rest]
}
