// An `.eval` file is a zip of JSON files: a header, and one file for each sample and epoch.
import { buffer } from 'node:stream/consumers'
import { crc32, inflateRawSync } from 'node:zlib'
import { Decompress } from 'fzstd'
import yauzl, { type Entry, type ZipFile } from 'yauzl'
import { isUserError, UserError } from '../../../errors/user-error.js'
import { isTooDeep, MAX_JSON_DEPTH } from '../../../json/raw.js'
import { messageOf } from '../../../record/storable.js'
import { oneLine } from '../../../text/format.js'
import { byteSize, placeOf } from '../../../text/read-file.js'
import { withoutNaN } from '../../json-values.js'
import { UnknownFormatError } from '../unknown.js'

/** A string holds little more than this. */
const MAX_ENTRY_BYTES = 500 * 2 ** 20
const [STORED, DEFLATE, ZSTD] = [0, 8, 93]

/** Node 20's zlib has no zstd, and that of later versions stops after the first frame. */
function unpackZstd(packed: Buffer, size: number): Buffer {
  const bytes = Buffer.alloc(size)
  let at = 0
  // Data past the stated size makes `set` throw.
  const stream = new Decompress((chunk) => {
    bytes.set(chunk, at)
    at += chunk.length
  })
  stream.push(packed, true)
  return bytes
}

async function textOf(zip: ZipFile, entry: Entry): Promise<string> {
  const { compressionMethod: method, uncompressedSize: size } = entry
  if (size > MAX_ENTRY_BYTES) throw new Error(`it is over the limit of ${byteSize(MAX_ENTRY_BYTES)}`)
  if (![STORED, DEFLATE, ZSTD].includes(method)) throw new Error(`it is packed with the unknown method ${method}`)
  const packed = await buffer(await zip.openReadStreamPromise(entry, { decodeFileData: false }))
  const bytes =
    method === STORED
      ? packed
      : method === ZSTD
        ? unpackZstd(packed, size)
        : inflateRawSync(packed, { maxOutputLength: size + 1 })
  if (crc32(bytes) !== entry.crc32) throw new Error('its checksum is wrong')
  const text = withoutNaN(bytes.toString())
  if (isTooDeep(text)) throw new Error(`its JSON nests deeper than the limit of ${MAX_JSON_DEPTH} levels`)
  return text
}

/** Gives `take` each sample of an `.eval` file as a JSON log of its own, with the name of its entry. */
export async function readArchive(
  file: string,
  take: (log: unknown, text: string, entry: string) => void,
): Promise<void> {
  let place = 'the list of entries at its end'
  let zip: ZipFile | undefined
  try {
    zip = await yauzl.openPromise(file, { autoClose: false })
    // Inspect appends a sample again when it changes, and the last one counts.
    const entries = new Map<string, Entry>()
    for await (const entry of zip.eachEntry()) entries.set(entry.fileName, entry)
    // A log that is still running, or was killed, has only the header that it began with.
    const first = entries.get('header.json') ?? entries.get('_journal/start.json')
    if (!first) throw new UnknownFormatError(`${placeOf(file)} is a zip file, and no Inspect log. Unpack it first.`)
    place = first.fileName
    const header = JSON.parse(await textOf(zip, first))
    const samples = [...entries.values()].filter(({ fileName }) => /^samples\/.*\.json$/.test(fileName))
    if (samples.length === 0) take(header, '', place)
    for (const entry of samples) {
      place = entry.fileName
      const text = await textOf(zip, entry)
      take({ ...header, samples: [JSON.parse(text)] }, `{"samples":[${text}]}`, place)
    }
  } catch (error) {
    if (isUserError(error)) throw error
    throw new UserError(
      `${placeOf(file)} is cut or damaged: ${oneLine(place)} cannot be read (${oneLine(messageOf(error), 200)}). Copy the log again.`,
    )
  } finally {
    zip?.close()
  }
}
