// Reads the parts of a report file. The index stands before the page's script, and the records after it.
import type { Review } from '../../../../src/store/review.js'
import { searchTextOf } from '../../search-text.js'
import type { Compared, ReportHead, Row } from '../../types.js'
import { inOrder, type ReportData, readCase, readCases } from './source.js'

/** A part that something follows has been parsed to its end. */
const partsNamed = (name: string): HTMLElement[] =>
  [...document.querySelectorAll<HTMLElement>(`script[data-part=${name}]`)].filter((part) => part.nextSibling)
const valuesOf = <Value>(name: string): Value[] => partsNamed(name).map((part) => JSON.parse(part.textContent ?? ''))

function fromBase64(text = ''): Uint8Array<ArrayBuffer> {
  const binary = atob(text)
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
  return bytes
}

async function bytesOf(block: HTMLElement): Promise<Uint8Array<ArrayBuffer>> {
  const stored = fromBase64(block.textContent ?? '')
  if (!('deflated' in block.dataset)) return stored
  const inflated = new Response(stored).body?.pipeThrough(new DecompressionStream('deflate-raw'))
  return new Uint8Array(await new Response(inflated).arrayBuffer())
}

/** What `find` gives as soon as the parser has got that far; undefined if the file ends first. */
async function whenParsed<Found>(find: () => Found | undefined): Promise<Found | undefined> {
  while (document.readyState === 'loading' && find() === undefined) await new Promise((next) => setTimeout(next, 10))
  return find()
}

async function omitted(): Promise<number> {
  const end = await whenParsed(() => valuesOf<{ omitted: number }>('end')[0])
  if (!end) throw new Error('This file is cut short. Download it again, or write it anew with `runrecord report`.')
  return end.omitted
}

async function readSearchTexts(): Promise<Map<string, string>> {
  await omitted()
  const texts = new Map<string, string>()
  for (const block of partsNamed('records')) {
    for (const [id, { attempts }] of readCases(await bytesOf(block), ({ side }) => side === 'run')) {
      try {
        texts.set(id, searchTextOf(attempts.map(({ record }) => record)))
      } catch {
        // A damaged record is reported on its own page, and its case is still found by its row.
      }
    }
  }
  return texts
}

/** The run that this file holds. */
export function embeddedSource(): ReportData {
  const [{ head, review }] = valuesOf('head') as [{ head: ReportHead; review?: Review }]
  const blocks = new Map<string, HTMLElement>()
  let indexed = 0
  let texts: Promise<Map<string, string>> | undefined
  const blockOf = (key: string): HTMLElement | undefined => {
    for (const part of partsNamed('records').slice(indexed)) {
      for (const held of JSON.parse(new TextDecoder().decode(fromBase64(part.dataset.keys)))) blocks.set(held, part)
      indexed++
    }
    return blocks.get(key)
  }
  return {
    ...head,
    review,
    rows: inOrder(valuesOf<Row[]>('rows').flat()),
    omitted,
    searchTexts: () => (texts ??= readSearchTexts()),
    compared: partsNamed('compared').length > 0 ? async () => valuesOf('compared')[0] as Compared : undefined,
    async records(id, side) {
      const block = await whenParsed(() => blockOf(`${side}:${id}`))
      if (block) return readCase(await bytesOf(block), id, side)
      await omitted()
      return { attempts: [], problems: [], omitted: true }
    },
  }
}
