// Seeded ways to damage stored bytes and values.

const ODD = [null, 0, -1, 1e308, 0.5, '', 'x', '__proto__', 'constructor', true, [], [null], {}, { toString: 1 }]

function placesIn(value, path = []) {
  const inner = typeof value === 'object' && value !== null ? Object.keys(value) : []
  return [path, ...inner.flatMap((key) => placesIn(value[key], [...path, key]))]
}

/** A copy of a JSON value in which one part is replaced, or with `remove`, may also be gone or be `__proto__`. */
export function reshape(value, random, remove = true) {
  const holder = { value: structuredClone(value) }
  const path = ['value', ...random.pick(placesIn(value))]
  const parent = path.slice(0, -1).reduce((inner, key) => inner[key], holder)
  const [key, roll] = [path.at(-1), random.int(8)]
  if (remove && roll < 2 && parent !== holder) {
    if (roll === 0) Object.defineProperty(parent, '__proto__', { value: { polluted: true }, enumerable: true })
    delete parent[key]
  } else parent[key] = structuredClone(random.pick(ODD))
  return holder.value
}

/** Applies `change` to the file's one JSON value, or to one of its lines that is JSON. */
function inJson(bytes, random, change, first = false) {
  const parse = (text) => {
    try {
      return JSON.parse(text)
    } catch {
      return undefined
    }
  }
  const whole = parse(bytes.toString())
  if (whole) return `${JSON.stringify(change(whole))}\n`
  const lines = bytes.toString().split('\n')
  const objects = [...lines.keys()].filter((at) => lines[at].startsWith('{"') && parse(lines[at]))
  const at = first ? objects[0] : random.pick(objects)
  return at === undefined ? '{}' : lines.with(at, JSON.stringify(change(parse(lines[at])))).join('\n')
}

/** Each takes a file's bytes and gives them damaged. */
export const DAMAGE = {
  empty: () => '',
  truncated: (bytes, random) => bytes.subarray(0, 1 + random.int(bytes.length - 2)),
  corrupt: (bytes, random) => {
    const at = random.int(bytes.length - 8)
    return Buffer.from(bytes).fill(random.pick([0, 27, 255]), at, Math.min(at + 1 + random.int(64), bytes.length))
  },
  'short of a line': (bytes, random) => {
    const lines = bytes.toString().split('\n')
    return lines.toSpliced(random.int(lines.length - 1), 1).join('\n')
  },
  reshaped: (bytes, random) => inJson(bytes, random, (value) => reshape(value, random)),
  newer: (bytes, random) => inJson(bytes, random, (value) => ({ ...value, format_version: 99 }), true),
}
