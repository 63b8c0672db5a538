import { isObject } from '../json/raw.js'
import { asFields, asList, asString, asWord, type Fields, oneOrMany } from './fields.js'

/** A tool that the model may ask the client to run. */
export interface OfferedTool {
  name: string
  description: string | null
  /** JSON Schema; null for a free-text tool, or one whose schema only the provider knows. */
  schema: unknown
}

/** Tools that Anthropic defines and the client runs. Their `type` ends in a date. */
const ANTHROPIC_CLIENT_TOOL = /^(bash|computer|text_editor|memory)_\d/
/** Tools that OpenAI defines and the client runs, by `type`, with the name that their calls are recorded under. */
const RESPONSES_CLIENT_TOOLS = new Map([
  ['computer', 'computer'],
  ['computer_use_preview', 'computer'],
  ['local_shell', 'local_shell'],
  ['shell', 'shell'],
  ['apply_patch', 'apply_patch'],
])
/** Gemini types these as int64, which its JSON writes as strings. */
const INT64_KEYWORDS = new Set(['minItems', 'maxItems', 'minLength', 'maxLength', 'minProperties', 'maxProperties'])

const PYTHON_TYPES = new Map(
  Object.entries({ str: 'string', int: 'integer', float: 'number', bool: 'boolean', list: 'array', dict: 'object' }),
)

/** The client tools among a call's `tools`, in any provider's shape. Tools that the provider runs are left out. */
export function offeredTools(tools: unknown): OfferedTool[] {
  return oneOrMany(tools).flatMap((entry) => readEntry(asFields(entry)))
}

function readEntry(entry: Fields): OfferedTool[] {
  const declarations = entry.functionDeclarations ?? entry.function_declarations
  if (declarations) return oneOrMany(declarations).flatMap((one) => readDeclaration(asFields(one)))
  if (isObject(entry.toolSpec)) return offer(entry.toolSpec, asFields(entry.toolSpec.inputSchema).json)
  const type = asWord(entry.type) ?? 'function'
  if (type === 'namespace') return offeredTools(entry.tools)
  if (type === 'function' || type === 'custom') {
    // Chat nests the definition under its type; the others keep it flat.
    const tool = isObject(entry[type]) ? entry[type] : entry
    return offer(
      tool,
      tool.parameters ?? tool.input_schema ?? tool.inputSchema ?? fromCohere(tool.parameter_definitions),
    )
  }
  if (ANTHROPIC_CLIENT_TOOL.test(type)) return offer(entry, null)
  return offer({ name: RESPONSES_CLIENT_TOOLS.get(type) }, null)
}

function readDeclaration(declaration: Fields): OfferedTool[] {
  const jsonSchema = declaration.parametersJsonSchema ?? declaration.parameters_json_schema
  return offer(declaration, jsonSchema ?? fromOpenApi(declaration.parameters))
}

function offer(tool: Fields, schema: unknown): OfferedTool[] {
  const name = asWord(tool.name)
  return name === null ? [] : [{ name, description: asWord(tool.description), schema: schema ?? null }]
}

/** Cohere's first API lists each parameter with the name of a Python type, such as `str` or `List[int]`. */
function fromCohere(definitions: unknown): unknown {
  if (!isObject(definitions)) return null
  const entries = Object.entries(definitions).map(([name, one]) => [name, asFields(one)] as const)
  const schemaOf = ({ type, description }: Fields): Fields => {
    const known = PYTHON_TYPES.get(
      asString(type)
        .replace(/\[.*\]$/, '')
        .toLowerCase(),
    )
    return { ...(known && { type: known }), ...(typeof description === 'string' && { description }) }
  }
  return {
    type: 'object',
    properties: Object.fromEntries(entries.map(([name, one]) => [name, schemaOf(one)])),
    required: entries.flatMap(([name, { required }]) => (required ? name : [])),
  }
}

/** Converts Gemini's dialect of OpenAPI, whose keywords may also be in snake case, to JSON Schema. */
function fromOpenApi(source: unknown): unknown {
  if (!isObject(source)) return source
  const { nullable, ...schema } = Object.fromEntries(Object.entries(source).flatMap(convertKeyword))
  // Gemini takes only strings in `enum`, also for a number.
  if (Array.isArray(schema.enum) && (schema.type === 'integer' || schema.type === 'number')) {
    schema.enum = schema.enum.map((value) => (typeof value === 'string' ? Number(value) : value))
  }
  if (nullable !== true) return schema
  if (typeof schema.type === 'string' && schema.type !== 'null') schema.type = [schema.type, 'null']
  if (Array.isArray(schema.enum)) schema.enum = [...schema.enum, null]
  if (Array.isArray(schema.anyOf)) schema.anyOf = [...schema.anyOf, { type: 'null' }]
  return schema
}

function convertKeyword([written, value]: [string, unknown]): [string, unknown][] {
  const keyword = written.replace(/(?<=[a-z])_([a-z])/g, (_, letter: string) => letter.toUpperCase())
  switch (keyword) {
    case 'type':
      if (value === 'TYPE_UNSPECIFIED') return []
      return [[keyword, typeof value === 'string' ? value.toLowerCase() : value]]
    case 'properties':
    case 'defs':
    case '$defs': {
      const members = Object.entries(asFields(value)).map(([name, member]) => [name, fromOpenApi(member)])
      return [[keyword === 'defs' ? '$defs' : keyword, Object.fromEntries(members)]]
    }
    case 'ref':
      return [['$ref', asString(value).replace('#/defs/', '#/$defs/')]]
    case 'items':
    case 'additionalProperties':
      return [[keyword, fromOpenApi(value)]]
    case 'anyOf':
      return [[keyword, asList(value).map(fromOpenApi)]]
    case 'propertyOrdering':
      return []
    default:
      return [[keyword, INT64_KEYWORDS.has(keyword) && typeof value === 'string' ? Number(value) : value]]
  }
}
