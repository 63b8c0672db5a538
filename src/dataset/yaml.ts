import { createRequire } from 'node:module'
import type * as Yaml from 'yaml'
import { isObject } from '../json/raw.js'
import { oneLine } from '../text/format.js'
import {
  type DatasetFile,
  errorAt,
  lineFinder,
  MAX_BYTES,
  MAX_DEPTH,
  numberOrText,
  type Path,
  setOwn,
} from './source.js'

/** Narrower than YAML's own numbers, so that `00123`, `+4420` and `0x1F` stay text. */
const NUMBER = /^-?(?:(?:0|[1-9]\d*)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?$/
const TYPED_TAG = /^tag:yaml.org,2002:(?:int|float|bool|null)$/
const OTHER_TAG = /^(?:!|tag:yaml.org,2002:(?:str|map|seq))$/
/** What a value copied by an alias counts towards the size limit, on top of its text. */
const BYTES_A_VALUE = 32
const TOO_DEEP = `values nest more than ${MAX_DEPTH} deep. Flatten them.`

let library: typeof Yaml | undefined

/** The documents of a YAML file, without the empty ones. */
export function parseYaml(text: string, file: string): DatasetFile[] {
  library ??= createRequire(import.meta.url)('yaml') as typeof Yaml
  const { isAlias, isMap, isNode, isScalar, isSeq } = library
  const lineAt = lineFinder(text)
  const lineOf = (node: unknown) => (isNode(node) && node.range ? lineAt(node.range[0]) : null)
  const anchors = new Map<string, Yaml.Node>()
  const targets = new Map<unknown, Yaml.Node>()
  let copied = 0

  // The library's own conversion refuses the 101st use of an anchor and searches the document for each alias.
  function convert(node: unknown, depth: number, alias?: Yaml.Alias): unknown {
    if (!isNode(node)) return null
    const refuse = (problem: string) => errorAt(file, lineOf(alias ?? node), problem)
    if (depth > MAX_DEPTH)
      throw refuse(alias ? `the alias *${oneLine(alias.source)} holds itself or ${TOO_DEEP}` : TOO_DEEP)
    if (alias) copied += BYTES_A_VALUE + (isScalar(node) ? String(node.value).length : 0)
    if (copied > MAX_BYTES) throw refuse('aliases expand past the size limit. Use fewer aliases inside anchors.')
    if (isAlias(node)) {
      const target = targets.get(node) ?? anchors.get(node.source)
      if (!target) throw refuse(`no anchor is named "${oneLine(node.source)}". Quote text that starts with "*".`)
      targets.set(node, target)
      return convert(target, depth, alias ?? node)
    }
    if (node.anchor && !alias) anchors.set(node.anchor, node)
    if (node.tag && !TYPED_TAG.test(node.tag) && !OTHER_TAG.test(node.tag)) {
      throw refuse(`the tag ${oneLine(node.tag)} is not supported. Quote text that starts with "!".`)
    }
    if (
      isScalar(node) &&
      node.type === 'PLAIN' &&
      node.range &&
      /^ #\d/.test(text.slice(node.range[1], node.range[1] + 3))
    ) {
      throw refuse('" #" starts a comment and cuts this text short. Quote the text, or put a space after "#".')
    }
    if (isScalar(node)) return isTyped(node) ? typed(node.source ?? '') : node.source
    if (isSeq(node)) return node.items.map((item) => convert(item, depth + 1, alias))

    const object: Record<string, unknown> = {}
    const merged: unknown[] = []
    for (const { key, value } of (node as Yaml.YAMLMap).items) {
      if (!isScalar(key)) throw refuse('a key must be text. Quote a value that starts with "{" or "[".')
      const name = key.source ?? ''
      if (Object.hasOwn(object, name)) {
        throw errorAt(
          file,
          lineOf(key),
          `the key "${oneLine(name)}" appears twice. Remove one, or start a case with "-".`,
        )
      }
      if (name === '<<' && key.type === 'PLAIN') merged.push(convert(value, depth + 1, alias))
      else setOwn(object, name, convert(value, depth + 1, alias))
    }
    for (const base of merged.flat()) {
      if (!isObject(base)) throw refuse('"<<" takes a mapping or a list of mappings.')
      for (const [key, value] of Object.entries(base)) if (!Object.hasOwn(object, key)) setOwn(object, key, value)
    }
    return object
  }

  function member(parent: unknown, key: string | number): { label: unknown; node: unknown } | undefined {
    const node = targets.get(parent) ?? parent
    if (isSeq(node)) {
      const item = node.items[Number(key)]
      return item ? { label: item, node: item } : undefined
    }
    if (!isMap(node)) return undefined
    const named = (name: string) => node.items.find((pair) => isScalar(pair.key) && pair.key.source === name)
    const pair = named(String(key))
    if (pair) return { label: pair.key, node: pair.value }
    const bases = named('<<')?.value
    return (isSeq(bases) ? bases.items : [bases]).map((base) => member(base, key)).find(Boolean)
  }

  function locate(root: unknown, path: Path): { label: unknown; node: unknown } {
    let place = { label: root, node: root }
    for (const key of path) place = member(place.node, key) ?? { label: place.label, node: undefined }
    return { label: place.label, node: targets.get(place.node) ?? place.node }
  }

  return compose(library, text, file)
    .map(({ contents, errors: [error] }): DatasetFile => {
      if (error) {
        const problem = `invalid YAML: ${oneLine(error.message)}.${hintFor(error, text)}`
        throw errorAt(file, lineAt(error.pos[0]), error.code === 'RESOURCE_EXHAUSTION' ? TOO_DEEP : problem)
      }
      return {
        value: convert(contents, 0),
        lineOf: (path) => lineOf(locate(contents, path).label),
        spellingOf(path) {
          const { node } = locate(contents, path)
          return isScalar(node) && isTyped(node) ? node.source : undefined
        },
      }
    })
    .filter(({ value }) => value !== null)
}

function compose({ Composer, Lexer, Parser }: typeof Yaml, text: string, file: string): Yaml.Document.Parsed[] {
  // The library recurses, so depth is checked while it reads.
  function* tokens(): Generator<Yaml.CST.Token> {
    const parser = new Parser()
    for (const lexeme of new Lexer().lex(text)) {
      for (const token of parser.next(lexeme)) yield token
      if (parser.stack.length > MAX_DEPTH + 2) throw errorAt(file, lineFinder(text)(parser.offset), TOO_DEEP)
    }
    yield* parser.end()
  }
  return [...new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false }).compose(tokens())]
}

function isTyped(node: Yaml.Scalar): boolean {
  return node.tag ? TYPED_TAG.test(node.tag) : node.type === 'PLAIN'
}

function typed(text: string): unknown {
  if (/^(?:|~|null|Null|NULL)$/.test(text)) return null
  if (/^(?:true|True|TRUE|false|False|FALSE)$/.test(text)) return text.length === 4
  return NUMBER.test(text) ? numberOrText(text) : text
}

/** The library's messages name a rule of its grammar, which is seldom what the writer did wrong. */
function hintFor({ code, pos: [start] }: Yaml.YAMLError, text: string): string {
  const near = text.slice(Math.max(0, start - 200), start + 200)
  if (/^ *\t/m.test(near)) return ' Indent with spaces, not tabs.'
  if (/(?::|^ *-)\xa0/m.test(near)) return ' A no-break space stands after ":" or "-". Use an ordinary space.'
  return code.endsWith('IMPLICIT_KEY') ? ' Check the indentation, and quote text that holds ": ".' : ''
}
