import { createRequire } from 'node:module'
import type * as JsonSchema from '@cfworker/json-schema'
import { isObject, tryParse } from '../src/json/raw.js'
import type { RunRecord, ToolCall } from '../src/record/schema.js'
import { messageOf } from '../src/record/storable.js'
import { listOfFew, oneLine } from '../src/text/format.js'
import { offeredTools } from '../src/wire/tool-definitions.js'
import { readNames } from './shared/arguments.js'
import { callTable } from './shared/call-table.js'
import { judgeAll, titleOf } from './shared/calls.js'
import { lacks } from './shared/evidence.js'
import { type Check, cannotTell, FINE, type Outcome } from './shared/finding.js'

let library: typeof JsonSchema | undefined

/** Each call names a tool that its request offered, and fits that tool's schema as sent. */
export const toHaveValidToolArgs: Check = (record, tool) => {
  const names = tool === undefined ? undefined : readNames(tool)
  return {
    ...judgeAll(record, names, (call) => judge(record, call)),
    claim: () => `call ${names?.label() ?? 'only offered tools'} with valid arguments`,
    details: () => callTable(record, { has: (call) => judge(record, call).pass === false }),
  }
}

function judge(record: RunRecord, call: ToolCall): Outcome {
  const fail = (why: string): Outcome => ({ pass: false, found: () => `${titleOf(record, call)} ${why}` })
  // The provider holds the schemas of the tools that it runs, and checks against them itself.
  if (call.answered_by === 'provider') return FINE
  const tools = record.llm_calls[call.llm_call ?? -1]?.tools ?? null
  if (tools === null) {
    return cannotTell(lacks(record, 'model_calls') ?? `it has no tool definitions for ${titleOf(record, call)}`)
  }
  const offered = offeredTools(tools)
  const definition = offered.find(({ name }) => name === call.name)
  if (!definition)
    return fail(`names a tool that was not offered (${listOfFew(offered.map(({ name }) => name)) || 'none was'})`)
  if (definition.schema === null) return FINE
  if (call.arguments_raw === null) return cannotTell(`the arguments of ${titleOf(record, call)} were not recorded`)
  const value = tryParse(call.arguments_raw.trim() || '{}')
  if (value === undefined) return fail('has arguments that are not valid JSON')
  try {
    const problem = problemWith(value, definition.schema)
    return problem === undefined ? FINE : fail(`breaks its schema ${problem}`)
  } catch (error) {
    return cannotTell(`the schema for ${titleOf(record, call)} cannot be used: ${oneLine(messageOf(error))}`)
  }
}

function problemWith(value: unknown, schema: unknown): string | undefined {
  library ??= createRequire(import.meta.url)('@cfworker/json-schema') as typeof JsonSchema
  const draft = /draft-0([467])/.exec(isObject(schema) ? String(schema.$schema) : '')?.[1]
  // The validator writes into the schema, so it gets a copy.
  const copy = structuredClone(schema) as JsonSchema.Schema
  const { errors } = new library.Validator(copy, draft === '4' ? '4' : draft ? '7' : '2020-12').validate(bare(value))
  // Errors come outermost first, and the outer ones only say that something inside failed.
  const at = errors.findIndex((one, i) => !errors[i + 1]?.instanceLocation.startsWith(`${one.instanceLocation}/`))
  const error = errors[at]
  if (!error) return undefined
  const why = error.keyword === 'false' ? 'It is not allowed' : error.error.replace(/\.$/, '')
  return oneLine(`at ${decodeURI(error.instanceLocation).slice(1) || '/'}: ${why}`, 240)
}

// The validator looks keys up with `in`, so it would find `constructor` on any ordinary object.
function bare(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(bare)
  if (!isObject(value)) return value
  return Object.setPrototypeOf(Object.fromEntries(Object.entries(value).map(([key, one]) => [key, bare(one)])), null)
}
