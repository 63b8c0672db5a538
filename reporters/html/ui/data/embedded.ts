// Reads the parts of a report file. The page starts before the browser has parsed them all.
import type { Review } from '../../../../src/store/review.js'
import type { Head, Row } from '../../types.js'
import { inOrder, readCase, type Source } from './source.js'

const isParsed = (part: Element): boolean => part.nextSibling !== null
const partsNamed = (name: string) => [...document.querySelectorAll<HTMLElement>(`[data-part=${name}]`)].filter(isParsed)

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binary = atob(text)
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at)
  return bytes
}

function inflate(part: Element): Response {
  const stream = new Blob([fromBase64(part.textContent ?? '')]).stream()
  return new Response(stream.pipeThrough(new DecompressionStream('deflate-raw')))
}

/** What `find` gives as soon as the parser has got that far; undefined if the file ends first. */
async function whenParsed<Found>(find: () => Found | undefined): Promise<Found | undefined> {
  while (document.readyState === 'loading' && find() === undefined) await new Promise((next) => setTimeout(next, 10))
  return find()
}

async function partNamed<Value>(name: string): Promise<Value> {
  const part = await whenParsed(() => partsNamed(name)[0])
  if (!part) throw new Error('This file is cut short. Download it again, or write it anew with `runrecord report`.')
  return inflate(part).json()
}

/** The run that this file holds. */
export async function embeddedSource(): Promise<Source> {
  const { head, review } = await partNamed<{ head: Head; review?: Review }>('head')
  const rows = await Promise.all(partsNamed('rows').map((part): Promise<Row[]> => inflate(part).json()))
  const blocks = new Map<string, HTMLElement>()
  let indexed = 0
  const blockOf = (key: string): HTMLElement | undefined => {
    for (const part of partsNamed('records').slice(indexed)) {
      for (const held of JSON.parse(new TextDecoder().decode(fromBase64(part.dataset.keys ?? ''))))
        blocks.set(held, part)
      indexed++
    }
    return blocks.get(key)
  }
  const omitted = async () => (await partNamed<{ omitted: number }>('end')).omitted
  return {
    ...head,
    review,
    rows: inOrder(rows.flat()),
    omitted,
    compared: partsNamed('compared').length > 0 ? () => partNamed('compared') : undefined,
    async records(id, side) {
      const block = await whenParsed(() => blockOf(`${side}:${id}`))
      if (block) return readCase(new Uint8Array(await inflate(block).arrayBuffer()), id, side)
      await omitted()
      return { attempts: [], problems: [], omitted: true }
    },
  }
}
