import { closeSync, constants, existsSync, openSync, readSync } from 'node:fs'
import { orUndefined } from '../errors/or-undefined.js'
import { isObject } from '../json/raw.js'
import { checkVersion, damaged } from './files.js'

/** A file's bytes in flat memory, unless it is a link. The buffer is used again for the next chunk. */
export function* chunksOf(path: string): Generator<Buffer> {
  const fd = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW)
  try {
    const buffer = Buffer.allocUnsafe(1 << 16)
    for (let size = readSync(fd, buffer); size > 0; size = readSync(fd, buffer)) yield buffer.subarray(0, size)
  } finally {
    closeSync(fd)
  }
}

/** A file's whole lines, about `size` bytes at a time. The buffer is used again for the next block. */
function* blocksOf(path: string, size: number): Generator<Buffer> {
  if (!existsSync(path)) return
  const fd = openSync(path, 'r')
  try {
    let buffer = Buffer.allocUnsafe(size)
    let filled = 0
    for (;;) {
      if (filled === buffer.length) buffer = Buffer.concat([buffer], filled * 2)
      const read = readSync(fd, buffer, filled, buffer.length - filled, null)
      if (read === 0) return
      filled += read
      const end = buffer.lastIndexOf(10, filled - 1)
      if (end === -1) continue
      yield buffer.subarray(0, end + 1)
      filled = buffer.copy(buffer, 0, end + 1, filled)
    }
  } finally {
    closeSync(fd)
  }
}

/** A file's lines, in flat memory. A last line with no newline was torn, and is dropped. */
export function* linesOf(path: string): Generator<string> {
  // V8 takes fresh pages for each string of more than 128 KB, which is much slower.
  for (const block of blocksOf(path, 1 << 16)) yield* block.toString('utf8', 0, block.length - 1).split('\n')
}

/**
 * The objects of one of our JSONL files. A line that is not one, that `looksRight` refuses or that a newer release
 * wrote goes to `onDamage`.
 */
export function* rowsOf<Row>(
  path: string,
  looksRight: (row: Record<string, unknown>) => boolean,
  onDamage: (error: Error) => void,
): Generator<Row> {
  let number = 0
  for (const line of linesOf(path)) {
    number++
    const row: unknown = orUndefined(() => JSON.parse(line))
    if (row === undefined && line.trim() === '') continue
    try {
      if (isObject(row) && 'format_version' in row) checkVersion(row.format_version, `${path}:${number}`)
      if (!isObject(row) || !looksRight(row)) throw damaged(`${path}:${number}`, 'the line is not a valid row')
    } catch (error) {
      onDamage(error as Error)
      continue
    }
    yield row as Row
  }
}
