// Checks what is read from disk, so that code further in can trust its types. The plugin reads runs too, and zod
// takes longer to load than a small run may cost, so `shapes.json` is generated from the schemas:
// npx vitest run test/store/shape.test.ts --update
import { isObject } from '../json/raw.js'
import shapes from './shapes.json' with { type: 'json' }

/** A type's name, `=` and the allowed words, an object's fields, or one `$` key that wraps another shape. */
type Shape = string | { [key: string]: Shape }

/** Gives the path to the first part of a value that is wrong; undefined if none is. */
type Check = (value: unknown) => string | undefined

const wrongUnless = (fits: boolean): string | undefined => (fits ? undefined : '')

function each(values: readonly unknown[], check: Check): string | undefined {
  for (let at = 0; at < values.length; at++) {
    const wrong = check(values[at])
    if (wrong !== undefined) return `[${at}]${wrong}`
  }
  return undefined
}

function scalar(shape: string): Check {
  if (shape === 'unknown') return (value) => wrongUnless(value !== undefined)
  if (shape === 'number') return (value) => wrongUnless(Number.isFinite(value))
  if (!shape.startsWith('=')) return (value) => wrongUnless(typeof value === shape)
  const words: unknown[] = shape.slice(1).split('|')
  return (value) => wrongUnless(words.includes(value))
}

function fields(shape: Record<string, Shape>): Check {
  const checks = Object.entries(shape).map(([name, inner]) => {
    const check = compile(inner)
    return { name, check, nullable: check(null) === undefined, type: /^(?:string|boolean)\b/.exec(String(inner))?.[0] }
  })
  return (value) => {
    if (!isObject(value)) return ''
    for (const { name, check, nullable, type } of checks) {
      const field = value[name]
      // Most fields are settled here, without a call.
      if (field === null ? nullable : typeof field === type) continue
      const wrong = check(field)
      if (wrong === undefined) continue
      if (field !== undefined || !nullable) return `.${name}${wrong}`
      // A field that the writing release did not have yet is unknown.
      value[name] = null
    }
    return undefined
  }
}

function compile(shape: Shape): Check {
  if (typeof shape === 'string') {
    return shape.endsWith('?') ? compile({ $nullable: shape.slice(0, -1) }) : scalar(shape)
  }
  if (shape.$union) {
    const options = Object.values(shape.$union).map(compile)
    return (value) => wrongUnless(options.some((check) => check(value) === undefined))
  }
  const inner = shape.$nullable ?? shape.$optional ?? shape.$array ?? shape.$record
  if (!inner) return fields(shape)
  const check = compile(inner)
  if (shape.$nullable) return (value) => (value === null ? undefined : check(value))
  if (shape.$optional) return (value) => (value === undefined ? undefined : check(value))
  if (shape.$array) return (value) => (Array.isArray(value) ? each(value, check) : '')
  return (value) => (isObject(value) ? each(Object.values(value), check) : '')
}

const compiled = new Map<string, Check>()

/** Why a stored value is not of its kind; undefined if it is. Absent fields that may be null are set to null. */
export function validationError(
  kind: 'config' | 'result' | 'item' | 'source' | 'record',
  value: unknown,
): string | undefined {
  const check = compiled.get(kind) ?? compile(shapes[kind])
  compiled.set(kind, check)
  const wrong = check(value)
  if (wrong === undefined) return undefined
  return wrong === '' ? 'it is not a JSON object' : `${wrong.slice(1)} is missing or of the wrong type`
}
