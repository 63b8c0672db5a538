import { createReadStream } from 'node:fs'
import { UserError } from '../errors/user-error.js'
import { decoderFor, firstBadLine } from '../text/decode.js'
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

async function* chunksOf(file: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(file, { highWaterMark: 2 ** 20 })
  } catch (error) {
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
    decoder ??= decoderFor(chunk, refuserOf(file))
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
