import { orUndefined } from '../errors/or-undefined.js'
import { UserError } from '../errors/user-error.js'
import { isObject, valueAt } from '../json/raw.js'

/** A complaint of a schema. */
export interface Issue {
  readonly message: string
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined
}

type ValidationResult<Row> =
  { readonly value: Row; readonly issues?: undefined } | { readonly issues: readonly Issue[] }

/** A zod schema, or any other [Standard Schema](https://standardschema.dev) that validates synchronously. */
export interface RowSchema<Row = unknown> {
  readonly '~standard': {
    readonly validate: (value: unknown) => ValidationResult<Row> | Promise<ValidationResult<Row>>
    readonly types?: { readonly output: Row } | undefined
  }
}

/** A schema's top-level keys, each with the JSON types that it takes; null where the schema does not tell. */
export type SchemaFields = Map<string, string[] | null>

/** What a schema says about its fields. */
export function fieldsOf(schema: RowSchema): SchemaFields {
  if (typeof schema?.['~standard']?.validate !== 'function') {
    throw new UserError(
      'The `schema` of dataset() must be a zod schema or another Standard Schema, such as z.object({…}).',
    )
  }
  const fields: SchemaFields = new Map()
  for (const branch of branches(jsonSchemaOf(schema))) {
    for (const [key, field] of Object.entries(isObject(branch.properties) ? branch.properties : {})) {
      const types = branches(field).flatMap(({ type }) => (type ?? []) as string | string[])
      fields.set(key, [...(fields.get(key) ?? []), ...types.map((type) => (type === 'integer' ? 'number' : type))])
    }
  }
  if (fields.size > 0) return fields
  // zod 3 and zod/mini have `shape`, behind `_def.schema` once refined; Valibot has `entries`.
  const { shape, entries } = (valueAt(schema, ['_def', 'schema']) ?? schema) as { shape?: object; entries?: object }
  for (const [key, field] of Object.entries(shape ?? entries ?? {})) {
    const isBoolean = field?.type === 'boolean' || field?._def?.typeName === 'ZodBoolean'
    fields.set(key, isBoolean ? ['boolean'] : null)
  }
  return fields
}

/** Through Standard JSON Schema, which a library may lack or refuse for a type that JSON does not have. */
function jsonSchemaOf(schema: RowSchema): unknown {
  const { jsonSchema } = schema['~standard'] as { jsonSchema?: { input(options: object): unknown } }
  return orUndefined(() => jsonSchema?.input({ target: 'draft-07', libraryOptions: { unrepresentable: 'any' } }))
}

function branches(schema: unknown): Record<string, unknown>[] {
  if (!isObject(schema)) return []
  return [schema, ...[schema.anyOf, schema.oneOf, schema.allOf].flat().flatMap(branches)]
}

const WANTED = [
  [/^(?:a )?string/i, 'string'],
  [/^(?:a )?bigint/i, 'bigint'],
  [/^(?:an? )?(?:number|int)/i, 'number'],
  [/^boolean/i, 'boolean'],
  [/^(?:an )?(?:array|tuple)/i, 'array'],
  [/^(?:an )?(?:object|record)/i, 'object'],
] as const

/** The type that a complaint asks for. Standard Schema promises only a message, so some libraries say it only there. */
export function wantedBy({
  expected,
  message,
}: Issue & { expected?: unknown }): (typeof WANTED)[number][1] | undefined {
  const words = String(expected ?? /expected (.*)/i.exec(message)?.[1])
  return WANTED.find(([pattern]) => pattern.test(words))?.[1]
}
