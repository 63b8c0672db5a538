// Writes block YAML for `summary.yaml`, which every run has. No library is cheap enough for that. In CPU time, to load
// and then to write 3,000 cases, `yaml` 2.9 takes 37 and 710 ms, and `js-yaml` 5.6 takes 10 and 300 ms. This takes 50 ms.
import { isObject } from '../../src/json/raw.js'
import { escapedForYaml } from '../../src/text/escapes.js'

const PLAIN_KEY = /^(?!(?:true|false|null|yes|no|on|off|y|n)$)[a-z_][\w/-]*$/i

function scalar(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(scalar).join(', ')}]`
  // YAML 1.1 readers take `1e-7` for text.
  if (typeof value === 'number') return String(value).replace(/^(-?\d+)e/, '$1.0e')
  return escapedForYaml(JSON.stringify(value))
}

/** An object's fields as YAML lines. Undefined ones are left out. */
export function yamlFields(fields: object, indent = ''): string {
  let text = ''
  for (const [name, value] of Object.entries(fields)) {
    if (value === undefined) continue
    const quoted = PLAIN_KEY.test(name) ? name : scalar(name)
    // A key on one line with its colon may be at most 1,024 characters long.
    const key = quoted.length > 1000 ? `? ${quoted}\n${indent}` : quoted
    const nested = isObject(value) ? yamlFields(value, `${indent}  `) : ''
    text += nested === '' ? `${indent}${key}: ${scalar(value)}\n` : `${indent}${key}:\n${nested}`
  }
  return text
}
