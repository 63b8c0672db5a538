// Checks what is read from disk, so that code further in can trust its types.
// Workers and the plugin load this file on first use, through a stand-in that `build.mjs` writes for its one export.
import * as z from 'zod'
import { isObject } from '../json/raw.js'
import { recordSchema } from '../record/schema.js'
import { configSchema, itemSchema, resultSchema, sourceSchema } from './schema.js'

const SCHEMAS = {
  config: configSchema,
  result: resultSchema,
  item: itemSchema,
  source: sourceSchema,
  record: recordSchema,
}

const asMap = (value: unknown): unknown => (isObject(value) ? new Map(Object.entries(value)) : null)

/** The same schema for files of older releases, in which a field that may be null may also be absent. */
function lenient(schema: z.core.$ZodType): z.core.$ZodType {
  const { def } = (schema as z.core.$ZodTypes)._zod
  const changed = (change: object): z.core.$ZodType => z.core.clone(schema, { ...def, ...change })
  const field = (one: z.core.$ZodType): z.core.$ZodType =>
    ['nullable', 'unknown'].includes(one._zod.def.type) ? z._default(lenient(one), null) : lenient(one)
  if (def.type === 'object')
    return z.object(Object.fromEntries(Object.entries(def.shape).map(([k, v]) => [k, field(v)])))
  if (def.type === 'array') return changed({ element: lenient(def.element) })
  // As a map, since zod drops a key named `__proto__`, which a tag or a judge may have.
  if (def.type === 'record')
    return z.preprocess(asMap, z.map(z.string(), lenient(def.valueType))).transform((map) => Object.fromEntries(map))
  if (def.type === 'union') return changed({ options: def.options.map(lenient) })
  // Spreading a default's definition would fix its value, and every record would share one list.
  if (def.type === 'default') return z._default(lenient(def.innerType), () => def.defaultValue)
  return 'innerType' in def ? changed({ innerType: lenient(def.innerType) }) : schema
}

const readers = new Map<string, z.core.$ZodType>()

/** Why a stored value is not of its kind; undefined if it is. Absent fields are set to their default, or to null. */
export function validationError(kind: keyof typeof SCHEMAS, value: unknown): string | undefined {
  // A diff reads items by the thousand. Compiled, their check takes less than half the time.
  const reader = readers.get(kind) ?? (kind === 'item' ? z.compile(lenient(itemSchema)) : lenient(SCHEMAS[kind]))
  readers.set(kind, reader)
  const { data, error } = z.safeParse(reader, value)
  if (!error) return void Object.assign(value as object, data)
  const path = z.core.toDotPath(error.issues[0]?.path ?? [])
  return path === '' ? 'it is not a JSON object' : `${path} is missing or of the wrong type`
}
