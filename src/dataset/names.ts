/** The fields of a row that have a meaning of their own. */
export const RESERVED = ['id', 'input', 'goal', 'expected', 'tags', 'annotations', 'tool_results']

const folded = new Map<string, string>()

/** A name without what people vary: case, padding, and how its words are joined. */
export function fold(name: string): string {
  // Every row of a dataset asks for the same few names.
  const plain =
    folded.get(name) ??
    name
      .normalize('NFKC')
      .replace(/[\u200b\ufeff]/g, '')
      .trim()
      .toLowerCase()
      .replace(/(?<=[^\s_-])[\s_-]+/g, '')
  folded.set(name, plain)
  return plain
}

/** Finds the schema's key, or else the reserved name, that a header or key stands for. */
export function nameFinder(keys: string[]): (written: string) => string | undefined {
  const known = new Map([...RESERVED, ...keys].map((key) => [fold(key), key]))
  const found = new Map<string, string | undefined>(keys.map((key) => [key, key]))
  return (written) => {
    if (!found.has(written)) found.set(written, known.get(fold(written)))
    return found.get(written)
  }
}

/** The key for a header that nothing else names: `Order ID` gives `order_id`, and `orderId` stays. */
export function columnKey(header: string): string {
  return /^\p{Lu}|\s/u.test(header) ? header.toLowerCase().replace(/\s+/g, '_') : header
}

/** Whether a document may keep its list of cases under this key. */
export const isListKey = (key: string): boolean => ['inputs', 'cases'].includes(fold(key))
